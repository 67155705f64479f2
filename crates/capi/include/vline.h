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

// The most rectangles in one call of vline_buffer_limit_damage.
#define VLINE_MAX_DAMAGE_RECTS 65536

// The most events that one frame event sets.
#define VLINE_MAX_SIGNALS 7

// An interval of one refresh, in whatever mode the display is.
#define VLINE_INTERVAL_REFRESH 0

// The most events and fds that join one wait.
#define VLINE_MAX_WAITABLES 63

// The most planes in one present.
#define VLINE_MAX_PLANES 4

// The most markers in one frame.
#define VLINE_MAX_MARKERS 12

// Room for a marker's text, which has at most 44 bytes.
#define VLINE_MARKER_SIZE 48

// How many of a frame's other waits are kept.
#define VLINE_MAX_RECORDED_WAITS 8

// What an input device can serve as: a gamepad, joystick, wheel or set of pedals.
#define VLINE_INPUT_GAMEPAD 1

#define VLINE_INPUT_KEYBOARD 2

#define VLINE_INPUT_MOUSE 4

// A touchscreen, touchpad or tablet.
#define VLINE_INPUT_TOUCH 8

// The most images that vline makes for one swapchain.
#define VLINE_VULKAN_MAX_IMAGES 16

// The most semaphores that one present waits for.
#define VLINE_VULKAN_MAX_WAITS 32

// What became of a call. Negative values are errors, and later releases may add some.
typedef enum {
    VLINE_OK = 0,
    // The timeout ended a wait.
    VLINE_TIMED_OUT = 1,
    // There is nothing to give yet.
    VLINE_NOT_READY = 2,
    // The frame will not be shown, since it is from before a suspend or a loss. Carry on.
    VLINE_DISCARDED = 3,
    // A null pointer, a bad count or value, or a call that the pipeline's rules forbid.
    VLINE_ERROR_INVALID_ARGUMENT = -1,
    // The pipeline is suspended.
    VLINE_ERROR_SUSPENDED = -2,
    // The display is away for now. Call vline_pipeline_wait_until_available.
    VLINE_ERROR_DISPLAY_LOST = -3,
    // The display's device or compositor is gone for good.
    VLINE_ERROR_DISPLAY_REMOVED = -4,
    // The GPU did not finish a frame, or the Vulkan device is lost.
    VLINE_ERROR_GPU_HANG = -5,
    // The frame is too old to have a record, or is not this pipeline's.
    VLINE_ERROR_UNKNOWN_FRAME = -6,
    // Eight early tokens are outstanding.
    VLINE_ERROR_TOO_MANY_EARLY_TOKENS = -7,
    // The buffer or image is queued, on screen or acquired.
    VLINE_ERROR_BUSY = -8,
    // The display, the GPU or this release cannot do that.
    VLINE_ERROR_UNSUPPORTED = -9,
    // There is no such device, monitor or compositor, or another program holds it.
    VLINE_ERROR_NO_DEVICE = -10,
    // The device may not be opened.
    VLINE_ERROR_NO_PERMISSION = -11,
    // The kernel, a driver, the compositor or a callback failed.
    VLINE_ERROR_SYSTEM = -12,
    // Every thread of a simulator waits for something that cannot happen.
    VLINE_ERROR_DEADLOCK = -13,
    // An adopted VkSwapchainKHR no longer fits its surface.
    VLINE_ERROR_OUT_OF_DATE = -14,
    // A bug in vline. Destroy the handles that the call was given.
    VLINE_ERROR_INTERNAL = -15,
} vline_result;

// A driver that can be modelled.
typedef enum {
    // Exact timestamps, prompt events and commits of 0.1 ms.
    VLINE_MODEL_IDEAL,
    VLINE_MODEL_AMDGPU,
    VLINE_MODEL_I915,
    // No vblank events.
    VLINE_MODEL_NVIDIA,
    VLINE_MODEL_NVIDIA_WITH_VBLANK,
    // Flips complete at once, as on virtio-gpu, bochs and evdi.
    VLINE_MODEL_IMMEDIATE,
    // A window under a compositor that repaints 7 ms before each refresh.
    VLINE_MODEL_COMPOSITOR,
    // An output of which only the vblanks are seen.
    VLINE_MODEL_OBSERVED,
} vline_model;

// How frames reach a display.
typedef enum {
    // vline commits buffers to the driver.
    VLINE_ROUTE_DIRECT,
    // Through a compositor.
    VLINE_ROUTE_COMPOSITED,
    // By the program's own means. Only refreshes are known.
    VLINE_ROUTE_OBSERVED,
} vline_route;

// Whether a monitor is plugged in.
typedef enum {
    VLINE_CONNECTION_UNKNOWN,
    VLINE_CONNECTION_CONNECTED,
    VLINE_CONNECTION_DISCONNECTED,
} vline_connection;

// Whether frames can be shown, or else why not.
typedef enum {
    VLINE_STATE_AVAILABLE,
    VLINE_STATE_SUSPENDED,
    // Another program has the display, after a VT switch for instance.
    VLINE_STATE_SWITCHED_AWAY,
    VLINE_STATE_UNPLUGGED,
    VLINE_STATE_SCREEN_OFF,
    // The window is minimized or covered.
    VLINE_STATE_HIDDEN,
    // The device or the compositor is gone for good.
    VLINE_STATE_REMOVED,
} vline_state;

// Where the times of refreshes come from.
typedef enum {
    // The driver's vblank events.
    VLINE_CLOCK_MEASURED,
    // Its flips.
    VLINE_CLOCK_ESTIMATED,
    // Nowhere: it runs free at the mode's rate.
    VLINE_CLOCK_SYNTHETIC,
} vline_clock;

// What a KMS property belongs to.
typedef enum {
    // It has "Broadcast RGB", "max bpc" and "HDR_OUTPUT_METADATA".
    VLINE_OBJECT_CONNECTOR,
    // It has "GAMMA_LUT" and "CTM".
    VLINE_OBJECT_CRTC,
    // It has "rotation" and "alpha".
    VLINE_OBJECT_PLANE,
} vline_object;

// What a fence is.
typedef enum {
    // The work is done already.
    VLINE_FENCE_KIND_NONE,
    // `fd` is a sync file, such as Vulkan exports. -1 has signalled already, as it has there.
    VLINE_FENCE_KIND_SYNC_FILE,
    // It signals at `time_ns`, to stand in for a GPU.
    VLINE_FENCE_KIND_TIME,
    // It signals when the latest job of `signal` ends.
    VLINE_FENCE_KIND_SIGNAL,
} vline_fence_kind;

// What can be scheduled and waited for.
typedef enum {
    // The signal to start a frame.
    VLINE_FRAME_EVENT_ORIGIN,
    // Each refresh.
    VLINE_FRAME_EVENT_VBLANK,
    // Each time that a frame reaches the screen.
    VLINE_FRAME_EVENT_FLIP,
    // The last moment to sample input again and submit a frame's GPU work.
    VLINE_FRAME_EVENT_LATCH,
} vline_frame_event;

