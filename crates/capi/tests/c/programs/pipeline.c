// Each part of the pipeline through C, on the simulator. The argument is a file for the log.

#include <poll.h>
#include <unistd.h>

#include "expect.h"

static vline_token show(struct rig rig, vline_fence fence, const vline_present_options *options) {
    vline_token token = origin(rig.pipeline).token;
    vline_plane plane = plane_of(rig.buffers[token % 2]);
    plane.fence = fence;
    OK(vline_pipeline_present(rig.pipeline, token, &plane, 1, options));
    return token;
}

static const vline_fence DONE;

static void displays_and_intervals(struct rig rig) {
    const vline_display *display = vline_pipeline_display(rig.pipeline);
    vline_display_info info = VLINE_INIT(vline_display_info);
    OK(vline_display_get_info(display, &info));
    EXPECT(!strcmp(info.name, "simulator") && !strcmp(info.driver, "ideal"));
    EXPECT(info.width == 640 && info.timing.visible_lines == 480 && info.plane_count == 3);
    EXPECT(info.can_tear && info.longest_refresh_ns == VLINE_HZ(40));
    vline_plane_format format;
    size_t count;
    OK(vline_display_get_formats(display, 0, &format, 1, &count));
    EXPECT(count > 1 && !memcmp(&format.format, "XR24", 4) && format.modifier == 0);

    int64_t lengths[2];
    OK(vline_pipeline_get_even_intervals(rig.pipeline, lengths, 2, &count));
    NEAR(lengths[1], VLINE_HZ(30));
    vline_fitted_interval fitted = VLINE_INIT(vline_fitted_interval);
    EXPECT(vline_pipeline_get_interval(rig.pipeline, &fitted) == VLINE_NOT_READY);
    vline_interval interval = {sizeof interval, VLINE_HZ(29.9), .period = 2};
    OK(vline_pipeline_set_interval(rig.pipeline, &interval, &fitted));
    EXPECT(fitted.refreshes == 2 && fitted.is_even && fitted.period == 2);
    interval.is_exact = true;
    OK(vline_pipeline_set_interval(rig.pipeline, &interval, &fitted));
    EXPECT(fitted.length_ns == interval.length_ns && !fitted.is_even);

    OK(vline_pipeline_set_mode(rig.pipeline, (vline_mode_choice){800, 600, 120, true}));
    OK(vline_pipeline_set_variable_refresh(rig.pipeline, true));
    vline_status state = status(rig.pipeline);
    EXPECT(state.width == 800 && state.has_variable_refresh && state.is_simulated);
    NEAR(state.refresh_ns, VLINE_HZ(120));
}

static void a_frame_and_its_record(struct rig rig) {
    start(rig.pipeline, 8);
    schedule(rig.pipeline, VLINE_FRAME_EVENT_LATCH, 11);
    vline_frame frame = origin(rig.pipeline);
    NEAR(frame.target_ns - frame.woke_ns, VLINE_HZ(60) - VLINE_MS(8));
    EXPECT(frame.origin.line == 240 || frame.origin.line == 239);
    OK(vline_pipeline_mark(rig.pipeline, frame.token, "größe"));
    OK(vline_pipeline_add_input(rig.pipeline, frame.token, frame.woke_ns - 5));
    OK(vline_pipeline_wait_latch(rig.pipeline, frame.token));

    vline_plane planes[2] = {plane_of(rig.buffers[0]), plane_of(rig.buffers[1])};
    planes[1].source = (vline_rect){1, 2, 30, 40};
    planes[1].destination = (vline_rect){5, 6, 60, 80};
    planes[1].fence.kind = VLINE_FENCE_KIND_TIME;
    OK(vline_simulator_run_gpu(rig.simulator, VLINE_MS(2), &planes[1].fence.time_ns));
    OK(vline_pipeline_test(rig.pipeline, planes, 2));
    OK(vline_pipeline_present(rig.pipeline, frame.token, planes, 2, NULL));

    vline_record record = record_of(rig.pipeline, frame.token);
    EXPECT(record.outcome == VLINE_OUTCOME_SHOWN && record.shown.late == VLINE_LATE_NO);
    EXPECT(record.serial == 1 && record.period == 1 && record.woke_ns == frame.woke_ns);
    EXPECT(record.ready_ns == record.latched_ns + VLINE_MS(2));
    NEAR(record.shown.time_ns, frame.target_ns);
    EXPECT(record.marker_count == 1 && !strcmp(record.markers[0].text, "größe"));
    EXPECT(record.input.count == 1 && record.input.mean_ns == frame.woke_ns - 5);
    EXPECT(record.wait_count == 1 && record.waits[0].event == VLINE_FRAME_EVENT_LATCH);
    vline_picture truth = picture(rig);
    EXPECT(truth.token == frame.token && truth.plane_count == 2);
    EXPECT(!memcmp(&truth.sources[1], &planes[1].source, sizeof(vline_rect)));
    EXPECT(!memcmp(&truth.destinations[1], &planes[1].destination, sizeof(vline_rect)));

    void *pixels;
    FAILS(vline_buffer_get_pixels(rig.buffers[0], &pixels, NULL), VLINE_ERROR_BUSY, "on screen");
    EXPECT(vline_pipeline_wait_until_free(rig.pipeline, rig.buffers[0], 0) == VLINE_TIMED_OUT);
    OK(vline_pipeline_blank(rig.pipeline));
    OK(vline_buffer_get_pixels(rig.buffers[0], &pixels, NULL));

    frame = origin(rig.pipeline);
    OK(vline_pipeline_abandon(rig.pipeline, frame.token));
    EXPECT(record_of(rig.pipeline, frame.token).outcome == VLINE_OUTCOME_ABANDONED);
}

