// A Vulkan renderer as small as can be: one render pass, which draws a bar without shaders.

#ifndef RENDERER_H
#define RENDERER_H

#include <vulkan/vulkan.h>

#include <vline.h>

#ifdef __cplusplus
extern "C" {
#endif

struct renderer {
    VkInstance instance;
    vline_vulkan_gpu *gpu;
    vline_vulkan_gpu_info gpu_info;
    vline_vulkan_renderer description;
    vline_vulkan_queue queue;
    VkCommandPool pool;
    VkRenderPass pass;
    // For each of the swapchain's images.
    VkFramebuffer framebuffers[VLINE_VULKAN_MAX_IMAGES];
    VkCommandBuffer commands[VLINE_VULKAN_MAX_IMAGES];
};

// `has_surfaces` enables what a VkSwapchainKHR on Wayland needs.
void renderer_create(struct renderer *renderer, const vline_display *display, bool has_surfaces);
void renderer_set_format(struct renderer *renderer, uint32_t format);
void renderer_draw(struct renderer *renderer, const vline_vulkan_image *image, int64_t time_ns);
void renderer_destroy(struct renderer *renderer);

void check_vulkan(VkResult result);

#ifdef __cplusplus
}
#endif

#endif