// When a frame event is to occur.
typedef enum {
    // At `offset_ns`.
    VLINE_PLACEMENT_OFFSET,
    // As late for each frame as the miss budget allows. For the origin and the latch.
    VLINE_PLACEMENT_AUTO,
    // Not at all. The origin cannot be disabled.
    VLINE_PLACEMENT_DISABLED,
} vline_placement;

// What ended a wait.
typedef enum {
    VLINE_WAKE_CAUSE_TIMEOUT,
    VLINE_WAKE_CAUSE_FRAME_EVENT,
    VLINE_WAKE_CAUSE_WAITABLE,
} vline_wake_cause;

// What clears an event.
typedef enum {
    // The one wait that it ends.
    VLINE_RESET_AUTO,
    // Only vline_event_reset.
    VLINE_RESET_MANUAL,
} vline_reset;

// How a frame ended.
typedef enum {
    VLINE_OUTCOME_SHOWN,
    // It was presented on an observed output, which does not tell whether it was shown.
    VLINE_OUTCOME_UNOBSERVED,
    VLINE_OUTCOME_ABANDONED,
    // A later frame was presented first.
    VLINE_OUTCOME_OVERTAKEN,
    VLINE_OUTCOME_BLANKED,
    VLINE_OUTCOME_SUSPENDED,
    VLINE_OUTCOME_DISPLAY_LOST,
    // The driver refused its commit, or the program's own present failed.
    VLINE_OUTCOME_REJECTED,
    // The compositor replaced it, or the window was hidden.
    VLINE_OUTCOME_DISCARDED,
} vline_outcome;

// Why a frame missed its target.
typedef enum {
    // It did not.
    VLINE_LATE_NO,
    // Its origin wait returned late.
    VLINE_LATE_WAKE,
    // The time from the wait to the present was too long.
    VLINE_LATE_CPU,
    // The time from the present to the fence was too long.
    VLINE_LATE_GPU,
    // It was ready in time, but its commit missed the refresh.
    VLINE_LATE_COMMIT,
    // An earlier frame was late and took its refresh.
    VLINE_LATE_QUEUED,
} vline_late;

// Something that an input device did. Codes are those of <linux/input-event-codes.h>.
typedef enum {
    // The device's first sample. Its held keys and the positions of its axes follow.
    VLINE_CHANGE_PLUGGED,
    // A key or button: `value` is 1 for down and 0 for up.
    VLINE_CHANGE_KEY,
    // An axis is now at `value`.
    VLINE_CHANGE_ABSOLUTE,
    // An axis moved by `value`.
    VLINE_CHANGE_RELATIVE,
    // A switch: `value` is 1 for on and 0 for off.
    VLINE_CHANGE_SWITCH,
    // Events were lost. The drain ends with the changes that bring the state up to date.
    VLINE_CHANGE_OVERRUN,
    // The device's last sample. Its held keys have been released before it.
    VLINE_CHANGE_UNPLUGGED,
} vline_change;

// How grave a message is.
typedef enum {
    VLINE_LEVEL_ERROR,
    VLINE_LEVEL_WARNING,
    VLINE_LEVEL_INFO,
    VLINE_LEVEL_DEBUG,
    // Each step of each frame.
    VLINE_LEVEL_TRACE,
} vline_level;

// What can go wrong with a display. Those with a setting last until they are set again.
typedef enum {
    // This `share` of commits is refused as busy.
    VLINE_FAULT_KIND_BUSY_COMMITS,
    // The next commit is refused for good.
    VLINE_FAULT_KIND_REJECT_COMMIT,
    // The next commit takes `length_ns` longer.
    VLINE_FAULT_KIND_SLOW_COMMIT,
    // The next flip's event never comes.
    VLINE_FAULT_KIND_LOST_FLIP_EVENT,
    // Flip events come `length_ns` later.
    VLINE_FAULT_KIND_SLOW_FLIP_EVENTS,
    // This `share` of events has a timestamp of zero.
    VLINE_FAULT_KIND_ZERO_TIMESTAMPS,
    // No vblank event comes for `length_ns`.
    VLINE_FAULT_KIND_SILENCE,
    // The last vblank event comes `count` times more.
    VLINE_FAULT_KIND_REPEATED_VBLANKS,
    // The scan pauses for `length_ns`.
    VLINE_FAULT_KIND_PHASE_JUMP,
    // Something else sets a mode of this `timing`.
    VLINE_FAULT_KIND_MODE_CHANGE,
    // The display is lost, and goes into this `state`.
    VLINE_FAULT_KIND_LOSE,
    // It is back.
    VLINE_FAULT_KIND_RESTORE,
    // The window is hidden, and the compositor keeps its commits.
    VLINE_FAULT_KIND_HIDE,
    // The window is hidden, and the compositor discards its commits.
    VLINE_FAULT_KIND_HIDE_AND_DISCARD,
    // The window is visible again.
    VLINE_FAULT_KIND_SHOW,
    // The compositor needs `length_ns` from a commit to the screen.
    VLINE_FAULT_KIND_COMPOSITOR_LATENCY,
    // The compositor keeps a buffer for `length_ns` after it is replaced.
    VLINE_FAULT_KIND_SLOW_RELEASES,
} vline_fault_kind;

// Whether a display is wired to a GPU.
typedef enum {
    // The Vulkan driver names no display device.
    VLINE_WIRING_UNKNOWN,
    VLINE_WIRING_THIS_GPU,
    VLINE_WIRING_ELSEWHERE,
} vline_wiring;

// How frames reach the display.
typedef enum {
    // In a config only: dma-buf where that works, or else copy.
    VLINE_VULKAN_PATH_AUTO,
    // The display scans out the images themselves.
    VLINE_VULKAN_PATH_DMA_BUF,
    // Each frame is copied, by the GPU and then by a thread.
    VLINE_VULKAN_PATH_COPY,
    // Through the renderer's own VkSwapchainKHR.
    VLINE_VULKAN_PATH_ADOPTED,
} vline_vulkan_path;

// How a semaphore is waited for.
typedef enum {
    // Its signal has been submitted. The present consumes it.
    VLINE_SEMAPHORE_KIND_BINARY,
    // The signal of its `value` has been submitted.
    VLINE_SEMAPHORE_KIND_TIMELINE,
    // The signal of its `value` is yet to be submitted, so a thread waits for the frame.
    VLINE_SEMAPHORE_KIND_TIMELINE_AHEAD,
} vline_semaphore_kind;

// A fence for work that one of the program's own threads finishes, one job at a time.
typedef struct vline_fence_signal vline_fence_signal;

// A set of input devices.
typedef struct vline_inputs vline_inputs;

// Writes a pipeline's frames to a CSV file as they end, for `vline report`.
typedef struct vline_log vline_log;

// A counted clock, for testing a frame loop. It moves only while all of its threads wait, so an
// hour takes a moment and each run is the same. Its threads take turns, and must not block on each
// other by other means than a pipeline, an event or vline_thread_join.
typedef struct vline_simulator vline_simulator;

