// A frame loop that draws with the CPU, and starts each frame as late as is safe.

#include "example.h"

int main(int argc, char **argv) {
    vline_pipeline *pipeline = open_pipeline(argc, argv);
    vline_buffer *buffers[2];
    for (int index = 0; index < 2; index++) {
        check(vline_buffer_create(vline_pipeline_display(pipeline), 0, 0, 0, &buffers[index]));
    }

    vline_interval interval = VLINE_INIT(vline_interval);
    interval.length_ns = VLINE_INTERVAL_REFRESH;
    interval.period = 1;
    check(vline_pipeline_set_interval(pipeline, &interval, NULL));
    vline_schedule origin = VLINE_INIT(vline_schedule);
    origin.event = VLINE_FRAME_EVENT_ORIGIN;
    origin.placement = VLINE_PLACEMENT_AUTO;
    check(vline_pipeline_schedule(pipeline, &origin, NULL));

    vline_token token = VLINE_NULL_TOKEN;
    for (int index = 0; index < frame_count(argc, argv); index++) {
        vline_frame frame = next_frame(pipeline);
        token = frame.token;
        vline_plane plane = VLINE_INIT(vline_plane);
        plane.buffer = buffers[index % 2];
        draw_bar(plane.buffer, frame.target_ns);  // Read input here too.
        check(vline_pipeline_present(pipeline, token, &plane, 1, NULL));
    }

    print_summary(pipeline, token);
    vline_buffer_destroy(buffers[0]);
    vline_buffer_destroy(buffers[1]);
    vline_pipeline_destroy(pipeline);
}
