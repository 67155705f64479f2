// The Xbox spellings of vline's frame pipeline, for C++11 and later. See docs/xbox.md.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// Names and behaviour follow Microsoft's public documentation. Values and layouts are vline's own.
// The classes borrow handles of <vline.h>, which stay the caller's to destroy.

#ifndef VLINE_XBOX_H
#define VLINE_XBOX_H

#include <vline.h>

namespace vline {
namespace xbox {

class Resource;

// These are global too, by a using-directive. Unlike macros or global declarations, they do not
// collide with a header that defines them later, and each yields to one that has done so already.
namespace names {

#ifndef S_OK
using HRESULT = int32_t;
constexpr int32_t S_OK = 0;
#endif
#ifndef S_FALSE
constexpr int32_t S_FALSE = 1;
#endif
#ifndef E_INVALIDARG
constexpr int32_t E_INVALIDARG = static_cast<int32_t>(0x80070057);
#endif
#ifndef D3DERR_DEVICEREMOVED
constexpr int32_t D3DERR_DEVICEREMOVED = static_cast<int32_t>(0x88760870);
#endif
#ifndef SUCCEEDED
constexpr bool SUCCEEDED(int32_t result) {
    return result >= 0;
}
#endif
#ifndef FAILED
constexpr bool FAILED(int32_t result) {
    return result < 0;
}
#endif
#ifndef INFINITE
constexpr uint32_t INFINITE = UINT32_MAX;
#endif
#ifndef WAIT_OBJECT_0
constexpr uint32_t WAIT_OBJECT_0 = 0;
#endif
#ifndef WAIT_TIMEOUT
constexpr uint32_t WAIT_TIMEOUT = 258;
#endif
#ifndef WAIT_FAILED
constexpr uint32_t WAIT_FAILED = UINT32_MAX;
#endif

using UINT = uint32_t;
using UINT32 = uint32_t;
using UINT64 = uint64_t;
// A vline_event.
using HANDLE = void *;

using D3D12XBOX_FRAME_PIPELINE_TOKEN = vline_token;
constexpr vline_token D3D12XBOX_FRAME_PIPELINE_TOKEN_NULL = VLINE_NULL_TOKEN;

// In microseconds.
constexpr uint32_t D3D12XBOX_FRAME_INTERVAL_24_HZ = 41667;
constexpr uint32_t D3D12XBOX_FRAME_INTERVAL_30_HZ = 33333;
constexpr uint32_t D3D12XBOX_FRAME_INTERVAL_40_HZ = 25000;
constexpr uint32_t D3D12XBOX_FRAME_INTERVAL_60_HZ = 16667;
constexpr uint32_t D3D12XBOX_FRAME_INTERVAL_120_HZ = 8333;

using D3D12XBOX_FRAME_INTERVAL_FLAGS = uint32_t;
constexpr uint32_t D3D12XBOX_FRAME_INTERVAL_FLAG_NONE = 0;

enum D3D12XBOX_FRAME_EVENT_TYPE : uint32_t {
    D3D12XBOX_FRAME_EVENT_ORIGIN = VLINE_FRAME_EVENT_ORIGIN,
    D3D12XBOX_FRAME_EVENT_VBLANK = VLINE_FRAME_EVENT_VBLANK,
    D3D12XBOX_FRAME_EVENT_FLIP = VLINE_FRAME_EVENT_FLIP,
};

using D3D12XBOX_SCHEDULE_FRAME_EVENT_FLAGS = uint32_t;
constexpr uint32_t D3D12XBOX_SCHEDULE_FRAME_EVENT_FLAG_NONE = 0;
constexpr uint32_t D3D12XBOX_SCHEDULE_FRAME_EVENT_FLAG_DISABLE_SIGNAL = 1;

struct D3D12XBOX_SCHEDULE_FRAME_OBJECT_LIST {
    uint32_t Count;
    const HANDLE *pObjects;
};

constexpr uint32_t D3D12XBOX_WAIT_FRAME_EVENT_INFINITE = UINT32_MAX;

using D3D12XBOX_WAIT_FRAME_EVENT_FLAGS = uint32_t;
constexpr uint32_t D3D12XBOX_WAIT_FRAME_EVENT_FLAG_NONE = 0;
constexpr uint32_t D3D12XBOX_WAIT_FRAME_EVENT_FLAG_WAIT_ALL = 1;
constexpr uint32_t D3D12XBOX_WAIT_FRAME_EVENT_FLAG_PROCESS_TOKEN_ON_TIMEOUT = 2;

constexpr uint32_t D3D12XBOX_SIGNALED_OBJECT_INDEX_NONE = UINT32_MAX;
constexpr uint32_t D3D12XBOX_SIGNALED_OBJECT_INDEX_PRIMARY = UINT32_MAX - 1;

struct D3D12XBOX_WAIT_FRAME_OBJECT_LIST {
    uint32_t Count;
    const HANDLE *pObjects;
    // Unless null, it gets an index into pObjects, or one of the two constants above.
    uint32_t *pSignaledObjectIndex;
};

// In pixels. The right and bottom edges are outside it.
struct D3D12XBOX_VIEW_RECT {
    int32_t left, top, right, bottom;
};

struct D3D12XBOX_PRESENT_PLANE_PARAMETERS {
    D3D12XBOX_FRAME_PIPELINE_TOKEN Token;
    // Always 1.
    uint32_t ResourceCount;
    Resource *const *ppResources;
    // Null for all of the resource.
    const D3D12XBOX_VIEW_RECT *pSrcViewRects;
};

using D3D12XBOX_PRESENT_FLAGS = uint32_t;
constexpr uint32_t D3D12XBOX_PRESENT_FLAG_NONE = 0;
constexpr uint32_t D3D12XBOX_PRESENT_FLAG_IMMEDIATE = 1;

struct D3D12XBOX_PRESENT_PARAMETERS {
    float ImmediateThresholdPercent;
    D3D12XBOX_PRESENT_FLAGS Flags;
};

using D3D12XBOX_FRAME_STATISTICS_TYPE = uint32_t;
constexpr uint32_t D3D12XBOX_FRAME_STATISTICS_TYPE_INTERVAL = 1;
constexpr uint32_t D3D12XBOX_FRAME_STATISTICS_TYPE_EVENT = 2;
constexpr uint32_t D3D12XBOX_FRAME_STATISTICS_TYPE_PRESENT = 4;
constexpr uint32_t D3D12XBOX_FRAME_STATISTICS_TYPE_DISPLAY = 8;

// Times are nanoseconds on CLOCK_MONOTONIC.
struct D3D12XBOX_FRAME_STATISTICS {
    D3D12XBOX_FRAME_STATISTICS_TYPE Type;
    union {
        struct {
            uint32_t LengthInMicroseconds;
            uint32_t PeriodInIntervals;
        } Interval;
        // The frame's origin.
        struct {
            uint64_t SignalTime;
            uint32_t IntervalOffsetInMicroseconds;
        } Event;
        struct {
            // When the frame was ready, plus the time that Linux needs before a flip. So a frame is
            // on time if this is no later than its target, and a console's margins hold.
            uint64_t GPUProcessTime;
        } Present;
        struct {
            uint64_t FlipTime;
            float PercentScanned;
        } Display;
    };
};

}  // namespace names

using namespace names;

// An HRESULT, whichever header defines that.
using Result = int32_t;

// What QueryPerformanceFrequency would give for the times in the statistics.
constexpr uint64_t TicksPerSecond = 1000000000;

namespace detail {

// Refused here, the library has not seen the call.
inline const char *&OwnError() {
    static thread_local const char *message;
    return message;
}

inline Result Refuse(const char *message) {
    OwnError() = message;
    return static_cast<Result>(E_INVALIDARG);
}

inline int64_t Timeout(uint32_t milliseconds) {
    return milliseconds == UINT32_MAX ? VLINE_FOREVER : int64_t{milliseconds} * 1000000;
}

inline uint32_t Microseconds(int64_t nanoseconds) {
    return static_cast<uint32_t>((nanoseconds + 500) / 1000);
}

inline vline_event *AsEvent(HANDLE handle) {
    return static_cast<vline_event *>(handle);
}

template <class List>
bool IsList(const List &list, size_t most) {
    bool is_good = list.Count <= most && (list.pObjects || list.Count == 0);
    for (uint32_t index = 0; is_good && index < list.Count; index++) {
        is_good = list.pObjects[index] != nullptr;
    }
    return is_good;
}

}  // namespace detail

// The cause and remedy of this thread's last failure in this header.
inline const char *LastError() {
    return detail::OwnError() ? detail::OwnError() : vline_last_error();
}

// An error that the console does not have is 0x80040200 - result.
inline Result ToHRESULT(vline_result result) {
    if (result >= 0) return result == VLINE_TIMED_OUT || result == VLINE_NOT_READY ? 1 : 0;
    detail::OwnError() = nullptr;
    switch (result) {
        case VLINE_ERROR_INVALID_ARGUMENT:
            return static_cast<Result>(E_INVALIDARG);
        case VLINE_ERROR_SUSPENDED:
        case VLINE_ERROR_DISPLAY_REMOVED:
        case VLINE_ERROR_GPU_HANG:
            return static_cast<Result>(D3DERR_DEVICEREMOVED);
        default:
            return static_cast<Result>(0x80040200) - result;
    }
}

// Null if it fails.
inline HANDLE CreateEvent(bool manualReset, bool initialState) {
    vline_event *event = nullptr;
    ToHRESULT(vline_event_create(manualReset ? VLINE_RESET_MANUAL : VLINE_RESET_AUTO, &event));
    if (event && initialState) vline_event_set(event);
    return event;
}

inline bool SetEvent(HANDLE event) {
    return ToHRESULT(vline_event_set(detail::AsEvent(event))) == 0;
}

inline bool ResetEvent(HANDLE event) {
    return ToHRESULT(vline_event_reset(detail::AsEvent(event))) == 0;
}

inline uint32_t WaitForSingleObject(HANDLE event, uint32_t timeOutInMs) {
    Result result =
        ToHRESULT(vline_event_wait(detail::AsEvent(event), detail::Timeout(timeOutInMs)));
    return static_cast<uint32_t>(result == 0  ? WAIT_OBJECT_0
                                 : result > 0 ? WAIT_TIMEOUT
                                              : WAIT_FAILED);
}

inline bool CloseHandle(HANDLE event) {
    vline_event_destroy(detail::AsEvent(event));
    return event != nullptr;
}

// In place of ID3D12Device. Any thread may call it.
class Device {
public:
    explicit Device(const vline_pipeline *pipeline) : pipeline_(pipeline) {}