// A thread of a simulator.
typedef struct vline_thread vline_thread;

// Images for a Vulkan renderer to draw in, and their way to a pipeline's display.
typedef struct vline_vulkan_swapchain vline_vulkan_swapchain;

// A window of a fixed size that takes no input, for programs that have no toolkit.
typedef struct vline_window vline_window;

// The mode to run an output in. All zeros keep the current mode, or else take the preferred one.
typedef struct {
    // Both 0 for the size of the default mode.
    uint32_t width;
    uint32_t height;
    // The listed rate that is nearest, within 1 %. 0 is the nearest to the default mode's.
    double hertz;
    // Makes a timing that the monitor need not list. It needs the size and the rate.
    bool custom;
} vline_mode_choice;

// Which KMS output to take.
typedef struct {
    size_t struct_size;
    // A card such as "/dev/dri/card0". With neither this nor a device, every card is tried.
    const char *path;
    // An open card, in place of a path. Each of its outputs can have a pipeline.
    const vline_device *device;
    // A connector of that card, such as "DP-2". NULL is the first free one with a monitor.
    const char *connector;
    vline_mode_choice mode;
    // How long to keep trying while there is no card or monitor, or another program holds it.
    int64_t timeout_ns;
} vline_display_options;

// The timing of a mode.
typedef struct {
    int64_t refresh_ns;
    // Scanlines in one refresh, blanking included.
    uint32_t total_lines;
    uint32_t visible_lines;
} vline_timing;

// A monitor and its driver. Start from vline_profile_get, and change what matters.
typedef struct {
    size_t struct_size;
    // It gives the driver its name.
    vline_model model;
    vline_route route;
    // The height is the timing's visible lines.
    uint32_t width;
    uint32_t plane_count;
    vline_timing timing;
    // The true length of a refresh over the stated one.
    double refresh_error;
    // The longest refresh, or 0 without variable refresh.
    int64_t longest_refresh_ns;
    // How long a commit takes to reach the hardware, and up to how much more in a compositor.
    int64_t commit_time_ns;
    int64_t commit_jitter_ns;
    // How long after a refresh's first line its events arrive. Negative is before.
    int64_t event_delay_ns;
    int64_t least_timestamp_error_ns;
    int64_t most_timestamp_error_ns;
    // Seeds the jitter and the random faults.
    uint64_t seed;
    bool flips_at_once;
    bool first_commit_at_once;
    bool has_vblank_events;
    bool can_scale;
    bool can_tear;
    // The first torn flip after a synchronized one waits for the refresh.
    bool first_tear_waits;
    // It offers tearing or variable refresh, but does not carry that out.
    bool refuses_tears;
    bool ignores_variable_refresh;
    // A compositor's feedback states the refresh.
    bool states_refresh;
} vline_profile;

// What a display is and can do, in its current mode.
typedef struct {
    size_t struct_size;
    // Such as "/dev/dri/card0:DP-2", "virtual" or "simulator".
    char name[256];
    char driver[64];
    // The numbers of its DRM node if it imports dma-bufs, or else 0.
    uint32_t device_major;
    uint32_t device_minor;
    uint32_t width;
    uint32_t height;
    vline_timing timing;
    // The longest refresh that it can stretch to, or 0 without variable refresh.
    int64_t longest_refresh_ns;
    // How long before blanking a commit is first assumed to be needed.
    int64_t commit_margin_ns;
    size_t plane_count;
    vline_route route;
    bool has_vblank_events;
    bool can_tear;
} vline_display_info;

// A DRM_FORMAT_* code, and a memory layout in which a plane can show it.
typedef struct {
    uint32_t format;
    // DRM_FORMAT_MOD_INVALID if the driver knows no modifiers.
    uint64_t modifier;
} vline_plane_format;

// A mode that a monitor lists. Its size and rate, in a vline_mode_choice, choose it.
typedef struct {
    uint32_t width;
    uint32_t height;
    double hertz;
    vline_timing timing;
    bool is_preferred;
    bool is_interlaced;
} vline_mode;

// A connector of a card.
typedef struct {
    size_t struct_size;
    // NULL, or else why a card could not be opened. The other fields are then empty.
    const char *error;
    const char *path;
    const char *driver;
    // Such as "DP-2".
    const char *connector;
    const vline_mode *modes;
    size_t mode_count;
    // NULL if it is off.
    const vline_mode *current_mode;
    uint32_t connector_id;
    vline_connection connection;
    // A compositor or another program holds the card. Only vline_list_outputs finds this out.
    bool is_held;
} vline_output_info;

typedef void (*vline_output_visitor)(const vline_output_info *output, void *user);

// A rectangle in pixels. All zeros stand for the default.
typedef struct {
    int32_t x;
    int32_t y;
    uint32_t width;
    uint32_t height;
} vline_rect;

// A pipeline as it is now.
typedef struct {
    size_t struct_size;
    vline_state state;
    vline_clock clock;
    // How often it has been suspended or has lost its display.
    uint64_t interruptions;
    uint32_t width;
    uint32_t height;
    // The measured length of a refresh, or the shortest one with variable refresh.
    int64_t refresh_ns;
    // How long before its target a frame must be ready: blanking and the commit margin.
    int64_t overhead_ns;
    bool has_variable_refresh;
    // The thread that commits held frames has real-time priority.
    bool has_realtime_service;
    bool is_simulated;
} vline_status;

// An atomic property and its value: `text` or `blob` if one is set, or else `number`.
typedef struct {
    size_t struct_size;
    vline_object object;
    // For a plane, its place in a present.
    size_t plane;
    const char *name;
    // 0 also clears a blob.
    uint64_t number;
    // An enumeration's name, or a bit mask's joined by '|', such as "rotate-180|reflect-x".
    const char *text;
    const void *blob;
    size_t blob_size;
} vline_property;

// The completion of some work. A frame is held until its fences have signalled.
typedef struct {
    vline_fence_kind kind;
    int fd;
    int64_t time_ns;
    const vline_fence_signal *signal;
} vline_fence;

// A buffer, and where on the screen it goes. The first plane of a present is the bottom one.
typedef struct {
    size_t struct_size;
    const vline_buffer *buffer;
    // By default all of the buffer.
    vline_rect source;
    // By default the whole screen for the first plane, and unscaled at the top left for others.
    vline_rect destination;
    vline_fence fence;
} vline_plane;

// How often a frame is shown, and how long each may take.
typedef struct {
    size_t struct_size;
    // Such as VLINE_HZ(60), or VLINE_INTERVAL_REFRESH. It snaps to whole refreshes within 1 %.
    int64_t length_ns;
    // How many intervals a frame may take, 1 to 7. It needs one more buffer than that.
    uint32_t period;
    // Forbids snapping, for a program that keeps time with something else, such as audio.
    bool is_exact;
} vline_interval;

// An interval as the display carries it out.
typedef struct {
    size_t struct_size;
    int64_t length_ns;
    double refreshes;
    uint32_t period;
    // Every frame stays on screen equally long.
    bool is_even;
} vline_fitted_interval;

