// The adaptive call sequence, in the Xbox spellings. One thread waits and updates, and another
// renders and presents. Before every wait, the period and the origin are set from the statistics.

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <numeric>
#include <thread>

#include <vline/xbox.h>

#include "example.h"

using vline::xbox::Device;
using vline::xbox::Queue;
using vline::xbox::Resource;
using Token = D3D12XBOX_FRAME_PIPELINE_TOKEN;

constexpr UINT kInterval = D3D12XBOX_FRAME_INTERVAL_60_HZ;
constexpr UINT kLongestPeriod = 3;
constexpr UINT kBackBuffers = kLongestPeriod + 1;

static HRESULT Check(HRESULT result) {
    if (FAILED(result)) {
        fprintf(stderr, "error: %s\n", vline::xbox::LastError());
        exit(EXIT_FAILURE);
    }
    return result;
}

// Leaves each frame the mean time of the last eight, and half an interval to spare.
class Controller {
public:
    void Watch(Token token) { pending_.push_back(token); }

    void Apply(const Device &device) {
        while (!pending_.empty() && Measure(device, pending_.front())) pending_.pop_front();
        UINT sum = std::accumulate(durations_.begin(), durations_.end(), 0u);
        UINT mean = durations_.empty() ? kInterval : sum / static_cast<UINT>(durations_.size());
        UINT lead = std::min(mean + kInterval / 2, kLongestPeriod * kInterval - 100);
        UINT period = lead / kInterval + 1;
        Check(device.SetFrameIntervalX(nullptr, kInterval, period,
                                       D3D12XBOX_FRAME_INTERVAL_FLAG_NONE));
        Check(device.ScheduleFrameEventX(D3D12XBOX_FRAME_EVENT_ORIGIN, period * kInterval - lead,
                                         nullptr, D3D12XBOX_SCHEDULE_FRAME_EVENT_FLAG_NONE));
    }

private:
    // Returns whether the frame has ended.
    bool Measure(const Device &device, Token token) {
        D3D12XBOX_FRAME_STATISTICS records[2];
        UINT count = 2;
        UINT types =
            D3D12XBOX_FRAME_STATISTICS_TYPE_EVENT | D3D12XBOX_FRAME_STATISTICS_TYPE_PRESENT;
        if (Check(device.GetFrameStatisticsX(token, types, &count, records)) == S_FALSE)
            return false;
        if (count < 2) return true;
        UINT64 ticks = records[1].Present.GPUProcessTime - records[0].Event.SignalTime;
        UINT64 microseconds = ticks * 1000000 / vline::xbox::TicksPerSecond;
        if (microseconds < 100000) durations_.push_back(static_cast<UINT>(microseconds));
        if (durations_.size() > 8) durations_.pop_front();
        return true;
    }

    std::deque<Token> pending_;
    std::deque<UINT> durations_;
};

// What the update thread hands to the render thread. The null token ends it.
struct Scene {
    Token token;
    int64_t time_ns;
};

class Mailbox {
public:
    void Post(Scene scene) {
        std::lock_guard<std::mutex> lock(mutex_);
        scenes_.push_back(scene);
        posted_.notify_one();
    }

    Scene Take() {
        std::unique_lock<std::mutex> lock(mutex_);
        posted_.wait(lock, [this] { return !scenes_.empty(); });
        Scene scene = scenes_.front();
        scenes_.pop_front();
        return scene;
    }

private:
    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<Scene> scenes_;
};

static void Render(const Queue &queue, Resource *backBuffers, Mailbox &mailbox) {
    for (UINT index = 0;; index = (index + 1) % kBackBuffers) {
        Scene scene = mailbox.Take();
        if (scene.token == D3D12XBOX_FRAME_PIPELINE_TOKEN_NULL) return;
        Resource *target = &backBuffers[index];
        draw_bar(target->Buffer(), scene.time_ns);

        D3D12XBOX_PRESENT_PLANE_PARAMETERS plane = {};
        plane.Token = scene.token;
        plane.ResourceCount = 1;
        plane.ppResources = &target;
        Check(queue.PresentX(1, &plane, nullptr));
    }
}

int main(int argc, char **argv) {
    vline_pipeline *pipeline = open_pipeline(argc, argv);
    Device device(pipeline);
    Queue queue(device);
    vline_buffer *buffers[kBackBuffers];
    Resource backBuffers[kBackBuffers];
    for (UINT index = 0; index < kBackBuffers; index++) {
        check(vline_buffer_create(vline_pipeline_display(pipeline), 0, 0, 0, &buffers[index]));
        backBuffers[index] = Resource(buffers[index]);
    }

    Controller controller;
    Mailbox mailbox;
    std::thread renderer([&] { Render(queue, backBuffers, mailbox); });
    Token token = D3D12XBOX_FRAME_PIPELINE_TOKEN_NULL;
    for (int frame = 0; frame < frame_count(argc, argv); frame++) {
        controller.Apply(device);
        token = D3D12XBOX_FRAME_PIPELINE_TOKEN_NULL;
        Check(device.WaitFrameEventX(D3D12XBOX_FRAME_EVENT_ORIGIN,
                                     D3D12XBOX_WAIT_FRAME_EVENT_INFINITE, nullptr,
                                     D3D12XBOX_WAIT_FRAME_EVENT_FLAG_NONE, &token));
        controller.Watch(token);
        mailbox.Post({token, vline_now()});  // Read input and update the world here.
    }
    mailbox.Post({D3D12XBOX_FRAME_PIPELINE_TOKEN_NULL, 0});
    renderer.join();

    print_summary(pipeline, token);
    Check(queue.PresentX(0, nullptr, nullptr));
    for (vline_buffer *buffer : buffers) vline_buffer_destroy(buffer);
    vline_pipeline_destroy(pipeline);
}
