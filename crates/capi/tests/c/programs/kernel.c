// Cards, dma-bufs, sync files, properties, input and seats, in the guest. The argument is vkms.

#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <linux/uinput.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "expect.h"

// The kernel's sw_sync, which has no public header.
struct sw_sync_fence {
    uint32_t value;
    char name[32];
    int32_t fd;
};
#define SW_SYNC_CREATE_FENCE _IOWR('W', 0, struct sw_sync_fence)
#define SW_SYNC_ADVANCE _IOW('W', 1, uint32_t)

static const char *card;
static char connector[32];

static void find_vkms(const vline_output_info *output, void *found) {
    EXPECT(!output->error);
    if (strcmp(output->path, card) || output->connection != VLINE_CONNECTION_CONNECTED) return;
    EXPECT(!strcmp(output->driver, "vkms") && output->mode_count > 1);
    snprintf(connector, sizeof connector, "%s", output->connector);
    for (size_t index = 0; index < output->mode_count; index++) {
        if (output->modes[index].width == 640) *(vline_mode *)found = output->modes[index];
    }
}

static vline_buffer *import(const vline_display *display, uint32_t width, uint32_t height) {
    struct udmabuf_create request = {.memfd = memfd_create("frame", MFD_ALLOW_SEALING),
                                     .size = width * height * 4};
    EXPECT(!ftruncate(request.memfd, request.size));
    EXPECT(!fcntl(request.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
    int fd = ioctl(open("/dev/udmabuf", O_RDWR), UDMABUF_CREATE, &request);
    vline_dma_buf image = {sizeof image, width, height, .planes = {{fd, 0, width * 4}},
                           .plane_count = 1};
    memcpy(&image.format, "XR24", 4);
    vline_buffer *buffer;
    OK(vline_buffer_import(display, &image, &buffer));
    EXPECT(close(fd) == 0);
    return buffer;
}

static void a_dma_buf_is_held_for_its_fence(const vline_pipeline *pipeline, vline_mode mode) {
    vline_buffer *buffer = import(vline_pipeline_display(pipeline), mode.width, mode.height);
    vline_plane plane = plane_of(buffer);
    vline_property rotation = {sizeof rotation, VLINE_OBJECT_PLANE, .name = "rotation",
                               .text = "rotate-180"};
    OK(vline_pipeline_set_property(pipeline, &rotation, &plane, 1));
    rotation.text = "sideways";
    REFUSED(vline_pipeline_set_property(pipeline, &rotation, &plane, 1), "rotation");
    static uint16_t table[256][4];
    vline_property gamma = {sizeof gamma, VLINE_OBJECT_CRTC, .name = "GAMMA_LUT", .blob = table,
                            .blob_size = sizeof table};
    OK(vline_pipeline_set_property(pipeline, &gamma, &plane, 1));

    int timeline = open("/sys/kernel/debug/sync/sw_sync", O_RDWR);
    struct sw_sync_fence fence = {.value = 1};
    EXPECT(!ioctl(timeline, SW_SYNC_CREATE_FENCE, &fence));
    plane.fence = (vline_fence){.kind = VLINE_FENCE_KIND_SYNC_FILE, .fd = fence.fd};
    vline_token token = origin(pipeline).token;
    OK(vline_pipeline_present(pipeline, token, &plane, 1, NULL));
    EXPECT(close(fence.fd) == 0);
    vline_buffer_destroy(buffer);
    usleep(50000);
    int64_t signalled = vline_now();
    EXPECT(!ioctl(timeline, SW_SYNC_ADVANCE, &fence.value));
    vline_record record = record_of(pipeline, token);
    EXPECT(record.outcome == VLINE_OUTCOME_SHOWN && record.ready_ns >= signalled);
}

static void count_pads(const vline_input_info *input, void *count) {
    EXPECT(!input->error);
    *(int *)count += input->kinds == VLINE_INPUT_GAMEPAD && !strcmp(input->name, "pad") &&
                     input->vendor == 7 && input->axis_count == 1 && input->axes[0].maximum == 99;
}

static void a_press_reaches_the_record(const vline_pipeline *pipeline) {
    int pad = open("/dev/uinput", O_RDWR), pads = 0;
    EXPECT(!ioctl(pad, UI_SET_EVBIT, EV_KEY) && !ioctl(pad, UI_SET_KEYBIT, BTN_SOUTH));
    EXPECT(!ioctl(pad, UI_SET_EVBIT, EV_ABS));
    EXPECT(!ioctl(pad, UI_ABS_SETUP, &(struct uinput_abs_setup){ABS_Y, {.maximum = 99}}));
    EXPECT(!ioctl(pad, UI_DEV_SETUP, &(struct uinput_setup){.id.vendor = 7, .name = "pad"}));
    EXPECT(!ioctl(pad, UI_DEV_CREATE));
    vline_inputs *inputs;
    OK(vline_list_inputs(count_pads, &pads));
    OK(vline_inputs_create(VLINE_INPUT_GAMEPAD, &inputs));
    OK(vline_inputs_list(inputs, 0, count_pads, &pads));
    EXPECT(pads == 2);

    const vline_input_sample *samples;
    size_t count;
    vline_token token = origin(pipeline).token;
    OK(vline_inputs_drain(inputs, pipeline, token, &samples, &count));
    EXPECT(count > 0 && samples[0].change == VLINE_CHANGE_PLUGGED);
    struct input_event press[] = {{.type = EV_KEY, .code = BTN_SOUTH, .value = 1},
                                  {.type = EV_SYN}};
    int64_t before = vline_now() - 1000;
    EXPECT(write(pad, press, sizeof press) == sizeof press);
    OK(vline_inputs_drain(inputs, pipeline, token, &samples, &count));
    vline_input_sample sample = samples[0];
    EXPECT(count == 1 && sample.change == VLINE_CHANGE_KEY && sample.code == BTN_SOUTH);
    EXPECT(sample.value == 1 && sample.time_ns >= before && sample.age_ns > 0);
    OK(vline_inputs_remove(inputs, sample.device));
    OK(vline_inputs_drain(inputs, pipeline, token, &samples, &count));
    EXPECT(count == 2 && samples[0].value == 0 && samples[1].change == VLINE_CHANGE_UNPLUGGED);
    OK(vline_pipeline_abandon(pipeline, token));
    EXPECT(record_of(pipeline, token).input.newest_ns == sample.time_ns);
    vline_inputs_destroy(inputs);
}

static void expect_vkms(vline_display *display, vline_route route) {
    vline_display_info info = VLINE_INIT(vline_display_info);
    OK(vline_display_get_info(display, &info));
    EXPECT(!strcmp(info.driver, "vkms") && info.route == route);
    vline_display_destroy(display);
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    card = argv[1];
    vline_mode mode = {0}, again = {0};
    vline_device *device;
    OK(vline_list_outputs(find_vkms, &mode));
    OK(vline_device_open(card, &device));
    OK(vline_device_list_outputs(device, find_vkms, &again));
    EXPECT(mode.width == 640 && again.hertz == mode.hertz);

    vline_display *display;
    vline_pipeline *pipeline;
    vline_display_options options = {sizeof options, .device = device, .connector = connector,
                                     .mode = {mode.width, mode.height, mode.hertz, false}};
    OK(vline_display_open(&options, &display));
    vline_device_destroy(device);
    OK(vline_pipeline_create(display, &pipeline));
    EXPECT(status(pipeline).width == 640 && status(pipeline).clock == VLINE_CLOCK_MEASURED);
    start(pipeline, 0);
    a_dma_buf_is_held_for_its_fence(pipeline, mode);
    a_press_reaches_the_record(pipeline);
    OK(vline_display_observe(card, connector, &display));
    expect_vkms(display, VLINE_ROUTE_OBSERVED);
    vline_pipeline_destroy(pipeline);

    int fd = open(card, O_RDWR);
    OK(vline_display_open_fd(fd, &display));
    EXPECT(close(fd) == 0);
    expect_vkms(display, VLINE_ROUTE_DIRECT);

#ifdef VLINE_HAS_SEAT
    vline_seat *seat;
    bool is_active;
    OK(vline_seat_open(&seat));
    OK(vline_seat_is_active(seat, &is_active));
    EXPECT(is_active);
    OK(vline_seat_open_display(seat, (vline_mode_choice){0}, &display));
    vline_seat_destroy(seat);
    expect_vkms(display, VLINE_ROUTE_DIRECT);
#endif
}