// A frame event, and where it goes.
typedef struct {
    size_t struct_size;
    vline_frame_event event;
    vline_placement placement;
    // From the start of the period, and less than period x interval. 0 for vblanks and flips.
    int64_t offset_ns;
    // Events to set each time that it occurs, in place of any earlier list.
    const vline_event *ancillary[VLINE_MAX_SIGNALS];
    size_t ancillary_count;
} vline_schedule;

// Where a frame event falls. For an automatic one, that is where it would fall next.
typedef struct {
    size_t struct_size;
    // Rounded down to a scanline.
    int64_t offset_ns;
    // How long before the target that is.
    int64_t lead_ns;
    // The scanline, counted from the first visible one.
    uint32_t line;
    // The lead that was asked for could not reach the deadline.
    bool was_lengthened;
} vline_scheduled;

// One signal to start a frame.
typedef struct {
    int64_t due_ns;
    // Later than it was due if it was withheld.
    int64_t signalled_ns;
    // The scanline that it was due at, counted from the first visible one.
    uint32_t line;
} vline_origin;

// A frame that has been started. Present or abandon its token, or else that expires a second
// after its target.
typedef struct {
    size_t struct_size;
    vline_token token;
    // When it is meant to appear. Step animation to this time.
    int64_t target_ns;
    // When it must be ready.
    int64_t deadline_ns;
    // When its wait returned.
    int64_t woke_ns;
    // All 0 for an early token, whose target and deadline are forecasts.
    vline_origin origin;
} vline_frame;

// What can join a wait: an event or, if that is NULL, an fd. An fd counts while it is readable,
// and is never read.
typedef struct {
    const vline_event *event;
    int fd;
} vline_waitable;

// The rarer parts of a wait.
typedef struct {
    size_t struct_size;
    // The frame whose record notes the wait. A latch needs it, and an origin takes none.
    vline_token token;
    // Any one of these also ends the wait. The frame event wins a tie.
    const vline_waitable *waitables;
    size_t waitable_count;
    // The wait ends only when the frame event and all waitables are signalled.
    bool wait_all;
    // An origin wait that times out gives an early token. Presenting it waits for its origin.
    bool token_on_timeout;
    // An origin wait with VLINE_FOREVER goes on through a GPU hang.
    bool ignore_gpu_hang;
} vline_wait_options;

// The end of a wait.
typedef struct {
    size_t struct_size;
    vline_wake_cause cause;
    // Which waitable ended it.
    size_t index;
    // When the vblank, flip or latch last occurred.
    int64_t time_ns;
    // How often it has occurred since a wait last reported it.
    uint64_t count;
    // The frame that flipped, or whose latch this is.
    vline_token token;
} vline_wake;

// Where one memory plane of an image lies.
typedef struct {
    int fd;
    uint32_t offset;
    uint32_t pitch;
} vline_memory_plane;

// An image that a GPU, or anything else, has exported.
typedef struct {
    size_t struct_size;
    uint32_t width;
    uint32_t height;
    // A DRM_FORMAT_* code.
    uint32_t format;
    // A DRM_FORMAT_MOD_* code. 0 is linear.
    uint64_t modifier;
    vline_memory_plane planes[4];
    size_t plane_count;
} vline_dma_buf;

// A buffer as it is now.
typedef struct {
    size_t struct_size;
    uint32_t width;
    uint32_t height;
    // Bytes from one row to the next.
    size_t pitch;
    // A DRM_FORMAT_* code.
    uint32_t format;
    // It is neither queued nor on screen.
    bool is_free;
} vline_buffer_info;

// Whether a frame may appear in the middle of a scan. All zeros never tear.
typedef struct {
    // If late, it tears in unless the scan has passed this per cent of the screen.
    uint32_t threshold_percent;
    // It flips as soon as it is ready, even before its target.
    bool is_immediate;
} vline_tearing;

// The rarer parts of a present.
typedef struct {
    size_t struct_size;
    vline_tearing tearing;
} vline_present_options;

// Shows one frame by the program's own means, and returns whether that worked.
typedef bool (*vline_presenter)(void *user);

// How a frame reached the screen.
typedef struct {
    // When its first line was scanned.
    int64_t time_ns;
    vline_late late;
    // How many intervals showed no new frame just before it.
    uint32_t repeats;
    // How much of the screen had been scanned at the flip. 0 unless it tore.
    float scanned_percent;
    // The driver gave no usable time, so it is worked out from the commit.
    bool is_estimated;
    bool is_torn;
    // It should have torn, but the driver could not.
    bool tear_refused;
} vline_shown;

// The times of the input samples that went into a frame.
typedef struct {
    uint32_t count;
    int64_t oldest_ns;
    int64_t newest_ns;
    int64_t mean_ns;
} vline_input_times;

// A wait that was made with a frame's token.
typedef struct {
    vline_frame_event event;
    int64_t began_ns;
    int64_t ended_ns;
} vline_recorded_wait;

// A moment in a frame that the program named.
typedef struct {
    int64_t time_ns;
    char text[VLINE_MARKER_SIZE];
} vline_marker;

// The life of one frame. A time that does not apply is 0.
typedef struct {
    size_t struct_size;
    vline_token token;
    // Its number in the pipeline and in the frame log, counted from 1.
    uint64_t serial;
    vline_outcome outcome;
    // The period, interval and origin offset that it started with.
    uint32_t period;
    int64_t interval_ns;
    int64_t offset_ns;
    vline_origin origin;
    // When the origin wait returned.
    int64_t woke_ns;
    // When the latch wait returned.
    int64_t latched_ns;
    int64_t presented_ns;
    // The later of the present and its fences.
    int64_t ready_ns;
    int64_t committed_ns;
    // Its deadline and target as first given out.
    int64_t deadline_ns;
    int64_t target_ns;
    vline_shown shown;
    vline_input_times input;
    vline_recorded_wait waits[VLINE_MAX_RECORDED_WAITS];
    size_t wait_count;
    vline_marker markers[VLINE_MAX_MARKERS];
    size_t marker_count;
} vline_record;

// An absolute axis.
typedef struct {
    uint16_t code;
    int32_t minimum;
    int32_t maximum;
    // The dead zone that its driver suggests.
    int32_t flat;
} vline_axis;

// What an input device is.
typedef struct {
    size_t struct_size;
    // NULL, or else why it could not be read. The other fields are then empty.
    const char *error;
    const char *path;
    const char *name;
    const vline_axis *axes;
    size_t axis_count;
    // Its number in a set, or 0.
    uint32_t device;
    // VLINE_INPUT_* bits.
    uint32_t kinds;
    uint16_t vendor;
    uint16_t product;
} vline_input_info;

typedef void (*vline_input_visitor)(const vline_input_info *input, void *user);

// One change, and when it happened.
typedef struct {
    uint32_t device;
    vline_change change;
    uint16_t code;
    int32_t value;
    // When the kernel received it, or 0 if it was found in the device's state.
    int64_t time_ns;
    // From then until the drain.
    int64_t age_ns;
} vline_input_sample;

