// Bad counts, values and sizes are errors that name their cause, and that change nothing.

#include <math.h>
#include <pthread.h>

#include "expect.h"

static void enums_and_numbers(struct rig rig) {
    vline_event *event = (vline_event *)&rig;
    REFUSED(vline_event_create(2, &event), "reset is 2, which is no vline_reset");
    EXPECT(event == NULL);
    REFUSED(vline_pipeline_wait(rig.pipeline, -1, 0, NULL, NULL, NULL), "no vline_frame_event");
    REFUSED(vline_pipeline_wait(rig.pipeline, 0, 0, NULL, NULL, NULL), "frame is null");
    REFUSED(vline_pipeline_wait_until_available(rig.pipeline, -1), "VLINE_FOREVER");
    REFUSED(vline_pipeline_set_miss_budget(rig.pipeline, NAN), "miss budget");
    REFUSED(vline_pipeline_set_mode(rig.pipeline, (vline_mode_choice){.custom = true}), "0x0");
    vline_inputs *inputs;
    REFUSED(vline_inputs_create(16, &inputs), "kinds is 16");
    vline_buffer *buffer;
    const vline_display *display = vline_pipeline_display(rig.pipeline);
    REFUSED(vline_buffer_create(display, 8, 8, 12345, &buffer), "DRM_FORMAT");
    REFUSED(vline_buffer_create(display, UINT32_MAX, 0, 0, &buffer), "pixels each way");

    const int64_t lengths[] = {INT64_MIN, -1, 1, INT64_MAX};
    for (int index = 0; index < 4; index++) {
        vline_interval interval = {sizeof interval, lengths[index], .period = 1};
        REFUSED(vline_pipeline_set_interval(rig.pipeline, &interval, NULL), "an interval of");
    }
    vline_schedule request = {sizeof request, .placement = 3};
    REFUSED(vline_pipeline_schedule(rig.pipeline, &request, NULL), "placement is 3");
    request = (vline_schedule){sizeof request, .offset_ns = INT64_MIN};
    REFUSED(vline_pipeline_schedule(rig.pipeline, &request, NULL), "offset");
    vline_fault fault = {sizeof fault, .share = 2};
    REFUSED(vline_monitor_inject(rig.monitor, &fault), "0 to 1");
    fault = (vline_fault){sizeof fault, .kind = VLINE_FAULT_KIND_MODE_CHANGE};
    REFUSED(vline_monitor_inject(rig.monitor, &fault), "10,000 Hz");
}

static void counts(struct rig rig) {
    vline_schedule request = {sizeof request, .ancillary_count = 8};
    REFUSED(vline_pipeline_schedule(rig.pipeline, &request, NULL), "at most 7");
    request.ancillary_count = 1;
    REFUSED(vline_pipeline_schedule(rig.pipeline, &request, NULL), "null");

    vline_frame frame = VLINE_INIT(vline_frame);
    vline_waitable closed = {.fd = -1};
    vline_wait_options options = {sizeof options, .waitable_count = 1};
    REFUSED(vline_pipeline_wait(rig.pipeline, 0, 0, &options, NULL, &frame), "waitables is null");
    options.waitables = &closed;
    REFUSED(vline_pipeline_wait(rig.pipeline, 0, 0, &options, NULL, &frame), "open fd");
    options.waitable_count = SIZE_MAX;
    REFUSED(vline_pipeline_wait(rig.pipeline, 0, 0, &options, NULL, &frame), "at most 63");

    size_t count;
    const vline_display *display = vline_pipeline_display(rig.pipeline);
    REFUSED(vline_display_get_formats(display, 0, NULL, 1, &count), "formats is null");
    REFUSED(vline_display_get_formats(display, 3, NULL, 0, &count), "no plane 3");
    vline_buffer *buffer;
    vline_dma_buf image = {sizeof image, .plane_count = 5};
    REFUSED(vline_buffer_import(display, &image, &buffer), "at most 4");
}

