// The rules of docs/behaviour.md in the Xbox spellings, above all where those differ.

#include <functional>

#include <vline/xbox.h>

#include "expect.h"

using namespace vline::xbox;
using Token = D3D12XBOX_FRAME_PIPELINE_TOKEN;

constexpr auto ORIGIN = D3D12XBOX_FRAME_EVENT_ORIGIN;
constexpr auto FLIP = D3D12XBOX_FRAME_EVENT_FLIP;
constexpr UINT FOREVER = D3D12XBOX_WAIT_FRAME_EVENT_INFINITE;
constexpr UINT EARLY = D3D12XBOX_WAIT_FRAME_EVENT_FLAG_PROCESS_TOKEN_ON_TIMEOUT;

struct Console {
    struct rig rig = rig_create(VLINE_MODEL_IDEAL);
    Device device{rig.pipeline};
    Queue queue{device};
    Resource resource{rig.buffers[0]}, *target = &resource;
    HANDLE events[2] = {CreateEvent(false, false), CreateEvent(true, false)};
    UINT signalled = 99;
    D3D12XBOX_WAIT_FRAME_OBJECT_LIST list{2, events, &signalled};
    Token token = 0;
    std::function<void()> job;
    vline_thread *thread = nullptr;

    Console() {
        EXPECT(device.SetFrameIntervalX(nullptr, D3D12XBOX_FRAME_INTERVAL_60_HZ, 1, 0) == S_OK);
        EXPECT(device.ScheduleFrameEventX(ORIGIN, 8000, nullptr, 0) == S_OK);
    }

    ~Console() {
        if (thread) OK(vline_thread_join(thread));
        for (HANDLE event : events) EXPECT(CloseHandle(event));
        rig_destroy(rig);
    }

    HRESULT Origin(UINT timeout = FOREVER, UINT flags = 0) {
        token = D3D12XBOX_FRAME_PIPELINE_TOKEN_NULL;
        return device.WaitFrameEventX(ORIGIN, timeout, &list, flags, &token);
    }

    HRESULT Present(const D3D12XBOX_PRESENT_PARAMETERS *parameters = nullptr,
                    const D3D12XBOX_VIEW_RECT *view = nullptr) {
        D3D12XBOX_PRESENT_PLANE_PARAMETERS plane{token, 1, &target, view};
        return queue.PresentX(1, &plane, parameters);
    }

    void RunGpu(double milliseconds) {
        resource.SetFence({VLINE_FENCE_KIND_TIME, 0, now(rig) + VLINE_MS(milliseconds), nullptr});
    }

    void Lose(vline_state state = VLINE_STATE_SWITCHED_AWAY) {
        inject(rig, VLINE_FAULT_KIND_LOSE, state);
        pass(rig, 300);
    }

    // On another thread.
    void InASecond(std::function<void()> later) {
        job = later;
        auto body = [](void *user) {
            pass(static_cast<Console *>(user)->rig, 1000);
            static_cast<Console *>(user)->job();
        };
        OK(vline_simulator_spawn(rig.simulator, body, this, &thread));
    }
};

static void bad_calls_are_invalid(Console &c) {
    const auto unknown = static_cast<D3D12XBOX_FRAME_EVENT_TYPE>(3);
    HANDLE null = nullptr;
    D3D12XBOX_SCHEDULE_FRAME_OBJECT_LIST lists[] = {{8, c.events}, {1, nullptr}, {1, &null}};
    for (auto &list : lists) {
        EXPECT(c.device.ScheduleFrameEventX(FLIP, 0, &list, 0) == E_INVALIDARG);
    }
    EXPECT(strstr(LastError(), "7 events"));
    EXPECT(c.device.SetFrameIntervalX(nullptr, 16667, 8, 0) == E_INVALIDARG);
    EXPECT(strstr(LastError(), "period is 8"));
    EXPECT(c.device.SetFrameIntervalX(nullptr, 0, 1, 0) == E_INVALIDARG);
    EXPECT(c.device.ScheduleFrameEventX(unknown, 0, nullptr, 0) == E_INVALIDARG);
    EXPECT(c.device.ScheduleFrameEventX(FLIP, 1, nullptr, 0) == E_INVALIDARG);
    EXPECT(c.device.ScheduleFrameEventX(FLIP, 0, nullptr, 2) == E_INVALIDARG);
    EXPECT(c.device.ScheduleFrameEventX(ORIGIN, 0, nullptr,
                                        D3D12XBOX_SCHEDULE_FRAME_EVENT_FLAG_DISABLE_SIGNAL) ==
           E_INVALIDARG);
    EXPECT(c.Origin(0, 4) == E_INVALIDARG && c.Present() == E_INVALIDARG);
    EXPECT(c.Origin() == S_OK);
    D3D12XBOX_PRESENT_PARAMETERS too_far{101, 0};
    D3D12XBOX_VIEW_RECT empty{4, 4, 4, 8};
    EXPECT(c.Present(&too_far) == E_INVALIDARG && c.Present(nullptr, &empty) == E_INVALIDARG);
    EXPECT(c.Present() == S_OK && c.Present() == E_INVALIDARG);
}

