#pragma once

#include <vector>

#include "core/volume.h"

namespace conetrack {

/// The voxels of a few square slices that are within the field of view and away from any edge.
class EvenVoxels {
public:
    explicit EvenVoxels(const Volume& slices);

    /// Of the object's main material.
    [[nodiscard]] float level() const { return level_; }

    [[nodiscard]] const std::vector<int>& material() const { return material_; }
    [[nodiscard]] const std::vector<int>& air() const { return air_; }

    /// Pairs of voxels with no edge between them, which lie near each other and the same way round.
    struct Patch {
        std::vector<int> firsts;
        int apart = 0;
        bool is_material = false;
        double weight = 0;  ///< More for many pairs that agree with each other.

        [[nodiscard]] Eigen::ArrayXf differences(const Volume& slices) const;
    };
    [[nodiscard]] std::vector<Patch> patches(const Volume& slices) const;

private:
    int side_;
    float level_;
    std::vector<bool> is_even_;
    std::vector<int> material_;
    std::vector<int> air_;
};

}  // namespace conetrack