static void late_frames_tear(struct rig rig) {
    start(rig.pipeline, 8);
    vline_fence late = {.kind = VLINE_FENCE_KIND_TIME, .time_ns = now(rig) + VLINE_MS(45)};
    vline_present_options options = {sizeof options, .tearing.threshold_percent = 100};
    vline_record record = record_of(rig.pipeline, show(rig, late, &options));
    EXPECT(record.shown.is_torn && record.shown.scanned_percent > 0 && picture(rig).is_torn);
    EXPECT(record.shown.late == VLINE_LATE_GPU);
}

static void a_job_ends_before_or_after_its_present(struct rig rig) {
    vline_fence_signal *signal;
    OK(vline_fence_signal_create(&signal));
    vline_fence fence = {.kind = VLINE_FENCE_KIND_SIGNAL, .signal = signal};
    start(rig.pipeline, 0);
    for (int round = 0; round < 2; round++) {
        OK(vline_fence_signal_begin(signal));
        vline_token token = show(rig, fence, NULL);
        pass(rig, 3);
        OK(vline_fence_signal_end(signal, true));
        vline_record record = record_of(rig.pipeline, token);
        EXPECT(record.ready_ns == record.presented_ns + VLINE_MS(3));

        OK(vline_fence_signal_begin(signal));
        OK(vline_fence_signal_end(signal, true));
        record = record_of(rig.pipeline, show(rig, fence, NULL));
        EXPECT(record.ready_ns == record.presented_ns);
    }
    OK(vline_fence_signal_begin(signal));
    OK(vline_fence_signal_end(signal, false));
    show(rig, fence, NULL);
    vline_frame frame = VLINE_INIT(vline_frame);
    FAILS(vline_pipeline_wait_origin(rig.pipeline, &frame), VLINE_ERROR_GPU_HANG, "hung");
    vline_fence_signal_destroy(signal);
}

static bool is_readable(int fd) {
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) == 1;
}