static void w3_w4_the_list_says_what_ended_the_wait(Console &c) {
    EXPECT(c.Origin() == S_OK && c.signalled == D3D12XBOX_SIGNALED_OBJECT_INDEX_PRIMARY);
    EXPECT(c.Present() == S_OK);
    EXPECT(c.Origin(1) == S_FALSE && c.signalled == D3D12XBOX_SIGNALED_OBJECT_INDEX_NONE);
    EXPECT(SetEvent(c.events[1]) && c.Origin() == S_OK && c.signalled == 1 && !c.token);
    EXPECT(c.Origin(100, D3D12XBOX_WAIT_FRAME_EVENT_FLAG_WAIT_ALL) == S_FALSE);
    EXPECT(SetEvent(c.events[0]) &&
           c.Origin(100, D3D12XBOX_WAIT_FRAME_EVENT_FLAG_WAIT_ALL) == S_OK);
    EXPECT(c.token && c.signalled == D3D12XBOX_SIGNALED_OBJECT_INDEX_PRIMARY);
    EXPECT(WaitForSingleObject(c.events[0], 0) == WAIT_TIMEOUT);
    EXPECT(WaitForSingleObject(c.events[1], INFINITE) == WAIT_OBJECT_0);
    EXPECT(ResetEvent(c.events[1]) && WaitForSingleObject(c.events[1], 5) == WAIT_TIMEOUT);
    EXPECT(WaitForSingleObject(nullptr, 0) == WAIT_FAILED);
}

static void w7_only_the_origin_takes_the_null_token(Console &c) {
    D3D12XBOX_SCHEDULE_FRAME_OBJECT_LIST flipped{1, c.events};
    EXPECT(c.device.ScheduleFrameEventX(FLIP, 0, &flipped, 0) == S_OK);
    EXPECT(c.device.WaitFrameEventX(FLIP, 0, nullptr, 0, &c.token) == E_INVALIDARG);
    EXPECT(c.device.WaitFrameEventX(ORIGIN, 0, nullptr, 0, nullptr) == E_INVALIDARG);
    EXPECT(c.Origin() == S_OK && c.Present() == S_OK);
    Token token = c.token;
    EXPECT(c.device.WaitFrameEventX(ORIGIN, 0, nullptr, 0, &token) == E_INVALIDARG);
    EXPECT(c.device.WaitFrameEventX(FLIP, FOREVER, nullptr, 0, &token) == S_OK);
    EXPECT(token == c.token && picture(c.rig).token == token);
    EXPECT(WaitForSingleObject(c.events[0], 0) == WAIT_OBJECT_0);
}

static void w8_a_ninth_early_token_is_a_distinct_error(Console &c) {
    EXPECT(c.Origin() == S_OK);
    for (int count = 0; count < 8; count++) EXPECT(c.Origin(0, EARLY) == S_FALSE && c.token);
    EXPECT(c.Origin(0, EARLY) == ToHRESULT(VLINE_ERROR_TOO_MANY_EARLY_TOKENS));
    EXPECT(FAILED(c.Origin(0, EARLY)) && c.Origin(0, EARLY) != E_INVALIDARG);
}