    // For what the console does not have, such as the automatic origin.
    const vline_pipeline *Pipeline() const { return pipeline_; }

    Result SetFrameIntervalX(const void *pOutput, uint32_t LengthInMicroseconds,
                             uint32_t PeriodInIntervals, uint32_t Flags) const {
        if (pOutput) return detail::Refuse("a device has one output; pass null");
        if (Flags) return detail::Refuse("the interval takes no flags");
        if (!LengthInMicroseconds)
            return detail::Refuse("the interval is 0; use a refresh or more");
        auto interval = VLINE_INIT(vline_interval);
        interval.length_ns = int64_t{LengthInMicroseconds} * 1000;
        interval.period = PeriodInIntervals;
        return ToHRESULT(vline_pipeline_set_interval(pipeline_, &interval, nullptr));
    }

    Result ScheduleFrameEventX(D3D12XBOX_FRAME_EVENT_TYPE Type,
                               uint32_t IntervalOffsetInMicroseconds,
                               const D3D12XBOX_SCHEDULE_FRAME_OBJECT_LIST *pAncillarySignalList,
                               uint32_t Flags) const {
        const auto list =
            pAncillarySignalList ? *pAncillarySignalList : D3D12XBOX_SCHEDULE_FRAME_OBJECT_LIST{};
        if (Type > D3D12XBOX_FRAME_EVENT_FLIP) return detail::Refuse("the type is unknown");
        if (Flags & ~D3D12XBOX_SCHEDULE_FRAME_EVENT_FLAG_DISABLE_SIGNAL) {
            return detail::Refuse("a flag is unknown");
        }
        if (!detail::IsList(list, VLINE_MAX_SIGNALS)) {
            return detail::Refuse("the list is bad; give up to 7 events, none of them null");
        }
        auto schedule = VLINE_INIT(vline_schedule);
        schedule.event = static_cast<vline_frame_event>(Type);
        schedule.placement = Flags ? VLINE_PLACEMENT_DISABLED : VLINE_PLACEMENT_OFFSET;
        schedule.offset_ns = int64_t{IntervalOffsetInMicroseconds} * 1000;
        schedule.ancillary_count = list.Count;
        for (uint32_t index = 0; index < list.Count; index++) {
            schedule.ancillary[index] = detail::AsEvent(list.pObjects[index]);
        }
        return ToHRESULT(vline_pipeline_schedule(pipeline_, &schedule, nullptr));
    }

