// What the examples share. Each is run as: PROGRAM [virtual|wayland|/dev/dri/cardN] [FRAMES]

#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <vline.h>

static inline vline_result check(vline_result result) {
    if (result < 0) {
        fprintf(stderr, "error: %s\n", vline_last_error());
        exit(EXIT_FAILURE);
    }
    return result;
}

// With no argument it takes the first free output.
static inline vline_pipeline *open_pipeline(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : NULL;
    vline_display *display;
    if (name && strcmp(name, "virtual") == 0) {
        check(vline_display_open_virtual(NULL, &display));
    } else if (name && strcmp(name, "wayland") == 0) {
        vline_event *closed;
        vline_window *window;
        check(vline_event_create(VLINE_RESET_MANUAL, &closed));
        check(vline_window_create("vline", 640, 360, closed, &window));
        check(vline_display_open_window(window, &display));
        vline_window_destroy(window);  // The display keeps it open.
        vline_event_destroy(closed);
    } else {
        vline_display_options options = VLINE_INIT(vline_display_options);
        options.path = name;
        check(vline_display_open(&options, &display));
    }
    vline_pipeline *pipeline;
    check(vline_pipeline_create(display, &pipeline));
    return pipeline;
}

static inline int frame_count(int argc, char **argv) {
    return argc > 2 ? atoi(argv[2]) : 300;
}

// Sleeps through a VT switch, an unplugged monitor or a hidden window.
static inline vline_frame next_frame(const vline_pipeline *pipeline) {
    vline_frame frame = VLINE_INIT(vline_frame);
    vline_result result;
    while ((result = vline_pipeline_wait_origin(pipeline, &frame)) == VLINE_ERROR_DISPLAY_LOST) {
        check(vline_pipeline_wait_until_available(pipeline, VLINE_FOREVER));
    }
    check(result);
    return frame;
}

// Where a bar that crosses the screen every two seconds is at a time.
static inline uint32_t bar_position(int64_t time_ns, uint32_t room) {
    return (uint32_t)(time_ns % VLINE_MS(2000) * room / VLINE_MS(2000));
}

// A white bar on black.
static inline void draw_bar(const vline_buffer *buffer, int64_t time_ns) {
    vline_buffer_info info = VLINE_INIT(vline_buffer_info);
    void *pixels;
    check(vline_buffer_get_info(buffer, &info));
    check(vline_buffer_get_pixels(buffer, &pixels, NULL));
    size_t width = info.width / 32, left = bar_position(time_ns, info.width - info.width / 32);
    for (size_t y = 0; y < info.height; y++) {
        char *row = (char *)pixels + y * info.pitch;
        memset(row, 0, info.pitch);
        memset(row + 4 * left, 0xff, 4 * width);
    }
}

// Lets the last frame end, and sums up those that the pipeline remembers.
static inline void print_summary(const vline_pipeline *pipeline, vline_token last) {
    vline_record record = VLINE_INIT(vline_record);
    vline_event *never;
    check(vline_event_create(VLINE_RESET_MANUAL, &never));
    while (last && check(vline_pipeline_get_record(pipeline, last, &record)) == VLINE_NOT_READY) {
        check(vline_event_wait(never, VLINE_MS(5)));
    }
    vline_event_destroy(never);

    vline_cursor *cursor;
    int shown = 0, late = 0;
    double latency_ms = 0;
    check(vline_cursor_create(&cursor));
    while (check(vline_pipeline_next_record(pipeline, cursor, &record, NULL)) == VLINE_OK) {
        if (record.outcome != VLINE_OUTCOME_SHOWN) continue;
        shown++;
        late += record.shown.late != VLINE_LATE_NO;
        latency_ms += (double)(record.shown.time_ns - record.woke_ns) / 1e6;
    }
    vline_cursor_destroy(cursor);
    printf("%d frames shown, %d late, %.2f ms from wake to screen\n", shown, late,
           shown ? latency_ms / shown : 0);
}

#endif