static void w9_only_a_finite_wait_reports_a_hang(Console &c) {
    EXPECT(c.Origin() == S_OK);
    c.RunGpu(5000);
    EXPECT(c.Present() == S_OK && c.Origin(3000) == D3DERR_DEVICEREMOVED);
    EXPECT(c.Origin() == S_OK && c.token);
}

static void w10_a_wait_lasts_until_the_display_is_back(Console &c) {
    EXPECT(c.Origin() == S_OK);
    c.Lose();
    EXPECT(c.Present() == S_OK);
    int64_t began = now(c.rig);
    EXPECT(c.Origin(25) == S_FALSE && now(c.rig) - began == VLINE_MS(25));
    c.InASecond([&] { inject(c.rig, VLINE_FAULT_KIND_RESTORE, VLINE_STATE_AVAILABLE); });
    EXPECT(c.Origin() == S_OK && c.token && now(c.rig) - began > VLINE_MS(1000));
    EXPECT(c.Present() == S_OK);
    EXPECT(record_of(c.rig.pipeline, c.token).outcome == VLINE_OUTCOME_SHOWN);
}

// The loop never learns that a present was dropped, and goes on to its next buffer.
static void w10_buffers_can_be_cycled_blindly(Console &c) {
    for (int frame = 0; frame < 40; frame++) {
        void *pixels;
        const vline_buffer *buffer = c.rig.buffers[frame % 2];
        EXPECT(c.Origin() == S_OK);
        OK(vline_buffer_get_pixels(buffer, &pixels, nullptr));
        c.resource = Resource(buffer);
        if (frame % 5 == 3) c.Lose(frame % 2 ? VLINE_STATE_UNPLUGGED : VLINE_STATE_SWITCHED_AWAY);
        EXPECT(c.Present() == S_OK);
        if (frame % 5 == 3) inject(c.rig, VLINE_FAULT_KIND_RESTORE, VLINE_STATE_AVAILABLE);
    }
}

static void w10_an_early_token_is_still_given(Console &c) {
    c.Lose();
    c.InASecond([&] { inject(c.rig, VLINE_FAULT_KIND_RESTORE, VLINE_STATE_AVAILABLE); });
    EXPECT(SUCCEEDED(c.Origin(5, EARLY)) && c.token && c.Present() == S_OK);
}

// The flip that it waits for was dropped, and no other comes while this thread waits.
static void w10_a_flip_wait_ends_when_the_display_is_back(Console &c) {
    EXPECT(c.device.ScheduleFrameEventX(FLIP, 0, nullptr, 0) == S_OK && c.Origin() == S_OK);
    c.Lose();
    EXPECT(c.Present() == S_OK);
    EXPECT(c.device.WaitFrameEventX(FLIP, 25, &c.list, 0, &c.token) == S_FALSE);
    int64_t began = now(c.rig);
    c.InASecond([&] { inject(c.rig, VLINE_FAULT_KIND_RESTORE, VLINE_STATE_AVAILABLE); });
    EXPECT(c.device.WaitFrameEventX(FLIP, FOREVER, &c.list, 0, &c.token) == S_OK);
    EXPECT(c.signalled == D3D12XBOX_SIGNALED_OBJECT_INDEX_PRIMARY);
    EXPECT(now(c.rig) - began >= VLINE_MS(1000) && c.Origin() == S_OK && c.Present() == S_OK);
}

static void w10_an_event_ends_it_meanwhile(Console &c) {
    c.Lose();
    c.InASecond([&] { SetEvent(c.events[0]); });
    EXPECT(c.Origin() == S_OK && c.signalled == 0 && !c.token);
}

static void w10_so_does_a_suspend(Console &c) {
    c.Lose();
    c.InASecond([&] { EXPECT(c.queue.SuspendX(0) == S_OK); });
    EXPECT(c.Origin() == D3DERR_DEVICEREMOVED);
}

static void w10_and_so_does_a_removal(Console &c) {
    c.Lose(VLINE_STATE_REMOVED);
    EXPECT(c.Origin() == D3DERR_DEVICEREMOVED);
}