    // The origin takes the null token and gives a new one. The others take a frame's token.
    Result WaitFrameEventX(D3D12XBOX_FRAME_EVENT_TYPE Type, uint32_t TimeOutInMs,
                           const D3D12XBOX_WAIT_FRAME_OBJECT_LIST *pAncillaryWaitList,
                           uint32_t Flags, D3D12XBOX_FRAME_PIPELINE_TOKEN *pToken) const {
        constexpr uint32_t all = D3D12XBOX_WAIT_FRAME_EVENT_FLAG_WAIT_ALL;
        constexpr uint32_t early = D3D12XBOX_WAIT_FRAME_EVENT_FLAG_PROCESS_TOKEN_ON_TIMEOUT;
        const bool is_origin = Type == D3D12XBOX_FRAME_EVENT_ORIGIN;
        const auto list =
            pAncillaryWaitList ? *pAncillaryWaitList : D3D12XBOX_WAIT_FRAME_OBJECT_LIST{};
        if (Type > D3D12XBOX_FRAME_EVENT_FLIP) return detail::Refuse("the type is unknown");
        if (Flags & ~(all | early)) return detail::Refuse("a flag is unknown");
        if (!detail::IsList(list, VLINE_MAX_WAITABLES)) {
            return detail::Refuse("the list is bad; give up to 63 events, none of them null");
        }
        if (!pToken || is_origin != (*pToken == VLINE_NULL_TOKEN)) {
            return detail::Refuse("give the origin the null token, and other events a frame's");
        }

        vline_waitable waitables[VLINE_MAX_WAITABLES];
        for (uint32_t index = 0; index < list.Count; index++) {
            waitables[index] = {detail::AsEvent(list.pObjects[index]), -1};
        }
        auto options = VLINE_INIT(vline_wait_options);
        options.token = *pToken;
        options.waitables = waitables;
        options.waitable_count = list.Count;
        options.wait_all = Flags & all;
        options.token_on_timeout = Flags & early;
        options.ignore_gpu_hang = true;
        auto wake = VLINE_INIT(vline_wake);
        auto frame = VLINE_INIT(vline_frame);
        vline_result result = WaitThroughLosses(static_cast<vline_frame_event>(Type),
                                                detail::Timeout(TimeOutInMs), options, wake, frame);
        if (is_origin) *pToken = frame.token;
        if (list.pSignaledObjectIndex) {
            *list.pSignaledObjectIndex =
                wake.cause == VLINE_WAKE_CAUSE_FRAME_EVENT ? D3D12XBOX_SIGNALED_OBJECT_INDEX_PRIMARY
                : wake.cause == VLINE_WAKE_CAUSE_WAITABLE  ? static_cast<uint32_t>(wake.index)
                                                           : D3D12XBOX_SIGNALED_OBJECT_INDEX_NONE;
        }
        return ToHRESULT(result);
    }

