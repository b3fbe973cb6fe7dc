#include "kernels/fbp/fbp_plan.h"

#include "core/numbers.h"

namespace conetrack {

Bands share_of_slices(const FbpPlan& plan, Share share) {
    const Bands all = plan.wanted_slices();
    const bool folds =
        all.first + all.end() == plan.backprojection.size[2] && plan.backprojection.is_mirror_symmetric();
    const int layers = folds ? divide_up(all.count, 2) : all.count;
    // Whole tiles waste no work, and round as in one pass.
    const int tile = folds ? 32 : 64;
    const int unit = layers >= 2 * tile * share.count ? tile : 1;
    const auto border = [&](int index) {
        return index == share.count ? layers : (2 * layers * index / share.count + unit - 1) / (2 * unit) * unit;
    };
    const int first = border(share.index);
    const int depth = border(share.index + 1) - first;
    if (!folds) {
        return {.first = all.first + first, .count = depth};
    }
    const int count = first + depth == layers ? all.count - 2 * first : 2 * depth;
    return {.first = all.first + first, .count = count, .gap = all.count + all.gap - 2 * first - count};
}

void FbpReport::add(const FbpReport& part) {
    variant = part.variant.empty() ? variant : part.variant;
    compile_seconds += part.compile_seconds;
    backprojection_seconds += part.backprojection_seconds;
    repaired_pixels += part.repaired_pixels;
    slabs += part.slabs;
    scans_read += part.scans_read;
}

}  // namespace conetrack
