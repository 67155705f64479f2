// The plain Xbox sequence on a VkQueue: with vline's own images on the virtual display ("made"), or
// with the renderer's VkSwapchainKHR in a window ("adopted"). "minimized" has no swapchain.

#include <vline/xbox.h>

#include "expect.h"
#include "renderer.h"

#include <vulkan/vulkan_wayland.h>

using namespace vline::xbox;

constexpr UINT kBackBuffers = 3;
constexpr VkExtent2D kSize = {320, 200};

static void run(const vline_pipeline *pipeline, renderer &renderer,
                const vline_vulkan_swapchain *swapchain, vline_vulkan_path path) {
    auto info = VLINE_INIT(vline_vulkan_swapchain_info);
    OK(vline_vulkan_swapchain_get_info(swapchain, &info));
    EXPECT(info.path == path && info.width == kSize.width &&
           info.layout == VK_IMAGE_LAYOUT_GENERAL);
    EXPECT(info.format == VK_FORMAT_B8G8R8A8_UNORM);
    renderer_set_format(&renderer, info.format);

    Device device(pipeline);
    Queue queue(device, swapchain, renderer.queue.handle, renderer.queue.family);
    Resource backBuffers[kBackBuffers] = {{queue, 0}, {queue, 1}, {queue, 2}};
    EXPECT(device.SetFrameIntervalX(nullptr, D3D12XBOX_FRAME_INTERVAL_30_HZ, 2, 0) == S_OK);
    EXPECT(device.ScheduleFrameEventX(D3D12XBOX_FRAME_EVENT_ORIGIN, 0, nullptr, 0) == S_OK);
    D3D12XBOX_PRESENT_PLANE_PARAMETERS plane{};
    auto image = VLINE_INIT(vline_vulkan_image);
    for (UINT frame = 0; frame < 8; frame++) {
        Resource *target = &backBuffers[frame % kBackBuffers];
        plane = {D3D12XBOX_FRAME_PIPELINE_TOKEN_NULL, 1, &target, nullptr};
        EXPECT(device.WaitFrameEventX(D3D12XBOX_FRAME_EVENT_ORIGIN, INFINITE, nullptr, 0,
                                      &plane.Token) == S_OK);
        EXPECT(target->GetImage(&image) == S_OK);
        EXPECT(path == VLINE_VULKAN_PATH_ADOPTED || image.index == frame % kBackBuffers);
        renderer_draw(&renderer, &image, vline_now());
        EXPECT(queue.PresentX(1, &plane, nullptr) == S_OK);
    }
    vline_record record = record_of(pipeline, plane.Token);
    EXPECT(record.presented_ns > 0);
    EXPECT(path == VLINE_VULKAN_PATH_ADOPTED || record.shown.time_ns > record.ready_ns);

    VkImage images[VLINE_VULKAN_MAX_IMAGES];
    size_t count;
    OK(vline_vulkan_swapchain_get_images(swapchain, images, VLINE_VULKAN_MAX_IMAGES, &count));
    EXPECT(count >= kBackBuffers && images[image.index] == image.handle);
    REFUSED(vline_vulkan_swapchain_release(swapchain, image.handle), "not acquired");
    REFUSED(vline_vulkan_swapchain_acquire(swapchain, {}, &image), "queue is null");
    OK(vline_vulkan_swapchain_acquire(swapchain, renderer.queue, &image));
    OK(vline_vulkan_swapchain_release(swapchain, image.handle));
    check_vulkan(vkQueueWaitIdle(renderer.queue.handle));
}

static vline_pipeline *made() {
    auto profile = VLINE_INIT(vline_profile);
    vline_display *display;
    vline_pipeline *pipeline;
    OK(vline_profile_get(VLINE_MODEL_IDEAL, kSize.width, kSize.height, 0, &profile));
    OK(vline_display_open_virtual(&profile, &display));
    OK(vline_pipeline_create(display, &pipeline));
    renderer renderer;
    renderer_create(&renderer, vline_pipeline_display(pipeline), false);

    auto config = VLINE_INIT(vline_vulkan_config);
    vline_vulkan_swapchain *swapchain;
    config.formats[0] = VK_FORMAT_B8G8R8A8_UNORM;
    config.path = VLINE_VULKAN_PATH_DMA_BUF;
    FAILS(vline_vulkan_swapchain_create(pipeline, &renderer.description, &config, &swapchain),
          VLINE_ERROR_UNSUPPORTED, "without a copy");
    config.path = VLINE_VULKAN_PATH_AUTO;
    OK(vline_vulkan_swapchain_create(pipeline, &renderer.description, &config, &swapchain));
    run(pipeline, renderer, swapchain, VLINE_VULKAN_PATH_COPY);
    vline_vulkan_swapchain_destroy(swapchain);
    renderer_destroy(&renderer);
    return pipeline;
}