    // S_FALSE until the frame has ended. *pCount is the room in pRecords, and becomes the number of
    // records, which is at most one of each type. Null pRecords only counts.
    Result GetFrameStatisticsX(D3D12XBOX_FRAME_PIPELINE_TOKEN Token, uint32_t TypeSet,
                               uint32_t *pCount, D3D12XBOX_FRAME_STATISTICS *pRecords) const {
        if (!pCount) return detail::Refuse("pCount is null");
        if (TypeSet >= 2 * D3D12XBOX_FRAME_STATISTICS_TYPE_DISPLAY) {
            return detail::Refuse("a type is unknown");
        }
        auto record = VLINE_INIT(vline_record);
        auto status = VLINE_INIT(vline_status);
        vline_result result = vline_pipeline_get_record(pipeline_, Token, &record);
        if (result == VLINE_OK) result = vline_pipeline_get_status(pipeline_, &status);
        // The room stays as it was, for a caller that asks again.
        if (result != VLINE_OK) return ToHRESULT(result);

        D3D12XBOX_FRAME_STATISTICS found[4] = {};
        uint32_t count = 0;
        auto add = [&](uint32_t type, bool applies) -> D3D12XBOX_FRAME_STATISTICS * {
            if (!applies || !(TypeSet & type)) return nullptr;
            found[count].Type = type;
            return &found[count++];
        };
        if (auto added = add(D3D12XBOX_FRAME_STATISTICS_TYPE_INTERVAL, true)) {
            added->Interval = {detail::Microseconds(record.interval_ns), record.period};
        }
        if (auto added = add(D3D12XBOX_FRAME_STATISTICS_TYPE_EVENT, record.origin.signalled_ns)) {
            added->Event = {static_cast<uint64_t>(record.origin.signalled_ns),
                            detail::Microseconds(record.offset_ns)};
        }
        if (auto added = add(D3D12XBOX_FRAME_STATISTICS_TYPE_PRESENT, record.ready_ns)) {
            added->Present = {static_cast<uint64_t>(record.ready_ns + status.overhead_ns)};
        }
        if (auto added = add(D3D12XBOX_FRAME_STATISTICS_TYPE_DISPLAY, record.shown.time_ns)) {
            added->Display = {static_cast<uint64_t>(record.shown.time_ns),
                              record.shown.scanned_percent};
        }
        const bool fits = count <= *pCount;
        *pCount = count;
        if (pRecords && !fits) return detail::Refuse("there are more records than *pCount");
        for (uint32_t index = 0; pRecords && index < count; index++) pRecords[index] = found[index];
        return 0;
    }

private:
    // A console never loses its screen, so its loops have no branch for that. The wait goes on, and
    // still ends at a suspend, an ancillary event or the timeout. No early token can be had
    // meanwhile, so a wait that promises one outlasts its timeout.
    vline_result WaitThroughLosses(vline_frame_event event, int64_t timeout,
                                   const vline_wait_options &options, vline_wake &wake,
                                   vline_frame &frame) const {
        constexpr int64_t poll_period = 10000000;
        int64_t began = 0, now = 0, left = timeout;
        vline_pipeline_get_time(pipeline_, &began);
        for (;;) {
            vline_result result =
                vline_pipeline_wait(pipeline_, event, left, &options, &wake, &frame);
            if (result != VLINE_ERROR_DISPLAY_LOST) return result;
            for (size_t index = 0; !options.wait_all && index < options.waitable_count; index++) {
                if (vline_event_wait(options.waitables[index].event, 0) == VLINE_OK) {
                    wake.cause = VLINE_WAKE_CAUSE_WAITABLE;
                    wake.index = index;
                    return VLINE_OK;
                }
            }
            auto time_left = [&]() -> int64_t {
                vline_pipeline_get_time(pipeline_, &now);
                if (timeout == VLINE_FOREVER) return timeout;
                return now - began < timeout ? timeout - (now - began) : 0;
            };
            int64_t rest = options.token_on_timeout ? poll_period : time_left();
            if (rest == 0) return VLINE_TIMED_OUT;
            rest = rest < poll_period ? rest : poll_period;
            result = vline_pipeline_wait_until_available(pipeline_, rest);
            if (result < 0) return result;
            // The loss dropped every queued frame, so the flip that was awaited will never come.
            const bool needs_others = options.wait_all && options.waitable_count > 0;
            if (result == VLINE_OK && event == VLINE_FRAME_EVENT_FLIP && !needs_others) {
                wake.cause = VLINE_WAKE_CAUSE_FRAME_EVENT;
                return VLINE_OK;
            }
            left = time_left();
        }
    }