// It is called on any thread, perhaps under vline's lock: it must be quick, and not call vline.
typedef void (*vline_message_handler)(vline_level level, const char *text, void *user);

typedef void (*vline_thread_body)(void *user);

// A fault, and the one setting that its kind takes.
typedef struct {
    size_t struct_size;
    vline_fault_kind kind;
    vline_state state;
    int64_t length_ns;
    // From 0 to 1.
    double share;
    uint16_t count;
    vline_timing timing;
} vline_fault;

// The truth about a simulated display.
typedef struct {
    size_t struct_size;
    // The frame on screen, or VLINE_NULL_TOKEN for black.
    vline_token token;
    // When its first line was scanned.
    int64_t since_ns;
    int64_t next_refresh_ns;
    // How many commits the driver has been given, refused ones included.
    uint64_t commits;
    // Its planes, from the bottom.
    size_t plane_count;
    vline_rect sources[VLINE_MAX_PLANES];
    vline_rect destinations[VLINE_MAX_PLANES];
    bool is_torn;
} vline_picture;

// What a renderer needs to create its device.
typedef struct {
    size_t struct_size;
    vline_vk_physical_device physical_device;
    // The device extensions to enable, as static strings. None if frames can only be copied.
    const char *extensions[16];
    uint32_t extension_count;
    vline_wiring wiring;
} vline_vulkan_gpu_info;

// A renderer's device, and how it will use a swapchain's images.
typedef struct {
    size_t struct_size;
    const vline_vulkan_gpu *gpu;
    // It must outlive the swapchain.
    vline_vk_device device;
    // The extensions that the device was created with.
    const char *const *extensions;
    size_t extension_count;
    // The graphics or compute families that use the images. With several, sharing is concurrent.
    uint32_t queue_families[8];
    size_t queue_family_count;
    // The VkImageLayout in which images are acquired and presented. 0 is GENERAL.
    uint32_t layout;
} vline_vulkan_renderer;

// The counterpart of VkSwapchainCreateInfoKHR.
typedef struct {
    size_t struct_size;
    // The VkFormats that would do, best first, up to the first 0. There are B8G8R8A8 and R8G8B8A8,
    // _UNORM or _SRGB, and A2R10G10B10 and A2B10G10R10, _UNORM_PACK32. By default 8-bit sRGB.
    uint32_t formats[8];
    // VkImageUsageFlags. 0 is COLOR_ATTACHMENT.
    uint32_t usage;
    // The images' size, for a display that can scale. 0 by 0 follows the screen.
    uint32_t width;
    uint32_t height;
    // How many images to make at once, if that is more than period + 1.
    uint32_t min_images;
    vline_vulkan_path path;
    // Views may have both the _UNORM and the _SRGB form of an 8-bit format.
    bool has_mutable_format;
} vline_vulkan_config;

// A swapchain as of its last acquire.
typedef struct {
    size_t struct_size;
    // A VkFormat, which never changes.
    uint32_t format;
    // A VkImageLayout.
    uint32_t layout;
    uint32_t width;
    uint32_t height;
    vline_vulkan_path path;
    // On the dma-buf path, the images' DRM_FORMAT_MOD_* code.
    uint64_t modifier;
    // On the copy path, why.
    char copy_reason[256];
} vline_vulkan_swapchain_info;

// A graphics or compute queue of the renderer's.
typedef struct {
    vline_vk_queue handle;
    uint32_t family;
} vline_vulkan_queue;

// An acquired image, which is neither queued nor on screen. Present or release it.
typedef struct {
    size_t struct_size;
    vline_vk_image handle;
    // A view of all of it, or null if its usage allows none.
    vline_vk_image_view view;
    // Its place in the swapchain, for whatever the renderer keeps for each image.
    uint32_t index;
    uint32_t width;
    uint32_t height;
    // It has never been acquired before, so what was kept for its index is out of date.
    bool is_new;
    // The driver has called an adopted swapchain suboptimal. Make another after this frame.
    bool is_suboptimal;
} vline_vulkan_image;

// What a present waits for, besides the earlier work on its own queue.
typedef struct {
    vline_vk_semaphore handle;
    vline_semaphore_kind kind;
    uint64_t value;
} vline_semaphore;

// The rarer parts of a swapchain's present.
typedef struct {
    size_t struct_size;
    const vline_semaphore *waits;
    size_t wait_count;
    vline_tearing tearing;
    // The part of the image that fills the screen, for a display that can scale.
    vline_rect source;
    // Up to three planes to show above the image.
    const vline_plane *overlays;
    size_t overlay_count;
} vline_vulkan_present_options;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The cause and remedy of this thread's last error. It is never NULL, and lasts until this
// thread's next error.
const char *vline_last_error(void);

// The library's version, such as "0.1.0".
const char *vline_version(void);

// Takes a KMS output. With NULL options that is the first which has a monitor and which no other
// program holds. It never falls back to a virtual display.
vline_result vline_display_open(const vline_display_options *options, vline_display **display);

// Takes the first free output of a card that the caller has opened or leased.
vline_result vline_display_open_fd(int fd, vline_display **display);

// Makes a model of a display on the real clock. It shows nothing, and needs no hardware. A NULL
// profile is 1080p at 60 Hz.
vline_result vline_display_open_virtual(const vline_profile *profile, vline_display **display);

// Follows the refreshes of an output that another program drives, for vline_pipeline_present_by.
// A NULL connector is the card's first that shows a picture, and a NULL path any card's.
vline_result vline_display_observe(const char *path, const char *connector, vline_display **display);

// Gives back a display that no pipeline has taken.
void vline_display_destroy(vline_display *display);

// This allocates. In the frame loop, vline_pipeline_get_status has the size.
vline_result vline_display_get_info(const vline_display *display, vline_display_info *info);

// Lists what a plane can show. Plane 0 is the bottom one.
vline_result vline_display_get_formats(const vline_display *display,
                                       size_t plane,
                                       vline_plane_format *formats,
                                       size_t capacity,
                                       size_t *count);

// Visits every connector of every card. It takes the display from nobody.
vline_result vline_list_outputs(vline_output_visitor visit, void *user);

// Opens a card such as "/dev/dri/card0", to take several of its outputs.
vline_result vline_device_open(const char *path, vline_device **device);

// Takes a card or a lease that the caller has opened. Nothing else may read events from that file,
// and VT switches are the caller's to handle.
vline_result vline_device_open_fd(int fd, vline_device **device);

void vline_device_destroy(vline_device *device);

// Visits each of its connectors.
vline_result vline_device_list_outputs(const vline_device *device, vline_output_visitor visit, void *user);

// Stops being DRM master, as before a VT switch that the caller handles.
vline_result vline_device_release_master(const vline_device *device);

#if defined(VLINE_HAS_SEAT)
// Joins a session of seatd or logind, which then opens the devices and handles the VT.
vline_result vline_seat_open(vline_seat **seat);
#endif

#if defined(VLINE_HAS_SEAT)
void vline_seat_destroy(vline_seat *seat);
#endif

