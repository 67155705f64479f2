// A frame loop that renders with Vulkan, straight to the display.

#include "example.h"
#include "renderer.h"

int main(int argc, char **argv) {
    vline_pipeline *pipeline = open_pipeline(argc, argv);
    vline_interval interval = VLINE_INIT(vline_interval);
    interval.period = 1;
    check(vline_pipeline_set_interval(pipeline, &interval, NULL));
    vline_schedule origin = VLINE_INIT(vline_schedule);
    origin.placement = VLINE_PLACEMENT_AUTO;
    check(vline_pipeline_schedule(pipeline, &origin, NULL));

    // vline chooses the GPU and names the extensions. The instance and the device are ours.
    struct renderer renderer;
    renderer_create(&renderer, vline_pipeline_display(pipeline), false);
    vline_vulkan_swapchain *swapchain;
    check(vline_vulkan_swapchain_create(pipeline, &renderer.description, NULL, &swapchain));
    vline_vulkan_swapchain_info info = VLINE_INIT(vline_vulkan_swapchain_info);
    check(vline_vulkan_swapchain_get_info(swapchain, &info));
    puts(info.path == VLINE_VULKAN_PATH_DMA_BUF ? "dma-buf" : "copy");
    renderer_set_format(&renderer, info.format);

    vline_token token = VLINE_NULL_TOKEN;
    for (int index = 0; index < frame_count(argc, argv); index++) {
        vline_frame frame = next_frame(pipeline);
        token = frame.token;
        vline_vulkan_image image = VLINE_INIT(vline_vulkan_image);
        check(vline_vulkan_swapchain_acquire(swapchain, renderer.queue, &image));
        renderer_draw(&renderer, &image, frame.target_ns);
        check(vline_vulkan_swapchain_present(swapchain, token, image.handle, renderer.queue, NULL));
    }

    print_summary(pipeline, token);
    vline_vulkan_swapchain_destroy(swapchain);
    renderer_destroy(&renderer);
    vline_pipeline_destroy(pipeline);
}