    const vline_pipeline *pipeline_;
};

// In place of ID3D12CommandQueue. As with its VkQueue, one thread at a time may present to it or
// ask a resource for its image. Any thread may suspend and resume.
class Queue {
public:
    // For buffers that the CPU draws in.
    explicit Queue(const Device &device) : pipeline_(device.Pipeline()) {}

    // For a swapchain's images. A present fences all work that was submitted to the VkQueue before.
    Queue(const Device &device, const vline_vulkan_swapchain *swapchain, vline_vk_queue queue,
          uint32_t family)
        : pipeline_(device.Pipeline()), swapchain_(swapchain), queue_{queue, family} {
        auto info = VLINE_INIT(vline_vulkan_swapchain_info);
        vline_vulkan_swapchain_get_info(swapchain, &info);
        is_adopted_ = info.path == VLINE_VULKAN_PATH_ADOPTED;
    }

    // No planes blank the screen. With a swapchain, the first plane is one of its images.
    Result PresentX(uint32_t PlaneCount, const D3D12XBOX_PRESENT_PLANE_PARAMETERS *pPlanes,
                    const D3D12XBOX_PRESENT_PARAMETERS *pParameters) const;

    Result SuspendX(uint32_t Flags) const {
        if (Flags) return detail::Refuse("a suspend takes no flags");
        return ToHRESULT(vline_pipeline_suspend(pipeline_));
    }