#if defined(VLINE_HAS_SEAT)
// Whether the session is in front.
vline_result vline_seat_is_active(const vline_seat *seat, bool *is_active);
#endif

#if defined(VLINE_HAS_SEAT)
// Asks for another session. The program must answer Ctrl+Alt+Fn with this itself.
vline_result vline_seat_switch_to(const vline_seat *seat, uint16_t session);
#endif

#if defined(VLINE_HAS_SEAT)
// Takes the first free output.
vline_result vline_seat_open_display(const vline_seat *seat,
                                     vline_mode_choice mode,
                                     vline_display **display);
#endif

#if defined(VLINE_HAS_SEAT)
// Opens a card, for vline_display_options.
vline_result vline_seat_open_device(const vline_seat *seat, const char *path, vline_device **device);
#endif

#if defined(VLINE_HAS_SEAT)
// Opens an input device, for vline_inputs_add_fd. The fd is the file's. A switch unplugs it:
// destroy it and open it again.
vline_result vline_seat_open_file(const vline_seat *seat,
                                  const char *path,
                                  vline_seat_file **file,
                                  int *fd);
#endif

#if defined(VLINE_HAS_SEAT)
void vline_seat_file_destroy(vline_seat_file *file);
#endif

// Whether the session has a Wayland compositor.
bool vline_compositor_is_running(void);

// Makes a display of a toolkit's window, such as SDL's or GLFW's. The size, in pixels, is that of
// the buffers. The connection and the surface must outlive the display, its pipeline and its
// buffers. The toolkit goes on reading its own events.
vline_result vline_display_open_wayland(struct wl_display *connection,
                                        struct wl_surface *surface,
                                        uint32_t width,
                                        uint32_t height,
                                        vline_display **display);

// Makes a display of a vline_window.
vline_result vline_display_open_window(const vline_window *window, vline_display **display);

// Opens a window, which appears with its first frame. `closed` is set when the user asks to close
// it.
vline_result vline_window_create(const char *title,
                                 uint32_t width,
                                 uint32_t height,
                                 const vline_event *closed,
                                 vline_window **window);

void vline_window_destroy(vline_window *window);

// Asks the compositor to minimize it. Only the user can bring it back.
vline_result vline_window_minimize(const vline_window *window);

// Lends its connection and surface, for a VkSurfaceKHR or an EGL window.
vline_result vline_window_get_handles(const vline_window *window,
                                      struct wl_display **connection,
                                      struct wl_surface **surface);

// Says, before the present, that the frame drawn in this buffer differs from the one before it
// only in these parts, so that the compositor can leave the rest alone. For a buffer that is not a
// window's, it does nothing.
vline_result vline_buffer_limit_damage(const vline_buffer *buffer,
                                       vline_token token,
                                       const vline_rect *parts,
                                       size_t part_count);

// The time on CLOCK_MONOTONIC.
int64_t vline_now(void);

// Makes a pipeline, and returns once the display's refreshes have been found. It takes the
// display even if it fails: do not use or destroy that handle again.
vline_result vline_pipeline_create(vline_display *display, vline_pipeline **pipeline);

// Gives the display back, once the pipeline's logs and swapchains are destroyed too.
void vline_pipeline_destroy(vline_pipeline *pipeline);

// Lends its display for as long as the pipeline lasts. NULL gives NULL.
const vline_display *vline_pipeline_display(const vline_pipeline *pipeline);

// The time on its clock, which is vline_now's unless it is simulated.
vline_result vline_pipeline_get_time(const vline_pipeline *pipeline, int64_t *now_ns);

// This is cheap enough for every frame.
vline_result vline_pipeline_get_status(const vline_pipeline *pipeline, vline_status *status);

// Gives up the frames in flight, blanks the screen and stops. Every wait and present, under way or
// new, then fails with VLINE_ERROR_SUSPENDED.
vline_result vline_pipeline_suspend(const vline_pipeline *pipeline);

// Starts again, as configured before. The next interval and schedule calls apply at once.
vline_result vline_pipeline_resume(const vline_pipeline *pipeline);

// Waits until the display is back and the pipeline resumed, or gives VLINE_TIMED_OUT. Another
// monitor may have brought another size.
vline_result vline_pipeline_wait_until_available(const vline_pipeline *pipeline, int64_t timeout_ns);

// Waits until every frame that has been presented so far has been shown or given up, and so has a
// record.
vline_result vline_pipeline_flush(const vline_pipeline *pipeline);

// Sets how long a fence may stay unsignalled before it counts as a GPU hang: 2 s by default.
vline_result vline_pipeline_set_hang_timeout(const vline_pipeline *pipeline, int64_t timeout_ns);

// Blanks the screen and changes the mode. If the size changes, make new buffers.
vline_result vline_pipeline_set_mode(const vline_pipeline *pipeline, vline_mode_choice mode);

// With variable refresh the interval is the spacing of frames, and a late frame is shown as soon
// as it is ready.
vline_result vline_pipeline_set_variable_refresh(const vline_pipeline *pipeline, bool is_on);

// Sets a property from the next frame on. The driver tests it with the planes, or with what is on
// screen if there are none.
vline_result vline_pipeline_set_property(const vline_pipeline *pipeline,
                                         const vline_property *property,
                                         const vline_plane *planes,
                                         size_t plane_count);

// The first call applies at once, and later ones when the next presented frame flips. It may be
// made on every frame. Schedule the events again afterwards. `fitted` may be NULL.
vline_result vline_pipeline_set_interval(const vline_pipeline *pipeline,
                                         const vline_interval *interval,
                                         vline_fitted_interval *fitted);

// Gives the interval in effect, or VLINE_NOT_READY until one is set.
vline_result vline_pipeline_get_interval(const vline_pipeline *pipeline, vline_fitted_interval *fitted);

// Lists the lengths that give an even cadence in the current mode, shortest first.
vline_result vline_pipeline_get_even_intervals(const vline_pipeline *pipeline,
                                               int64_t *lengths_ns,
                                               size_t capacity,
                                               size_t *count);

// The first call for a frame event applies at once, and later ones when the next presented frame
// flips. `scheduled` may be NULL.
vline_result vline_pipeline_schedule(const vline_pipeline *pipeline,
                                     const vline_schedule *schedule,
                                     vline_scheduled *scheduled);

// Sets the share of intervals that may repeat a frame, for the automatic origin and latch
// together: 0.001 to 50 per cent, and 0.2 by default. A larger budget buys lower latency.
vline_result vline_pipeline_set_miss_budget(const vline_pipeline *pipeline, double percent);

// Waits for the next origin, and gives the frame to start.
vline_result vline_pipeline_wait_origin(const vline_pipeline *pipeline, vline_frame *frame);

// Waits for a frame's latch. Sample input again then, submit the GPU's work and present.
vline_result vline_pipeline_wait_latch(const vline_pipeline *pipeline, vline_token token);

