// Assertions, and a simulated display to make them on.

#ifndef EXPECT_H
#define EXPECT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <vline.h>

static inline void expect(bool holds, const char *text, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, text, vline_last_error());
    _Exit(EXIT_FAILURE);
}

#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
#define OK(call) EXPECT((call) == VLINE_OK)
#define FAILS(call, code, words) EXPECT((call) == (code) && strstr(vline_last_error(), words))
#define REFUSED(call, words) FAILS(call, VLINE_ERROR_INVALID_ARGUMENT, words)
#define NEAR(time, other) EXPECT(llabs((int64_t)(time) - (int64_t)(other)) < 20000)

struct rig {
    vline_simulator *simulator;
    vline_monitor *monitor;
    vline_pipeline *pipeline;
    vline_buffer *buffers[2];
};

// 640 by 480 at 60 Hz, with variable refresh down to 40 Hz.
static inline struct rig rig_create(vline_model model) {
    struct rig rig;
    vline_display *display;
    vline_profile profile = VLINE_INIT(vline_profile);
    OK(vline_profile_get(model, 640, 480, 0, &profile));
    profile.longest_refresh_ns = VLINE_HZ(40);
    OK(vline_simulator_create(&rig.simulator));
    OK(vline_simulator_open_display(rig.simulator, &profile, &display, &rig.monitor));
    OK(vline_buffer_create(display, 0, 0, 0, &rig.buffers[0]));
    OK(vline_buffer_create(display, 0, 0, 0, &rig.buffers[1]));
    OK(vline_pipeline_create(display, &rig.pipeline));
    return rig;
}

// In the order of making, which the header allows.
static inline void rig_destroy(struct rig rig) {
    vline_simulator_destroy(rig.simulator);
    vline_monitor_destroy(rig.monitor);
    vline_buffer_destroy(rig.buffers[0]);
    vline_buffer_destroy(rig.buffers[1]);
    vline_pipeline_destroy(rig.pipeline);
}

static inline void pass(struct rig rig, double milliseconds) {
    OK(vline_simulator_sleep(rig.simulator, VLINE_MS(milliseconds)));
}

static inline int64_t now(struct rig rig) {
    int64_t time;
    OK(vline_pipeline_get_time(rig.pipeline, &time));
    return time;
}

static inline void inject(struct rig rig, vline_fault_kind kind, vline_state state) {
    vline_fault fault = VLINE_INIT(vline_fault);
    fault.kind = kind;
    fault.state = state;
    OK(vline_monitor_inject(rig.monitor, &fault));
}

static inline vline_picture picture(struct rig rig) {
    vline_picture truth = VLINE_INIT(vline_picture);
    OK(vline_monitor_get_picture(rig.monitor, &truth));
    return truth;
}

static inline vline_status status(const vline_pipeline *pipeline) {
    vline_status status = VLINE_INIT(vline_status);
    OK(vline_pipeline_get_status(pipeline, &status));
    return status;
}

static inline void schedule(const vline_pipeline *pipeline, vline_frame_event event, double ms) {
    vline_schedule request = VLINE_INIT(vline_schedule);
    request.event = event;
    request.offset_ns = VLINE_MS(ms);
    OK(vline_pipeline_schedule(pipeline, &request, NULL));
}

// A frame for each refresh, one at a time.
static inline void start(const vline_pipeline *pipeline, double offset_ms) {
    vline_interval interval = VLINE_INIT(vline_interval);
    interval.period = 1;
    OK(vline_pipeline_set_interval(pipeline, &interval, NULL));
    schedule(pipeline, VLINE_FRAME_EVENT_ORIGIN, offset_ms);
}

static inline vline_frame origin(const vline_pipeline *pipeline) {
    vline_frame frame = VLINE_INIT(vline_frame);
    OK(vline_pipeline_wait_origin(pipeline, &frame));
    return frame;
}

static inline vline_plane plane_of(const vline_buffer *buffer) {
    vline_plane plane = VLINE_INIT(vline_plane);
    plane.buffer = buffer;
    return plane;
}

// Once the frame has ended.
static inline vline_record record_of(const vline_pipeline *pipeline, vline_token token) {
    vline_record record = VLINE_INIT(vline_record);
    vline_event *never;
    vline_result result;
    OK(vline_event_create(VLINE_RESET_MANUAL, &never));
    while ((result = vline_pipeline_get_record(pipeline, token, &record)) == VLINE_NOT_READY) {
        EXPECT(vline_event_wait(never, VLINE_MS(1)) == VLINE_TIMED_OUT);
    }
    OK(result);
    vline_event_destroy(never);
    return record;
}

#endif