static void waits(struct rig rig) {
    vline_event *idle, *flipped;
    int origin_fd, flipped_fd;
    int64_t due;
    OK(vline_event_create(VLINE_RESET_MANUAL, &idle));
    OK(vline_event_create(VLINE_RESET_AUTO, &flipped));
    OK(vline_event_get_fd(flipped, &flipped_fd));
    EXPECT(vline_pipeline_get_next_origin(rig.pipeline, &due) == VLINE_NOT_READY);
    start(rig.pipeline, 8);
    vline_schedule flip = {sizeof flip, VLINE_FRAME_EVENT_FLIP, .ancillary = {flipped},
                           .ancillary_count = 1};
    OK(vline_pipeline_schedule(rig.pipeline, &flip, NULL));
    vline_token token = show(rig, DONE, NULL);

    vline_waitable waitables[] = {{.event = idle}, {.event = flipped}};
    vline_wait_options options = {sizeof options, .waitables = waitables, .waitable_count = 2};
    vline_wake wake = VLINE_INIT(vline_wake);
    vline_frame frame = VLINE_INIT(vline_frame);
    OK(vline_pipeline_wait(rig.pipeline, VLINE_FRAME_EVENT_ORIGIN, VLINE_FOREVER, &options, &wake,
                           &frame));
    EXPECT(wake.cause == VLINE_WAKE_CAUSE_WAITABLE && wake.index == 1 && !frame.token);
    EXPECT(!is_readable(flipped_fd));
    OK(vline_pipeline_wait(rig.pipeline, VLINE_FRAME_EVENT_FLIP, 0, NULL, &wake, NULL));
    EXPECT(wake.token == token && wake.count == 1 && wake.time_ns == picture(rig).since_ns);

    OK(vline_pipeline_get_fd(rig.pipeline, VLINE_FRAME_EVENT_ORIGIN, &origin_fd));
    OK(vline_pipeline_get_next_origin(rig.pipeline, &due));
    EXPECT(!is_readable(origin_fd));
    OK(vline_simulator_sleep(rig.simulator, due - now(rig)));
    EXPECT(is_readable(origin_fd));
    OK(vline_event_set(flipped));
    EXPECT(is_readable(flipped_fd));
    OK(vline_event_reset(flipped));
    EXPECT(vline_event_wait(flipped, 0) == VLINE_TIMED_OUT);
    vline_event_destroy(idle);
    vline_event_destroy(flipped);
}

static void suspends_and_losses(struct rig rig) {
    start(rig.pipeline, 8);
    vline_frame frame = origin(rig.pipeline);
    OK(vline_pipeline_suspend(rig.pipeline));
    FAILS(vline_pipeline_wait_origin(rig.pipeline, &frame), VLINE_ERROR_SUSPENDED, "resume");
    OK(vline_pipeline_resume(rig.pipeline));
    vline_plane plane = plane_of(rig.buffers[0]);
    EXPECT(vline_pipeline_present(rig.pipeline, frame.token, &plane, 1, NULL) == VLINE_DISCARDED);

    inject(rig, VLINE_FAULT_KIND_LOSE, VLINE_STATE_UNPLUGGED);
    pass(rig, 300);
    FAILS(vline_pipeline_wait_origin(rig.pipeline, &frame), VLINE_ERROR_DISPLAY_LOST, "unplugged");
    EXPECT(status(rig.pipeline).state == VLINE_STATE_UNPLUGGED);
    EXPECT(status(rig.pipeline).interruptions == 2);
    EXPECT(vline_pipeline_wait_until_available(rig.pipeline, VLINE_MS(9)) == VLINE_TIMED_OUT);
    inject(rig, VLINE_FAULT_KIND_RESTORE, 0);
    OK(vline_pipeline_wait_until_available(rig.pipeline, VLINE_FOREVER));
    EXPECT(record_of(rig.pipeline, show(rig, DONE, NULL)).outcome == VLINE_OUTCOME_SHOWN);
}

static const char *log_path;

static int rows_in_log(void) {
    FILE *file = fopen(log_path, "r");
    int lines = 0;
    for (int byte; (byte = getc(file)) != EOF;) lines += byte == '\n';
    EXPECT(fclose(file) == 0);
    return lines - 1;
}

static void a_log_has_what_is_remembered_and_what_is_queued(struct rig rig) {
    vline_log *log;
    start(rig.pipeline, 0);
    for (int frame = 0; frame < 599; frame++) show(rig, DONE, NULL);
    record_of(rig.pipeline, show(rig, DONE, NULL));
    OK(vline_log_create(rig.pipeline, log_path, &log));
    for (int frame = 0; frame < 10; frame++) show(rig, DONE, NULL);
    OK(vline_log_destroy(log));
    EXPECT(rows_in_log() == 512 + 10);
}