// Waits for any frame event, or gives VLINE_TIMED_OUT. `options` and `wake` may be NULL. Only an
// origin wait needs `frame`, whose token is VLINE_NULL_TOKEN unless a frame was started.
vline_result vline_pipeline_wait(const vline_pipeline *pipeline,
                                 vline_frame_event event,
                                 int64_t timeout_ns,
                                 const vline_wait_options *options,
                                 vline_wake *wake,
                                 vline_frame *frame);

// Lends an fd for an event loop. It is readable while a wait for the event with a timeout of 0 has
// something new to return. Make that wait to clear it, and never read or close it.
vline_result vline_pipeline_get_fd(const vline_pipeline *pipeline,
                                   vline_frame_event event,
                                   int *fd);

// When to poll for the next origin, for an event loop that takes a time to wake at. It gives
// VLINE_NOT_READY until the origin is scheduled, and while the pipeline is unavailable.
vline_result vline_pipeline_get_next_origin(const vline_pipeline *pipeline, int64_t *time_ns);

// Makes a black buffer for the CPU to draw in. A size of 0 by 0 is the screen's. The format is a
// packed RGB DRM_FORMAT_* code, or 0 for XRGB8888.
vline_result vline_buffer_create(const vline_display *display,
                                 uint32_t width,
                                 uint32_t height,
                                 uint32_t format,
                                 vline_buffer **buffer);

// Makes a buffer of a dma-buf.
vline_result vline_buffer_import(const vline_display *display,
                                 const vline_dma_buf *image,
                                 vline_buffer **buffer);

// A buffer that is queued or on screen stays there until it is replaced.
void vline_buffer_destroy(vline_buffer *buffer);

vline_result vline_buffer_get_info(const vline_buffer *buffer, vline_buffer_info *info);

// Lends the pixels of a free buffer, or gives VLINE_ERROR_BUSY. The pointer lasts as long as the
// handle. Write through it only until the buffer is presented, or until that plane's fence
// signals. The memory may be slow to read. `pitch` may be NULL.
vline_result vline_buffer_get_pixels(const vline_buffer *buffer,
                                     void **pixels,
                                     size_t *pitch);

// Waits until a buffer is neither queued nor on screen, or gives VLINE_TIMED_OUT.
vline_result vline_pipeline_wait_until_free(const vline_pipeline *pipeline,
                                            const vline_buffer *buffer,
                                            int64_t timeout_ns);

// Makes an event that is not set.
vline_result vline_event_create(vline_reset reset, vline_event **event);

void vline_event_destroy(vline_event *event);

// This takes a lock, so it is not for a signal handler. Have a signalfd join the wait instead.
vline_result vline_event_set(const vline_event *event);

vline_result vline_event_reset(const vline_event *event);

// Waits until it is set, or gives VLINE_TIMED_OUT. An auto-reset event is cleared.
vline_result vline_event_wait(const vline_event *event, int64_t timeout_ns);

// Lends an fd that is readable while it is set. Poll that, but never read or close it.
vline_result vline_event_get_fd(const vline_event *event, int *fd);

vline_result vline_fence_signal_create(vline_fence_signal **signal);

// A job that is still pending fails.
void vline_fence_signal_destroy(vline_fence_signal *signal);

// Starts a job, unless one is pending. Its frame may be presented before or after it ends.
vline_result vline_fence_signal_begin(const vline_fence_signal *signal);

// Ends the job. Its frame may be committed from this thread. A failure counts as a GPU hang.
vline_result vline_fence_signal_end(const vline_fence_signal *signal, bool succeeded);

// Queues a frame for its target, or for the first refresh after that which it can make, or gives
// VLINE_DISCARDED. It waits for neither GPU nor display, except that an early token waits for its
// origin. After an error the token is still good. `options` may be NULL.
vline_result vline_pipeline_present(const vline_pipeline *pipeline,
                                    vline_token token,
                                    const vline_plane *planes,
                                    size_t plane_count,
                                    const vline_present_options *options);

// For windows and observed outputs: calls `present` on this thread at the right moment for the
// frame's target, to call vkQueuePresentKHR, eglSwapBuffers or the like. It is called even for a
// frame that is VLINE_DISCARDED, and if it fails the frame is given up. The fence tells when the
// GPU's work ended, and is not waited for. It and `options` may be NULL.
vline_result vline_pipeline_present_by(const vline_pipeline *pipeline,
                                       vline_token token,
                                       const vline_fence *fence,
                                       const vline_present_options *options,
                                       vline_presenter present,
                                       void *user);

// Gives up a frame. One that was presented is left alone.
vline_result vline_pipeline_abandon(const vline_pipeline *pipeline, vline_token token);

// Gives up the queued frames, and returns once the screen is black and every buffer free.
vline_result vline_pipeline_blank(const vline_pipeline *pipeline);

// Asks the display whether it can show these planes, and shows nothing.
vline_result vline_pipeline_test(const vline_pipeline *pipeline, const vline_plane *planes, size_t plane_count);

// Gives a frame's record, or VLINE_NOT_READY until the frame has been shown or given up. The last
// 512 frames are kept.
vline_result vline_pipeline_get_record(const vline_pipeline *pipeline,
                                       vline_token token,
                                       vline_record *record);

// Gives the record of the next frame to have ended after the cursor, which moves past it, or
// VLINE_NOT_READY. `skipped`, unless NULL, gets how many the cursor has come too late for in all.
vline_result vline_pipeline_next_record(const vline_pipeline *pipeline,
                                        vline_cursor *cursor,
                                        vline_record *record,
                                        uint64_t *skipped);

// Names this moment in a frame's record, with at most 44 bytes of UTF-8.
vline_result vline_pipeline_mark(const vline_pipeline *pipeline, vline_token token, const char *text);

// Notes that input which was sampled at this time went into a frame.
vline_result vline_pipeline_add_input(const vline_pipeline *pipeline, vline_token token, int64_t sampled_ns);

// Makes a cursor that stands before the first frame.
vline_result vline_cursor_create(vline_cursor **cursor);

void vline_cursor_destroy(vline_cursor *cursor);

// Visits every input device of the machine.
vline_result vline_list_inputs(vline_input_visitor visit, void *user);

// Makes a set of every device of these VLINE_INPUT_* kinds, those that are plugged in later
// included. With 0 the set is empty.
vline_result vline_inputs_create(uint32_t kinds, vline_inputs **inputs);

void vline_inputs_destroy(vline_inputs *inputs);

// Adds a node such as "/dev/input/event3", and gives its number. `device` may be NULL.
vline_result vline_inputs_add(vline_inputs *inputs, const char *path, uint32_t *device);

// As vline_inputs_add, for a device that is open already. The file becomes nonblocking.
vline_result vline_inputs_add_fd(vline_inputs *inputs, int fd, uint32_t *device);

// Takes a device out of the set. The next drain reports it as unplugged.
vline_result vline_inputs_remove(vline_inputs *inputs, uint32_t device);

// Visits one device of the set, or with 0 all of them. One that the last drain reported as
// unplugged can still be named.
vline_result vline_inputs_list(const vline_inputs *inputs,
                               uint32_t device,
                               vline_input_visitor visit,
                               void *user);

