#include "renderer.h"

#include "example.h"

void check_vulkan(VkResult result) {
    if (result < 0) {
        fprintf(stderr, "error: a Vulkan call failed with VkResult %d\n", result);
        exit(EXIT_FAILURE);
    }
}

static VkInstance create_instance(bool has_surfaces) {
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_1};
    const char *extensions[] = {"VK_KHR_surface", "VK_KHR_wayland_surface"};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application,
                                 .enabledExtensionCount = has_surfaces ? 2 : 0,
                                 .ppEnabledExtensionNames = extensions};
    VkInstance instance;
    check_vulkan(vkCreateInstance(&info, NULL, &instance));
    return instance;
}

static uint32_t graphics_family(VkPhysicalDevice gpu) {
    VkQueueFamilyProperties families[16];
    uint32_t count = 16, family = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(gpu, &count, families);
    while (family < count && !(families[family].queueFlags & VK_QUEUE_GRAPHICS_BIT)) family++;
    check_vulkan(family < count ? VK_SUCCESS : VK_ERROR_FEATURE_NOT_PRESENT);
    return family;
}

void renderer_create(struct renderer *renderer, const vline_display *display, bool has_surfaces) {
    *renderer = (struct renderer){.instance = create_instance(has_surfaces)};
    vline_vulkan_gpu_info *gpu = &renderer->gpu_info;
    *gpu = VLINE_INIT(vline_vulkan_gpu_info);
    check(
        vline_vulkan_gpu_find(vkGetInstanceProcAddr, renderer->instance, display, &renderer->gpu));
    check(vline_vulkan_gpu_get_info(renderer->gpu, display, gpu));
    if (has_surfaces) gpu->extensions[gpu->extension_count++] = "VK_KHR_swapchain";

    uint32_t family = graphics_family(gpu->physical_device);
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = gpu->extension_count,
                               .ppEnabledExtensionNames = gpu->extensions};
    VkDevice device;
    check_vulkan(vkCreateDevice(gpu->physical_device, &info, NULL, &device));
    renderer->queue.family = family;
    vkGetDeviceQueue(device, family, 0, &renderer->queue.handle);
    renderer->description = (vline_vulkan_renderer){.struct_size = sizeof(vline_vulkan_renderer),
                                                    .gpu = renderer->gpu,
                                                    .device = device,
                                                    .extensions = gpu->extensions,
                                                    .extension_count = gpu->extension_count,
                                                    .queue_families = {family},
                                                    .queue_family_count = 1};

    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = family};
    check_vulkan(vkCreateCommandPool(device, &pool, NULL, &renderer->pool));
    VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = renderer->pool,
                                            .commandBufferCount = VLINE_VULKAN_MAX_IMAGES};
    check_vulkan(vkAllocateCommandBuffers(device, &commands, renderer->commands));
}

void renderer_set_format(struct renderer *renderer, uint32_t format) {
    // Images are acquired in the general layout, and must be in it when they are presented.
    VkAttachmentDescription attachment = {.format = (VkFormat)format,
                                          .samples = VK_SAMPLE_COUNT_1_BIT,
                                          .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                          .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkAttachmentReference reference = {0, VK_IMAGE_LAYOUT_GENERAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &reference};
    VkRenderPassCreateInfo pass = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                   .attachmentCount = 1,
                                   .pAttachments = &attachment,
                                   .subpassCount = 1,
                                   .pSubpasses = &subpass};
    check_vulkan(vkCreateRenderPass(renderer->description.device, &pass, NULL, &renderer->pass));
}

// An acquired image's last frame is finished, so what is kept for its index is free to use again.
void renderer_draw(struct renderer *renderer, const vline_vulkan_image *image, int64_t time_ns) {
    VkDevice device = renderer->description.device;
    VkFramebuffer *framebuffer = &renderer->framebuffers[image->index];
    if (image->is_new) {
        // After a change of mode, the image that had this index may still have work.
        check_vulkan(vkQueueWaitIdle(renderer->queue.handle));
        vkDestroyFramebuffer(device, *framebuffer, NULL);
        VkFramebufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                        .renderPass = renderer->pass,
                                        .attachmentCount = 1,
                                        .pAttachments = &image->view,
                                        .width = image->width,
                                        .height = image->height,
                                        .layers = 1};
        check_vulkan(vkCreateFramebuffer(device, &info, NULL, framebuffer));
    }

    VkCommandBuffer commands = renderer->commands[image->index];
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check_vulkan(vkBeginCommandBuffer(commands, &begin));
    VkClearValue black = {.color.float32 = {0, 0, 0, 1}}, white = {.color.float32 = {1, 1, 1, 1}};
    VkRenderPassBeginInfo pass = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                  .renderPass = renderer->pass,
                                  .framebuffer = *framebuffer,
                                  .renderArea.extent = {image->width, image->height},
                                  .clearValueCount = 1,
                                  .pClearValues = &black};
    vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    uint32_t width = image->width / 32, left = bar_position(time_ns, image->width - width);
    VkClearAttachment paint = {VK_IMAGE_ASPECT_COLOR_BIT, 0, white};
    VkClearRect bar = {{{(int32_t)left, 0}, {width, image->height}}, 0, 1};
    vkCmdClearAttachments(commands, 1, &paint, 1, &bar);
    vkCmdEndRenderPass(commands);
    check_vulkan(vkEndCommandBuffer(commands));

    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .commandBufferCount = 1,
                           .pCommandBuffers = &commands};
    check_vulkan(vkQueueSubmit(renderer->queue.handle, 1, &submit, VK_NULL_HANDLE));
}

void renderer_destroy(struct renderer *renderer) {
    VkDevice device = renderer->description.device;
    check_vulkan(vkDeviceWaitIdle(device));
    for (int index = 0; index < VLINE_VULKAN_MAX_IMAGES; index++) {
        vkDestroyFramebuffer(device, renderer->framebuffers[index], NULL);
    }
    vkDestroyRenderPass(device, renderer->pass, NULL);
    vkDestroyCommandPool(device, renderer->pool, NULL);
    vkDestroyDevice(device, NULL);
    vline_vulkan_gpu_destroy(renderer->gpu);
    vkDestroyInstance(renderer->instance, NULL);
}
