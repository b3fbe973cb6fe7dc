// A disc that moves behind ribs which outshine it.
#include <gmock/gmock.h>

#include <cmath>

#include "core/numbers.h"
#include "tests/support/devices.h"
#include "tracking/fixed_detector.h"
#include "tracking/tracker.h"

namespace conetrack {
namespace {

constexpr PanelSize panel{.columns = 110, .rows = 120};
constexpr int frame_count = 90;
constexpr double step_s = 1 / 11.0;

Vector2 centre_px(int frame) {
    return Vector2(48, 40) + std::pow(std::sin(pi * frame * step_s / 3.7), 4) * Vector2(3, 16);
}

class BoxTracking : public OnEveryDevice {
protected:
    BoxTracking() {
        for (int frame = 0; frame < frame_count; ++frame) {
            for (int y = 0; y < panel.rows; ++y) {
                for (int x = 0; x < panel.columns; ++x) {
                    const double depth = std::max(1 - (Vector2(x, y) - centre_px(frame)).squaredNorm() / 100, 0.0);
                    const double ribs = std::tanh(3 * std::sin((y + 0.3 * x) / 4.5));
                    pixels_.push_back(static_cast<float>(0.3 * std::sqrt(depth) + 0.2 * ribs));
                }
            }
        }
    }

    [[nodiscard]] ArraySource frames() const { return {panel, pixels_}; }

    std::unique_ptr<Detector> detector() {
        const Box box{.corner_px = {34, 26}, .size_px = {29, 29}};
        return std::make_unique<FixedDetector>(
            device(), panel, FixedOptions{.box = box, .intensities = false, .step_s = step_s, .search_px = {}});
    }

    static double error_px(const TrackPoint& point, int frame) {
        return point.px ? (*point.px - centre_px(frame)).norm() : HUGE_VAL;
    }

private:
    std::vector<float> pixels_;
};

TEST_P(BoxTracking, FollowsAWholeSequence) {
    const std::array detectors{detector()};
    const auto track = track_sequence(detectors, frames(), {.step_s = step_s, .views = {}}).front();
    for (int frame = 0; frame < frame_count; ++frame) {
        EXPECT_LT(error_px(track[frame], frame), 0.5) << frame;
    }
}

TEST_P(BoxTracking, LearnsWhileLive) {
    LiveTracker tracker(detector(), {.step_s = step_s, .views = {}});
    for (int frame = 0; frame < frame_count; ++frame) {
        const TrackPoint point = tracker.push(read_image(frames(), frame));
        if (point.px || frame >= 40) {
            EXPECT_LT(error_px(point, frame), frame < 40 ? 3 : 0.7) << frame;
        }
    }
}

CONETRACK_ON_EVERY_DEVICE(BoxTracking);

}  // namespace
}  // namespace conetrack
