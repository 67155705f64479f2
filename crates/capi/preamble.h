// vline: a frame pipeline for Linux. Wait for a frame's origin, read input, render and present.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// Generated from crates/capi by: VLINE_WRITE_HEADER=1 cargo test -p vline-capi header
//
// Results    Negative is an error: vline_last_error has the message, and results are not written.
// Pointers   NULL is an error unless a comment allows it. Destroying NULL does nothing.
// Handles    What a function creates or opens is the caller's to destroy, once. It is set to NULL
//            on failure. Handles keep alive what they need, so they can be destroyed in any order.
// Fds        An fd that is passed in stays the caller's: vline duplicates what it keeps.
// Threads    Any thread may make any call. Calls that take a handle as const may overlap. One that
//            takes it as non-const, such as its destroy, must have it to itself.
//            A thread must not be cancelled during a call.
// Structs    Those that start with struct_size may grow. Set that, for results too, and leave zero
//            what is not needed. VLINE_INIT does both.
// Lists      A function stores up to `capacity` elements, and sets `count` to how many there are.
// Callbacks  They must return: no exception or longjmp. What they are given lasts until then.
// Times      Nanoseconds on CLOCK_MONOTONIC, or on a simulator's clock. A timeout of 0 polls.

#ifndef VLINE_H
#define VLINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A struct with its size set and all else zero.
#ifdef __cplusplus
#define VLINE_INIT(type)                   \
    ([] {                                  \
        type value_{};                     \
        value_.struct_size = sizeof(type); \
        return value_;                     \
    }())
#else
#define VLINE_INIT(type) ((type){.struct_size = sizeof(type)})
#endif

// A timeout that never ends.
#define VLINE_FOREVER INT64_MAX
// Nanoseconds in so many milliseconds, and in one cycle at a rate.
#define VLINE_MS(milliseconds) ((int64_t)((milliseconds) * 1e6 + 0.5))
#define VLINE_HZ(hertz) ((int64_t)(1e9 / (hertz) + 0.5))

// Names one frame of one pipeline. Later frames have greater tokens.
typedef uint64_t vline_token;
#define VLINE_NULL_TOKEN UINT64_C(0)

// One screen or window.
typedef struct vline_display vline_display;
// Paces one display's frames.
typedef struct vline_pipeline vline_pipeline;
// An image that one display can show.
typedef struct vline_buffer vline_buffer;
// A flag that threads can wait for, that a frame event can set, and that can join a wait.
typedef struct vline_event vline_event;
// A reader's place among the frames that have ended.
typedef struct vline_cursor vline_cursor;
// An open card.
typedef struct vline_device vline_device;
// A session of seatd or logind, and a file that it has opened. Only with VLINE_HAS_SEAT.
typedef struct vline_seat vline_seat;
typedef struct vline_seat_file vline_seat_file;
// The truth about a simulated display, and the means to break it.
typedef struct vline_monitor vline_monitor;
// A physical device of a renderer's Vulkan instance.
typedef struct vline_vulkan_gpu vline_vulkan_gpu;

// Wayland's and Vulkan's own types. Their headers may come before this one, after it or not at all.
struct wl_display;
struct wl_surface;
struct VkSwapchainCreateInfoKHR;
typedef struct VkInstance_T *vline_vk_instance;
typedef struct VkPhysicalDevice_T *vline_vk_physical_device;
typedef struct VkDevice_T *vline_vk_device;
typedef struct VkQueue_T *vline_vk_queue;
#if UINTPTR_MAX == UINT64_MAX
typedef struct VkImage_T *vline_vk_image;
typedef struct VkImageView_T *vline_vk_image_view;
typedef struct VkSemaphore_T *vline_vk_semaphore;
typedef struct VkSwapchainKHR_T *vline_vk_swapchain;
#else
typedef uint64_t vline_vk_image, vline_vk_image_view, vline_vk_semaphore, vline_vk_swapchain;
#endif
typedef void (*vline_vk_function)(void);
typedef vline_vk_function (*vline_vk_loader)(vline_vk_instance instance, const char *name);