    Result ResumeX() const { return ToHRESULT(vline_pipeline_resume(pipeline_)); }

private:
    friend class Resource;

    const vline_pipeline *pipeline_;
    const vline_vulkan_swapchain *swapchain_ = nullptr;
    vline_vulkan_queue queue_{};
    bool is_adopted_ = false;
};

// In place of a back buffer's ID3D12Resource.
class Resource {
public:
    Resource() = default;

    explicit Resource(const vline_buffer *buffer) : buffer_(buffer) {}

    // The image of a queue's swapchain that has this index. The queue must outlive it.
    Resource(const Queue &queue, uint32_t index) : queue_(&queue), index_(index) {}

    const vline_buffer *Buffer() const { return buffer_; }

    // The image to render to. The first call after a present takes it back from the display, so
    // make it after the origin and before submitting work on the image.
    Result GetImage(vline_vulkan_image *pImage) {
        if (!pImage) return detail::Refuse("pImage is null");
        if (!queue_) return detail::Refuse("the resource is no image; make it from a queue");
        vline_result result = VLINE_OK;
        if (!image_.handle) {
            image_ = VLINE_INIT(vline_vulkan_image);
            const auto swapchain = queue_->swapchain_;
            result = queue_->is_adopted_
                         ? vline_vulkan_swapchain_acquire(swapchain, queue_->queue_, &image_)
                         : vline_vulkan_swapchain_acquire_index(swapchain, queue_->queue_, index_,
                                                                VLINE_MS(2000), &image_);
        }
        *pImage = image_;
        return ToHRESULT(result);
    }