static void adopted(const vline_window *window) {
    VkWaylandSurfaceCreateInfoKHR handles{};
    handles.sType = VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR;
    vline_display *display;
    vline_pipeline *pipeline;
    OK(vline_window_get_handles(window, &handles.display, &handles.surface));
    OK(vline_display_open_wayland(handles.display, handles.surface, kSize.width, kSize.height,
                                  &display));
    OK(vline_pipeline_create(display, &pipeline));
    renderer renderer;
    renderer_create(&renderer, vline_pipeline_display(pipeline), true);

    VkSwapchainCreateInfoKHR info{};
    info.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR;
    check_vulkan(vkCreateWaylandSurfaceKHR(renderer.instance, &handles, nullptr, &info.surface));
    info.minImageCount = 4;
    info.imageFormat = VK_FORMAT_B8G8R8A8_UNORM;
    info.imageExtent = kSize;
    info.imageArrayLayers = 1;
    info.imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    info.preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR;
    info.compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR;
    info.presentMode = VK_PRESENT_MODE_MAILBOX_KHR;
    VkSwapchainKHR own;
    check_vulkan(vkCreateSwapchainKHR(renderer.description.device, &info, nullptr, &own));

    vline_vulkan_swapchain *swapchain;
    OK(vline_vulkan_swapchain_adopt(pipeline, &renderer.description, own, &info, &swapchain));
    run(pipeline, renderer, swapchain, VLINE_VULKAN_PATH_ADOPTED);
    vline_vulkan_swapchain_destroy(swapchain);
    vkDestroySwapchainKHR(renderer.description.device, own, nullptr);
    vkDestroySurfaceKHR(renderer.instance, info.surface, nullptr);
    renderer_destroy(&renderer);
    vline_pipeline_destroy(pipeline);
}

// Pixels from the CPU, in a window that then hides.
static void minimized(const vline_window *window) {
    vline_display *display;
    vline_pipeline *pipeline;
    auto plane = VLINE_INIT(vline_plane);
    vline_buffer *buffer;
    OK(vline_display_open_window(window, &display));
    OK(vline_buffer_create(display, 0, 0, 0, &buffer));
    OK(vline_pipeline_create(display, &pipeline));
    plane.buffer = buffer;
    Device device(pipeline);
    EXPECT(device.SetFrameIntervalX(nullptr, D3D12XBOX_FRAME_INTERVAL_30_HZ, 1, 0) == S_OK);
    EXPECT(device.ScheduleFrameEventX(D3D12XBOX_FRAME_EVENT_ORIGIN, 0, nullptr, 0) == S_OK);
    auto frame = VLINE_INIT(vline_frame);
    const vline_rect part = {8, 8, 16, 16};
    for (int count = 1; vline_pipeline_wait_origin(pipeline, &frame) == VLINE_OK; count++) {
        EXPECT(count < 300);
        REFUSED(vline_buffer_limit_damage(buffer, frame.token, nullptr, 1), "parts is null");
        OK(vline_buffer_limit_damage(buffer, frame.token, &part, 1));
        EXPECT(vline_pipeline_present(pipeline, frame.token, &plane, 1, nullptr) >= VLINE_OK);
        if (count == 4) OK(vline_window_minimize(window));
    }
    EXPECT(strstr(vline_last_error(), "hidden"));
    vline_buffer_destroy(buffer);
    vline_pipeline_destroy(pipeline);
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    if (strcmp(argv[1], "made") == 0) {
        vline_pipeline_destroy(made());
        return 0;
    }
    vline_event *closed;
    vline_window *window;
    EXPECT(vline_compositor_is_running());
    OK(vline_event_create(VLINE_RESET_MANUAL, &closed));
    OK(vline_window_create("test", kSize.width, kSize.height, closed, &window));
    (strcmp(argv[1], "adopted") == 0 ? adopted : minimized)(window);
    vline_window_destroy(window);
    vline_event_destroy(closed);
}