static void u1_a_token_is_held_across_a_suspend(Console &c) {
    EXPECT(c.Origin() == S_OK && c.queue.SuspendX(0) == S_OK);
    EXPECT(c.Present() == D3DERR_DEVICEREMOVED);
    EXPECT(c.queue.ResumeX() == S_OK && c.Present() == S_OK && c.Origin() == S_OK);
}

static void p2_p3_p6_views_tears_and_black(Console &c) {
    D3D12XBOX_VIEW_RECT view{10, 20, 330, 260};
    EXPECT(c.Origin() == S_OK && c.Present(nullptr, &view) == S_OK && c.Origin() == S_OK);
    vline_rect source = picture(c.rig).sources[0];
    EXPECT(source.x == 10 && source.y == 20 && source.width == 320 && source.height == 240);
    D3D12XBOX_PRESENT_PARAMETERS immediate{0, D3D12XBOX_PRESENT_FLAG_IMMEDIATE};
    EXPECT(c.Present(&immediate, &view) == S_OK);
    EXPECT(record_of(c.rig.pipeline, c.token).shown.is_torn);
    EXPECT(c.queue.PresentX(0, nullptr, nullptr) == S_OK && !picture(c.rig).token);
}

static void t4_the_gpu_time_includes_the_overhead(Console &c) {
    D3D12XBOX_FRAME_STATISTICS records[4];
    UINT count = 4;
    EXPECT(c.Origin() == S_OK);
    int64_t woke = now(c.rig);
    c.RunGpu(3);
    EXPECT(c.Present() == S_OK);
    EXPECT(c.device.GetFrameStatisticsX(c.token, 15, &count, records) == S_FALSE);
    pass(c.rig, 20);
    EXPECT(c.device.GetFrameStatisticsX(c.token, 15, &count, records) == S_OK && count == 4);
    for (UINT index = 0; index < 4; index++) EXPECT(records[index].Type == 1u << index);
    EXPECT(records[0].Interval.LengthInMicroseconds == D3D12XBOX_FRAME_INTERVAL_60_HZ);
    EXPECT(records[0].Interval.PeriodInIntervals == 1);
    NEAR(records[1].Event.SignalTime, woke);
    EXPECT(8000 - records[1].Event.IntervalOffsetInMicroseconds < 40);
    int64_t overhead = status(c.rig.pipeline).overhead_ns;
    EXPECT(overhead > VLINE_MS(1));
    NEAR(records[2].Present.GPUProcessTime, woke + VLINE_MS(3) + overhead);
    NEAR(records[3].Display.FlipTime, picture(c.rig).since_ns);
    count = 1;
    EXPECT(c.device.GetFrameStatisticsX(c.token, 3, &count, records) == E_INVALIDARG && count == 2);

    // A controller that leaves the measured time and a console's small margin is on time.
    UINT64 measured = (records[2].Present.GPUProcessTime - records[1].Event.SignalTime) / 1000;
    EXPECT(c.device.ScheduleFrameEventX(ORIGIN, 16667 - measured - 100, nullptr, 0) == S_OK);
    for (int frame = 0; frame < 10; frame++) {
        EXPECT(c.Origin() == S_OK);
        c.RunGpu(3);
        EXPECT(c.Present() == S_OK);
    }
    vline_record last = record_of(c.rig.pipeline, c.token);
    EXPECT(last.shown.late == VLINE_LATE_NO && last.shown.time_ns - last.woke_ns < VLINE_MS(5));
}

int main() {
    for (auto test : {
             bad_calls_are_invalid,
             w3_w4_the_list_says_what_ended_the_wait,
             w7_only_the_origin_takes_the_null_token,
             w8_a_ninth_early_token_is_a_distinct_error,
             w9_only_a_finite_wait_reports_a_hang,
             w10_a_wait_lasts_until_the_display_is_back,
             w10_buffers_can_be_cycled_blindly,
             w10_an_early_token_is_still_given,
             w10_a_flip_wait_ends_when_the_display_is_back,
             w10_an_event_ends_it_meanwhile,
             w10_so_does_a_suspend,
             w10_and_so_does_a_removal,
             u1_a_token_is_held_across_a_suspend,
             p2_p3_p6_views_tears_and_black,
             t4_the_gpu_time_includes_the_overhead,
         }) {
        Console console;
        test(console);
    }
}
