#include "tracking/layers.h"

#include <algorithm>

#include "core/numbers.h"
#include "kernels/cpu/parallel.h"
#include "tracking/image_ops.h"
#include "tracking/statistics.h"

namespace conetrack {
namespace {

constexpr std::size_t least_frames_a_phase = 6;

/// Sums in a fixed order, so the result is the same on any number of threads.
template <class Term>
Image mean_over(const std::vector<ShiftedFrame>& frames, const Term& term) {
    constexpr int frames_a_part = 16;
    const auto count = static_cast<int>(frames.size());
    std::vector<Image> sums(divide_up(count, frames_a_part));
    for_each_index(static_cast<int>(sums.size()), [&](int part) {
        const int first = part * frames_a_part;
        sums[part] = term(frames[first]);
        for (int index = first + 1; index < std::min(first + frames_a_part, count); ++index) {
            sums[part] += term(frames[index]);
        }
    });
    for (const Image& sum : std::span(sums).subspan(1)) {
        sums.front() += sum;
    }
    return sums.front() / static_cast<float>(count);
}

}  // namespace

Image Layers::moving_in(const std::vector<ShiftedFrame>& frames) const {
    return mean_over(frames, [&](const ShiftedFrame& frame) {
        return sampled_block(*frame.image - still, frame.shift, size_of(still));
    });
}

Image Layers::rendered(const Vector2& shift) const {
    return still + sampled_block(moving, -shift, size_of(still));
}

void Layers::fit(const std::vector<ShiftedFrame>& frames, int rounds) {
    const Image mean = mean_over(frames, [](const ShiftedFrame& frame) { return *frame.image; });
    for (int round = 0; round < rounds; ++round) {
        moving = moving_in(frames);
        const Image moved = mean_over(
            frames, [&](const ShiftedFrame& frame) { return sampled_block(moving, -frame.shift, size_of(still)); });
        // Over-relaxed, since the layers differ little at low frequencies and plain steps crawl there.
        still += 1.7F * (mean - still - moved);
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
