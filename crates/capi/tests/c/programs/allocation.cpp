// The frame loop allocates nothing, on any thread, in C or in the Xbox spellings.

#include <atomic>

#include <vline/xbox.h>

#include "expect.h"

using namespace vline::xbox;

// AddressSanitizer's, whose header GCC does not install.
extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                                         void (*)(const volatile void *));

static std::atomic<int> allocations;
// A set of inputs has a thread for hotplug, which starts in its own time. So only the simulator's
// loop has a set, and there the other threads are left out: all of the pipeline runs on this one.
static std::atomic<bool> counts_every_thread;
static thread_local bool is_main_thread;

static void count_allocation(const volatile void *, size_t) {
    allocations += is_main_thread || counts_every_thread;
}

struct Loop {
    const vline_pipeline *pipeline;
    vline_buffer *buffer = nullptr;
    vline_fence_signal *signal = nullptr;
    vline_inputs *inputs = nullptr;
    vline_cursor *cursor = nullptr;
    HANDLE idle = CreateEvent(false, false), signalled = CreateEvent(false, false);

    explicit Loop(const vline_pipeline *pipeline) : pipeline(pipeline) {
        OK(vline_buffer_create(vline_pipeline_display(pipeline), 0, 0, 0, &buffer));
        OK(vline_fence_signal_create(&signal));
        if (!counts_every_thread) OK(vline_inputs_create(0, &inputs));
        OK(vline_cursor_create(&cursor));
    }

    ~Loop() {
        vline_buffer_destroy(buffer);
        vline_fence_signal_destroy(signal);
        vline_inputs_destroy(inputs);
        vline_cursor_destroy(cursor);
        CloseHandle(idle);
        CloseHandle(signalled);
    }

    void FrameInC() {
        start(pipeline, 2);
        schedule(pipeline, VLINE_FRAME_EVENT_LATCH, 4);
        vline_token token = origin(pipeline).token;
        const vline_input_sample *samples;
        size_t count;
        if (inputs) OK(vline_inputs_drain(inputs, pipeline, token, &samples, &count));
        OK(vline_pipeline_mark(pipeline, token, "update"));
        OK(vline_pipeline_add_input(pipeline, token, 1));
        OK(vline_pipeline_wait_latch(pipeline, token));
        vline_plane plane = plane_of(buffer);
        plane.fence = {VLINE_FENCE_KIND_SIGNAL, 0, 0, signal};
        OK(vline_fence_signal_begin(signal));
        OK(vline_pipeline_present(pipeline, token, &plane, 1, nullptr));
        OK(vline_fence_signal_end(signal, true));
        EXPECT(vline_event_wait(static_cast<vline_event *>(idle), 0) == VLINE_TIMED_OUT);
        auto record = VLINE_INIT(vline_record);
        while (vline_pipeline_next_record(pipeline, cursor, &record, nullptr) == VLINE_OK) continue;
        status(pipeline);
    }

    void FrameInXboxSpellings() {
        Device device(pipeline);
        Resource resource(buffer), *target = &resource;
        D3D12XBOX_SCHEDULE_FRAME_OBJECT_LIST signals{1, &signalled};
        D3D12XBOX_WAIT_FRAME_OBJECT_LIST waitables{1, &idle, nullptr};
        D3D12XBOX_PRESENT_PLANE_PARAMETERS plane{0, 1, &target, nullptr};
        D3D12XBOX_FRAME_STATISTICS records[4];
        UINT count = 4;
        EXPECT(device.SetFrameIntervalX(nullptr, 16667, 2, 0) == S_OK);
        EXPECT(device.ScheduleFrameEventX(D3D12XBOX_FRAME_EVENT_ORIGIN, 0, &signals, 0) == S_OK);
        EXPECT(device.WaitFrameEventX(D3D12XBOX_FRAME_EVENT_ORIGIN, INFINITE, &waitables, 0,
                                      &plane.Token) == S_OK);
        EXPECT(Queue(device).PresentX(1, &plane, nullptr) == S_OK);
        EXPECT(SUCCEEDED(device.GetFrameStatisticsX(plane.Token - 1, 15, &count, records)));
    }
};

// The first frames let the threads set themselves up.
static int count_over(const vline_pipeline *pipeline, int frames) {
    int before = allocations;
    Loop loop(pipeline);
    EXPECT(allocations > before);
    for (int frame = -4; frame < frames; frame += 2) {
        if (frame == 0) before = allocations;
        loop.FrameInC();
        loop.FrameInXboxSpellings();
    }
    return allocations - before;
}

int main() {
    is_main_thread = true;
    __sanitizer_install_malloc_and_free_hooks(count_allocation, [](const volatile void *) {});
    struct rig rig = rig_create(VLINE_MODEL_AMDGPU);
    EXPECT(count_over(rig.pipeline, 1200) == 0);
    rig_destroy(rig);

    counts_every_thread = true;
    vline_display *display;
    vline_pipeline *pipeline;
    OK(vline_display_open_virtual(nullptr, &display));
    OK(vline_pipeline_create(display, &pipeline));
    EXPECT(count_over(pipeline, 20) == 0);
    vline_pipeline_destroy(pipeline);
}
