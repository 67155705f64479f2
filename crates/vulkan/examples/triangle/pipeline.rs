//! The graphics pipeline, from the shaders' source.

use anyhow::Result;
use ash::vk;
use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// What the shaders know of a frame, as one instance's vertex attributes.
#[repr(C)]
pub struct Inputs {
    pub scene: [f32; 2],
    pub camera: [f32; 2],
}

fn spirv() -> Result<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(include_str!("triangle.wgsl"))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module)?;
    let options = spv::Options { flags: spv::WriterFlags::empty(), ..Default::default() };
    Ok(spv::write_vec(&module, &info, &options, None)?)
}

/// # Safety
/// `layout` is `device`'s.
pub unsafe fn create(
    device: &ash::Device,
    layout: vk::PipelineLayout,
    format: vk::Format,
) -> Result<vk::Pipeline> {
    let code = spirv()?;
    let info = vk::ShaderModuleCreateInfo::default().code(&code);
    // SAFETY: naga has validated the code.
    let module = unsafe { device.create_shader_module(&info, None) }?;
    let stages =
        [(vk::ShaderStageFlags::VERTEX, c"place"), (vk::ShaderStageFlags::FRAGMENT, c"shade")].map(
            |(stage, name)| {
                vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(name)
            },
        );
    let bindings = [vk::VertexInputBindingDescription::default()
        .stride(size_of::<Inputs>() as u32)
        .input_rate(vk::VertexInputRate::INSTANCE)];
    let attributes = [0, 1].map(|location| {
        vk::VertexInputAttributeDescription::default()
            .location(location)
            .format(vk::Format::R32G32_SFLOAT)
            .offset(location * size_of::<[f32; 2]>() as u32)
    });
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let writes = [vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let formats = [format];
    let mut target = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&formats);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic)
        .layout(layout)
        .push_next(&mut target);
    // SAFETY: the description is complete, and a pipeline does not need its module afterwards.
    unsafe {
        let created = device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
        device.destroy_shader_module(module, None);
        Ok(created.map_err(|(_, result)| result)?[0])
    }
}
