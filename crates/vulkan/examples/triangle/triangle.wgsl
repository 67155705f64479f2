struct Corner {
    @builtin(position) position: vec4f,
    @location(0) colour: vec3f,
}

// The scene is the triangle's angle and the image's height over its width.
@vertex
fn place(@builtin(vertex_index) index: u32, @location(0) scene: vec2f, @location(1) camera: vec2f) -> Corner {
    let angle = scene.x + radians(120.0) * f32(index);
    let position = 0.6 * vec2f(sin(angle) * scene.y, -cos(angle)) - camera;
    return Corner(vec4f(position, 0.0, 1.0), vec3f(vec3u(index) == vec3u(0u, 1u, 2u)));
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    return vec4f(corner.colour, 1.0);
}
