// A frame loop for wake_in_c.rs. The argument is the rate. For each count of frames on standard
// input it prints a line: the CPU time that they took, and how late each wait returned.

#include <time.h>

#include "example.h"

static int64_t time_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

int main(int argc, char **argv) {
    vline_profile profile = VLINE_INIT(vline_profile);
    vline_display *display;
    vline_buffer *buffer;
    vline_pipeline *pipeline;
    check(vline_profile_get(VLINE_MODEL_IDEAL, 0, 0, atof(argv[argc - 1]), &profile));
    check(vline_display_open_virtual(&profile, &display));
    check(vline_buffer_create(display, 0, 0, 0, &buffer));
    check(vline_pipeline_create(display, &pipeline));
    vline_interval interval = {sizeof interval, .period = 1};
    vline_schedule origin = {sizeof origin, .offset_ns = profile.timing.refresh_ns / 4};
    check(vline_pipeline_set_interval(pipeline, &interval, NULL));
    check(vline_pipeline_schedule(pipeline, &origin, NULL));
    check(vline_pipeline_suspend(pipeline));
    setlinebuf(stdout);

    vline_plane plane = {sizeof plane, .buffer = buffer};
    vline_frame frame = VLINE_INIT(vline_frame);
    for (int count; scanf("%d", &count) == 1;) {
        int64_t lateness[count + 1], cpu = time_on(CLOCK_PROCESS_CPUTIME_ID);
        check(vline_pipeline_resume(pipeline));
        for (int index = 0; index < count; index++) {
            check(vline_pipeline_wait_origin(pipeline, &frame));
            lateness[index] = time_on(CLOCK_MONOTONIC) - frame.origin.due_ns;
            check(vline_pipeline_present(pipeline, frame.token, &plane, 1, NULL));
        }
        check(vline_pipeline_suspend(pipeline));
        printf("%lld", (long long)(time_on(CLOCK_PROCESS_CPUTIME_ID) - cpu));
        for (int index = 0; index < count; index++) printf(" %lld", (long long)lateness[index]);
        puts("");
    }
    vline_buffer_destroy(buffer);
    vline_pipeline_destroy(pipeline);
}