static void the_automatic_origin_and_the_log(struct rig rig) {
    vline_log *log;
    OK(vline_log_create(rig.pipeline, log_path, &log));
    vline_interval interval = {sizeof interval, .period = 1};
    vline_schedule automatic = {sizeof automatic, .placement = VLINE_PLACEMENT_AUTO};
    OK(vline_pipeline_set_interval(rig.pipeline, &interval, NULL));
    OK(vline_pipeline_set_miss_budget(rig.pipeline, 1));
    OK(vline_pipeline_schedule(rig.pipeline, &automatic, NULL));
    vline_token token = 0;
    for (int frame = 0; frame < 600; frame++) {
        token = show(rig, DONE, NULL);
        OK(vline_log_update(log));
    }
    vline_record record = record_of(rig.pipeline, token);
    EXPECT(record.shown.time_ns - record.woke_ns < VLINE_MS(3));
    OK(vline_log_destroy(log));
    EXPECT(rows_in_log() == 600);

    vline_cursor *cursor;
    uint64_t skipped;
    OK(vline_cursor_create(&cursor));
    OK(vline_pipeline_next_record(rig.pipeline, cursor, &record, &skipped));
    EXPECT(skipped == 600 - 512 && record.serial == skipped + 1);
    vline_cursor_destroy(cursor);
}

static bool present_unless(void *refusal) {
    return !refusal;
}

static void presenting_by_own_means(void) {
    struct rig rig = rig_create(VLINE_MODEL_COMPOSITOR);
    start(rig.pipeline, 0);
    vline_token token = origin(rig.pipeline).token;
    OK(vline_pipeline_present_by(rig.pipeline, token, NULL, NULL, present_unless, NULL));
    EXPECT(record_of(rig.pipeline, token).outcome == VLINE_OUTCOME_SHOWN);
    token = origin(rig.pipeline).token;
    FAILS(vline_pipeline_present_by(rig.pipeline, token, &DONE, NULL, present_unless, &rig),
          VLINE_ERROR_SYSTEM, "own present");
    EXPECT(record_of(rig.pipeline, token).outcome == VLINE_OUTCOME_REJECTED);
    rig_destroy(rig);
}

static void count_message(vline_level level, const char *text, void *count) {
    EXPECT(level <= VLINE_LEVEL_WARNING && strlen(text) > 10);
    ++*(int *)count;
}

static void a_forgotten_schedule_is_warned_of(struct rig rig) {
    static int messages;
    OK(vline_set_message_handler(VLINE_LEVEL_WARNING, count_message, &messages));
    start(rig.pipeline, 8);
    vline_interval slower = {sizeof slower, VLINE_HZ(30), .period = 2};
    OK(vline_pipeline_set_interval(rig.pipeline, &slower, NULL));
    for (int frame = 0; frame < 200; frame++) show(rig, DONE, NULL);
    EXPECT(messages == 1);
}

// The simulator takes no fds.
static void an_fd_ends_a_wait(void) {
    vline_display *display;
    vline_pipeline *pipeline;
    int ends[2];
    OK(vline_display_open_virtual(NULL, &display));
    OK(vline_pipeline_create(display, &pipeline));
    start(pipeline, 0);
    schedule(pipeline, VLINE_FRAME_EVENT_FLIP, 0);
    EXPECT(pipe(ends) == 0 && write(ends[1], "", 1) == 1);
    vline_waitable readable = {.fd = ends[0]};
    vline_wait_options options = {sizeof options, .waitables = &readable, .waitable_count = 1};
    vline_wake wake = VLINE_INIT(vline_wake);
    OK(vline_pipeline_wait(pipeline, VLINE_FRAME_EVENT_FLIP, VLINE_FOREVER, &options, &wake, NULL));
    EXPECT(wake.cause == VLINE_WAKE_CAUSE_WAITABLE);

    vline_log *log;
    OK(vline_log_create_fd(pipeline, ends[1], &log));
    vline_pipeline_destroy(pipeline);
    OK(vline_log_destroy(log));
    char text[7];
    EXPECT(read(ends[0], text, 7) == 7 && !memcmp(text + 1, "token,", 6) && close(ends[1]) == 0);
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    log_path = argv[1];
    void (*tests[])(struct rig) = {
        displays_and_intervals,
        a_frame_and_its_record,
        late_frames_tear,
        a_job_ends_before_or_after_its_present,
        waits,
        suspends_and_losses,
        a_log_has_what_is_remembered_and_what_is_queued,
        the_automatic_origin_and_the_log,
    };
    for (size_t index = 0; index < sizeof tests / sizeof *tests; index++) {
        struct rig rig = rig_create(VLINE_MODEL_IDEAL);
        tests[index](rig);
        rig_destroy(rig);
    }
    presenting_by_own_means();
    an_fd_ends_a_wait();

    // Last, since the handler stays.
    struct rig rig = rig_create(VLINE_MODEL_IDEAL);
    a_forgotten_schedule_is_warned_of(rig);
    rig_destroy(rig);
}