static void a_refused_present_keeps_its_token(struct rig rig) {
    vline_token token = origin(rig.pipeline).token;
    vline_plane planes[2] = {plane_of(rig.buffers[0]), plane_of(NULL)};
    REFUSED(vline_pipeline_present(rig.pipeline, token, planes, 0, NULL), "0 planes");
    REFUSED(vline_pipeline_present(rig.pipeline, token, planes, 5, NULL), "at most 4");
    REFUSED(vline_pipeline_present(rig.pipeline, token, planes, 2, NULL), "buffer is null");
    REFUSED(vline_pipeline_present(rig.pipeline, 0, planes, 1, NULL), "token is null");
    REFUSED(vline_pipeline_present(rig.pipeline, ~token, planes, 1, NULL), "did not issue");
    vline_present_options options = {sizeof options, .tearing.threshold_percent = 256};
    REFUSED(vline_pipeline_present(rig.pipeline, token, planes, 1, &options), "256 %");
    planes[0].fence = (vline_fence){.kind = 4};
    REFUSED(vline_pipeline_present(rig.pipeline, token, planes, 1, NULL), "no vline_fence_kind");
    planes[0].fence = (vline_fence){.kind = VLINE_FENCE_KIND_SYNC_FILE, .fd = 2};
    REFUSED(vline_pipeline_present(rig.pipeline, token, planes, 1, NULL), "not a sync file");
    REFUSED(vline_pipeline_mark(rig.pipeline, token, "\xff"), "UTF-8");
    planes[0].fence.fd = -1;
    OK(vline_pipeline_present(rig.pipeline, token, planes, 1, NULL));
    EXPECT(record_of(rig.pipeline, token).outcome == VLINE_OUTCOME_SHOWN);
}

static void struct_sizes(struct rig rig) {
    // No frame is started that could not be handed over.
    vline_frame frame = {0};
    REFUSED(vline_pipeline_wait_origin(rig.pipeline, &frame), "VLINE_INIT");
    frame.struct_size = SIZE_MAX;
    REFUSED(vline_pipeline_wait_origin(rig.pipeline, &frame), "struct_size of frame");
    int64_t began = now(rig);
    EXPECT(origin(rig.pipeline).woke_ns - began < VLINE_MS(17));

    // As a later header might have them.
    struct {
        vline_interval known;
        uint64_t added;
    } interval = {{sizeof interval, .period = 1}, 1};
    struct {
        vline_fitted_interval known;
        uint64_t added;
    } fitted = {{.struct_size = sizeof fitted}, 1};
    FAILS(vline_pipeline_set_interval(rig.pipeline, &interval.known, NULL), VLINE_ERROR_UNSUPPORTED,
          "later vline");
    interval.added = 0;
    OK(vline_pipeline_set_interval(rig.pipeline, &interval.known, &fitted.known));
    EXPECT(fitted.known.struct_size == sizeof fitted && fitted.known.period == 1 && !fitted.added);
}

static void displays(struct rig rig) {
    vline_display *display;
    vline_display_options options = {sizeof options, .path = "/nonexistent/card0"};
    FAILS(vline_display_open(&options, &display), VLINE_ERROR_NO_DEVICE, options.path);
    options = (vline_display_options){sizeof options, .connector = "DP-1"};
    REFUSED(vline_display_open(&options, &display), "name the card");
    FAILS(vline_display_open_fd(2, &display), VLINE_ERROR_NO_DEVICE, "cannot drive a display");
    FAILS(vline_display_open_fd(999999, &display), VLINE_ERROR_SYSTEM, "duplicate");
    vline_log *log;
    FAILS(vline_log_create(rig.pipeline, "/nonexistent/log", &log), VLINE_ERROR_SYSTEM, "create");

    vline_profile profile = VLINE_INIT(vline_profile);
    REFUSED(vline_display_open_virtual(&profile, &display), "10,000 Hz");
    OK(vline_profile_get(VLINE_MODEL_AMDGPU, 0, 0, 0, &profile));
    profile.refresh_error = NAN;
    REFUSED(vline_display_open_virtual(&profile, &display), "refresh_error");

    // The display is taken, and so not leaked.
    OK(vline_display_open_virtual(NULL, &display));
    REFUSED(vline_pipeline_create(display, NULL), "pipeline is null");
}

static void *fail_on_another_thread(void *unused) {
    EXPECT(!strcmp(vline_last_error(), ""));
    REFUSED(vline_event_set(NULL), "event is null");
    return unused;
}

static void each_thread_has_its_own_message(void) {
    pthread_t thread;
    REFUSED(vline_pipeline_blank(NULL), "pipeline is null");
    EXPECT(!pthread_create(&thread, NULL, fail_on_another_thread, NULL));
    EXPECT(!pthread_join(thread, NULL) && !strcmp(vline_last_error(), "pipeline is null"));
}

int main(void) {
    struct rig rig = rig_create(VLINE_MODEL_IDEAL);
    start(rig.pipeline, 8);
    enums_and_numbers(rig);
    counts(rig);
    a_refused_present_keeps_its_token(rig);
    struct_sizes(rig);
    displays(rig);
    each_thread_has_its_own_message();
    rig_destroy(rig);
}
