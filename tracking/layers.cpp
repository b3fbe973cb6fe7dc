#include "tracking/layers.h"

#include <algorithm>

#include "tracking/image_ops.h"
#include "tracking/statistics.h"

namespace conetrack {

constexpr std::size_t least_frames_a_phase = 6;

Image Layers::moving_in(const std::vector<ShiftedFrame>& frames) const {
    Image sum = Image::Zero(still.rows(), still.cols());
    for (const ShiftedFrame& frame : frames) {
        sum += sampled_block(*frame.image - still, frame.shift, size_of(still));
    }
    return sum / static_cast<float>(frames.size());
}

Image Layers::rendered(const Vector2& shift) const {
    return still + sampled_block(moving, -shift, size_of(still));
}

void Layers::fit(const std::vector<ShiftedFrame>& frames, int rounds) {
    for (int round = 0; round < rounds; ++round) {
        moving = moving_in(frames);
        Image unexplained = Image::Zero(still.rows(), still.cols());
        for (const ShiftedFrame& frame : frames) {
            unexplained += *frame.image - rendered(frame.shift);
        }
        // Over-relaxed, since the layers differ little at low frequencies and plain steps crawl there.
        still += 1.7F * unexplained / static_cast<float>(frames.size());
    }
    moving = moving_in(frames);
}

std::vector<std::vector<ShiftedFrame>> group_by_phase(const std::vector<ShiftedFrame>& frames) {
    constexpr std::size_t levels = most_phases / 2;
    std::vector<Vector2> shifts(frames.size());
    std::ranges::transform(frames, shifts.begin(), &ShiftedFrame::shift);
    const std::vector<double> depths = along_main_direction(shifts);
    std::vector<double> sorted = depths;
    std::ranges::sort(sorted);
    std::vector<std::vector<ShiftedFrame>> groups(2 * levels);
    for (std::size_t index = 0; index < frames.size(); ++index) {
        const auto rank = static_cast<std::size_t>(std::ranges::lower_bound(sorted, depths[index]) - sorted.begin());
        const bool rising =
            depths[std::min(index + 1, frames.size() - 1)] > depths[index - std::min<std::size_t>(index, 1)];
        groups[2 * (rank * levels / frames.size()) + (rising ? 1 : 0)].push_back(frames[index]);
    }
    std::erase_if(groups, [](const auto& group) { return group.size() < least_frames_a_phase; });
    return groups;
}

}  // namespace conetrack
