#pragma once

#include <span>

#include "core/buffer.h"
#include "core/grid.h"

namespace conetrack {

/// Receives a volume slice by slice: each slice once, in any order, from several threads at once.
class VolumeSink {
public:
    virtual ~VolumeSink() = default;
    virtual void write_slice(int z, std::span<const float> values) = 0;
};

/// A volume in memory, which starts as zeros.
class Volume final : public VolumeSink {
public:
    explicit Volume(Grid grid);

    [[nodiscard]] const Grid& grid() const { return grid_; }
    [[nodiscard]] std::span<float> values() { return values_.span(); }
    [[nodiscard]] std::span<const float> values() const { return values_.span(); }
    [[nodiscard]] std::span<float> slice(int z) { return values().subspan(offset(0, 0, z), grid_.slice_voxels()); }
    [[nodiscard]] float& at(int x, int y, int z) { return values()[offset(x, y, z)]; }
    [[nodiscard]] float at(int x, int y, int z) const { return values()[offset(x, y, z)]; }

    /// Gives the same voxels in another frame.
    void turn(const Matrix3& new_from_old) {
        grid_.origin_mm = new_from_old * grid_.origin_mm;
        grid_.direction = new_from_old * grid_.direction;
    }

    void write_slice(int z, std::span<const float> values) override;

private:
    [[nodiscard]] std::size_t offset(int x, int y, int z) const {
        return (static_cast<std::size_t>(z) * grid_.size[1] + y) * grid_.size[0] + x;
    }

    Grid grid_;
    Buffer<float> values_;
};

}  // namespace conetrack