// Takes what has happened since the last drain, oldest first, and notes its times in the frame's
// record. Call it when the origin or latch wait returns. It never blocks. The samples last until
// the next drain.
vline_result vline_inputs_drain(vline_inputs *inputs,
                                const vline_pipeline *pipeline,
                                vline_token token,
                                const vline_input_sample **samples,
                                size_t *count);

// Starts a log in a file, which is created or emptied. A thread of its own writes it.
vline_result vline_log_create(const vline_pipeline *pipeline, const char *path, vline_log **log);

// As vline_log_create, in an open file or pipe.
vline_result vline_log_create_fd(const vline_pipeline *pipeline, int fd, vline_log **log);

// Fails if the log's output has. A simulated pipeline's log has no thread, and is written by this
// call: make it at least every 512 frames.
vline_result vline_log_update(vline_log *log);

// Waits for the presented frames, writes them, and reports whether the log is complete.
vline_result vline_log_destroy(vline_log *log);

// Passes on vline's messages of this level and graver ones, such as a warning about a driver.
// Without a handler they are dropped. It can be set once in a process.
vline_result vline_set_message_handler(vline_level level, vline_message_handler handler, void *user);

// Gives a driver's profile. A size of 0 by 0 is 1920 by 1080, and a rate of 0 is 60 Hz.
vline_result vline_profile_get(vline_model model,
                               uint32_t width,
                               uint32_t height,
                               double hertz,
                               vline_profile *profile);

// Makes a simulator with the calling thread in it.
vline_result vline_simulator_create(vline_simulator **simulator);

void vline_simulator_destroy(vline_simulator *simulator);

// Makes a display, and the handle by which a test watches it and makes it fail. `profile` and
// `monitor` may be NULL.
vline_result vline_simulator_open_display(const vline_simulator *simulator,
                                          const vline_profile *profile,
                                          vline_display **display,
                                          vline_monitor **monitor);

// Lets time pass, to stand in for the calling thread's work.
vline_result vline_simulator_sleep(const vline_simulator *simulator, int64_t length_ns);

// Queues work on the GPU, behind any that is still running, and gives the time for its fence.
vline_result vline_simulator_run_gpu(const vline_simulator *simulator, int64_t length_ns, int64_t *end_ns);

// Starts a thread in the simulator. It first runs when the calling thread waits.
vline_result vline_simulator_spawn(const vline_simulator *simulator,
                                   vline_thread_body body,
                                   void *user,
                                   vline_thread **thread);

// Waits until a thread has ended, and destroys its handle.
vline_result vline_thread_join(vline_thread *thread);

void vline_monitor_destroy(vline_monitor *monitor);

// Makes something go wrong from now on.
vline_result vline_monitor_inject(const vline_monitor *monitor, const vline_fault *fault);

vline_result vline_monitor_get_picture(const vline_monitor *monitor, vline_picture *picture);

// Finds the GPU that drives a display, or else the likeliest to be fast. `loader` is
// vkGetInstanceProcAddr. The instance is for Vulkan 1.1 or later, needs no extension, and must
// outlive the GPU's handle and its swapchains.
vline_result vline_vulkan_gpu_find(vline_vk_loader loader,
                                   vline_vk_instance instance,
                                   const vline_display *display,
                                   vline_vulkan_gpu **gpu);

// As vline_vulkan_gpu_find, for a physical device that the renderer has chosen.
vline_result vline_vulkan_gpu_create(vline_vk_loader loader,
                                     vline_vk_instance instance,
                                     vline_vk_physical_device physical_device,
                                     vline_vulkan_gpu **gpu);

void vline_vulkan_gpu_destroy(vline_vulkan_gpu *gpu);

// `display` is only for the wiring, and may be NULL.
vline_result vline_vulkan_gpu_get_info(const vline_vulkan_gpu *gpu,
                                       const vline_display *display,
                                       vline_vulkan_gpu_info *info);

// Agrees on a format and a path with the display, and makes period + 1 images. The swapchain
// follows the pipeline's mode and period by itself. `config` may be NULL.
vline_result vline_vulkan_swapchain_create(const vline_pipeline *pipeline,
                                           const vline_vulkan_renderer *renderer,
                                           const vline_vulkan_config *config,
                                           vline_vulkan_swapchain **swapchain);

// Paces the renderer's own VkSwapchainKHR, on a Wayland or an observed display. `info` is what it
// was created with; in a window its mode must be MAILBOX or IMMEDIATE. It has no acquired image,
// only vline acquires and presents from now on, and it must outlive the result. To resize, create
// the next, adopt that, destroy this handle, and then destroy the old one.
vline_result vline_vulkan_swapchain_adopt(const vline_pipeline *pipeline,
                                          const vline_vulkan_renderer *renderer,
                                          vline_vk_swapchain handle,
                                          const struct VkSwapchainCreateInfoKHR *info,
                                          vline_vulkan_swapchain **swapchain);

// Waits for the GPU to finish the presented frames, which are still shown. Work on images that
// were acquired and not presented must have ended.
void vline_vulkan_swapchain_destroy(vline_vulkan_swapchain *swapchain);

vline_result vline_vulkan_swapchain_get_info(const vline_vulkan_swapchain *swapchain,
                                             vline_vulkan_swapchain_info *info);

// Lists the images by index, as of the last acquire. Only an acquired one may be touched.
vline_result vline_vulkan_swapchain_get_images(const vline_vulkan_swapchain *swapchain,
                                               vline_vk_image *images,
                                               size_t capacity,
                                               size_t *count);

// Gives a free image, for work that is submitted to `queue` from now on. After an origin there
// always is one. This submits to the queue, so no other thread may use that meanwhile.
vline_result vline_vulkan_swapchain_acquire(const vline_vulkan_swapchain *swapchain,
                                            vline_vulkan_queue queue,
                                            vline_vulkan_image *image);

// As vline_vulkan_swapchain_acquire, for a renderer that cycles period + 1 indices itself. If the
// image is not free by the timeout, that is VLINE_ERROR_BUSY.
vline_result vline_vulkan_swapchain_acquire_index(const vline_vulkan_swapchain *swapchain,
                                                  vline_vulkan_queue queue,
                                                  uint32_t index,
                                                  int64_t timeout_ns,
                                                  vline_vulkan_image *image);

// Gives an image back unshown. Work on it has ended, or is on the queue of its next acquire.
vline_result vline_vulkan_swapchain_release(const vline_vulkan_swapchain *swapchain, vline_vk_image image);

// As vline_pipeline_present, for an acquired image, which is in the swapchain's layout. The frame
// is ready when the GPU has finished the waits and all that was submitted to `queue` before. This
// submits to the queue too. It takes the image even if it fails. `options` may be NULL.
vline_result vline_vulkan_swapchain_present(const vline_vulkan_swapchain *swapchain,
                                            vline_token token,
                                            vline_vk_image image,
                                            vline_vulkan_queue queue,
                                            const vline_vulkan_present_options *options);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  // VLINE_H

