#include "recon/even_voxels.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "core/geometry.h"
#include "core/quantile.h"

namespace conetrack {
namespace {

/// The value that holds half of the object's mass below it.
float main_level(std::span<const float> values) {
    std::vector<float> sorted;
    std::ranges::copy_if(values, std::back_inserter(sorted), [](float value) { return value > 0; });
    std::ranges::sort(sorted);
    double rest = std::reduce(sorted.begin(), sorted.end(), 0.0) / 2;
    const auto middle = std::ranges::find_if(sorted, [&](float value) { return (rest -= value) < 0; });
    return middle == sorted.end() ? 0 : *middle;
}

}  // namespace

EvenVoxels::EvenVoxels(const Volume& slices)
    : side_(slices.grid().size[0]), level_(main_level(slices.values())), is_even_(slices.values().size()) {
    const std::span values = slices.values();
    std::vector<int> inside;
    std::vector<float> steps;
    for (int voxel = 0; voxel < std::ssize(values); ++voxel) {
        const Vector2 from_axis = Vector2(voxel % side_, voxel / side_ % side_).array() - (side_ - 1) / 2.0;
        if (from_axis.norm() < side_ / 2.0 - 3) {
            inside.push_back(voxel);
            steps.push_back(
                std::hypot(values[voxel + 1] - values[voxel - 1], values[voxel + side_] - values[voxel - side_]));
            is_even_[voxel] = true;
        }
    }
    std::vector<float> sorted = steps;
    const float edge = 0.02F * level_ + 3 * quantile(sorted, 0.5);
    for (std::size_t k = 0; k < inside.size(); ++k) {
        for (int near = 0; near < 25 && steps[k] > edge; ++near) {
            is_even_[inside[k] + (near / 5 - 2) * side_ + near % 5 - 2] = false;
        }
    }
    std::ranges::copy_if(inside, std::back_inserter(material_), [&](int voxel) {
        return is_even_[voxel] && std::abs(values[voxel] - level_) < 0.25F * level_;
    });
    std::ranges::copy_if(inside, std::back_inserter(air_),
                         [&](int voxel) { return is_even_[voxel] && std::abs(values[voxel]) < 0.12F * level_; });
}

Eigen::ArrayXf EvenVoxels::Patch::differences(const Volume& slices) const {
    const Eigen::Map<const Eigen::ArrayXf> values(slices.values().data(), std::ssize(slices.values()));
    return values(firsts) - values.tail(values.size() - apart)(firsts);
}

std::vector<EvenVoxels::Patch> EvenVoxels::patches(const Volume& slices) const {
    constexpr int apart = 5;
    constexpr int patch_side = 10;
    constexpr std::size_t least_pairs = 20;
    std::map<std::tuple<int, int, int, bool>, Patch> by_place;
    for (int voxel = 0; voxel + apart * side_ < std::ssize(is_even_); ++voxel) {
        for (const int stride : {1, side_}) {
            bool is_clear = true;
            for (int k = 0; k <= apart && is_clear; ++k) {
                is_clear = is_even_[voxel + k * stride];
            }
            if (is_clear) {
                const bool is_material = std::ranges::binary_search(material_, voxel);
                Patch& patch =
                    by_place[{voxel % side_ / patch_side, voxel / side_ % side_ / patch_side, stride, is_material}];
                patch.firsts.push_back(voxel);
                patch.apart = apart * stride;
                patch.is_material = is_material;
            }
        }
    }
    std::vector<Patch> patches;
    for (auto& [place, patch] : by_place) {
        if (patch.firsts.size() >= least_pairs) {
            const Eigen::ArrayXf differences = patch.differences(slices) / level_;
            constexpr double least_variance = 3e-3 * 3e-3;
            patch.weight = static_cast<double>(differences.size()) /
                           ((differences - differences.mean()).square().mean() + least_variance);
            patches.push_back(std::move(patch));
        }
    }
    return patches;
}

}  // namespace conetrack