    // Holds a buffer's next present until this signals.
    void SetFence(const vline_fence &fence) { fence_ = fence; }

private:
    friend class Queue;

    const vline_buffer *buffer_ = nullptr;
    vline_fence fence_{};
    const Queue *queue_ = nullptr;
    uint32_t index_ = 0;
    vline_vulkan_image image_{};
};

inline Result Queue::PresentX(uint32_t PlaneCount,
                              const D3D12XBOX_PRESENT_PLANE_PARAMETERS *pPlanes,
                              const D3D12XBOX_PRESENT_PARAMETERS *pParameters) const {
    const auto parameters = pParameters ? *pParameters : D3D12XBOX_PRESENT_PARAMETERS{};
    const float threshold = parameters.ImmediateThresholdPercent;
    if (parameters.Flags & ~D3D12XBOX_PRESENT_FLAG_IMMEDIATE) {
        return detail::Refuse("a flag is unknown");
    }
    if (!(threshold >= 0 && threshold <= 100)) return detail::Refuse("use a threshold of 0 to 100");
    if (PlaneCount == 0) return ToHRESULT(vline_pipeline_blank(pipeline_));
    if (!pPlanes || PlaneCount > VLINE_MAX_PLANES) return detail::Refuse("give up to 4 planes");

    const vline_token token = pPlanes[0].Token;
    vline_plane planes[VLINE_MAX_PLANES] = {};
    for (uint32_t index = 0; index < PlaneCount; index++) {
        const auto &given = pPlanes[index];
        if (given.Token != token) return detail::Refuse("give every plane the same token");
        if (given.ResourceCount != 1 || !given.ppResources || !*given.ppResources) {
            return detail::Refuse("give each plane one resource");
        }
        const Resource &resource = **given.ppResources;
        if (swapchain_ && index == 0 ? !resource.queue_ : !resource.buffer_) {
            return detail::Refuse(
                "a VkQueue's first plane is an image, and all others are buffers");
        }
        planes[index].struct_size = sizeof(vline_plane);
        planes[index].buffer = resource.buffer_;
        planes[index].fence = resource.fence_;
        if (const auto rect = given.pSrcViewRects) {
            if (rect->left < 0 || rect->top < 0 || rect->right <= rect->left ||
                rect->bottom <= rect->top) {
                return detail::Refuse("a view is empty or outside its resource");
            }
            planes[index].source = {rect->left, rect->top,
                                    static_cast<uint32_t>(rect->right - rect->left),
                                    static_cast<uint32_t>(rect->bottom - rect->top)};
        }
    }

    const vline_tearing tearing{static_cast<uint32_t>(threshold + 0.5f), parameters.Flags != 0};
    vline_result result;
    if (swapchain_) {
        Resource &target = **pPlanes[0].ppResources;
        vline_vulkan_image image;
        if (const Result failure = target.GetImage(&image)) return failure;
        target.image_ = {};
        auto options = VLINE_INIT(vline_vulkan_present_options);
        options.tearing = tearing;
        options.source = planes[0].source;
        options.overlays = planes + 1;
        options.overlay_count = PlaneCount - 1;
        result = vline_vulkan_swapchain_present(swapchain_, token, image.handle, queue_, &options);
    } else {
        auto options = VLINE_INIT(vline_present_options);
        options.tearing = tearing;
        result = vline_pipeline_present(pipeline_, token, planes, PlaneCount, &options);
    }
    // The frame is given up, and the next wait lasts until the display is back.
    if (result == VLINE_ERROR_DISPLAY_LOST) result = VLINE_DISCARDED;
    for (uint32_t index = 0; result >= 0 && index < PlaneCount; index++) {
        (*pPlanes[index].ppResources)->fence_ = {};
    }
    return ToHRESULT(result);
}

}  // namespace xbox
}  // namespace vline

using namespace vline::xbox::names;

#endif  // VLINE_XBOX_H
