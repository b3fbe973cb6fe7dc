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

/// Gives a volume's voxels on demand, to several threads at once.
class VolumeSource {
public:
    virtual ~VolumeSource() = default;

    [[nodiscard]] virtual const Grid& grid() const = 0;

    /// As many voxels as `room` holds, from the `first` on. They are put there unless they are in memory already.
    [[nodiscard]] virtual std::span<const float> read(std::size_t first, std::span<float> room) const = 0;

    [[nodiscard]] std::span<const float> read_slice(int z, std::span<float> room) const {
        return read(z * grid().slice_voxels(), room.first(grid().slice_voxels()));
    }
};

/// Keeps what it is given.
class VolumeStore : public VolumeSource, public VolumeSink {
public:
    virtual void write(std::size_t first, std::span<const float> values) = 0;

    void write_slice(int z, std::span<const float> values) final { write(z * grid().slice_voxels(), values); }
};

/// A volume in memory, which starts as zeros.
class Volume final : public VolumeStore {
public:
    explicit Volume(Grid grid);

    [[nodiscard]] const Grid& grid() const override { return grid_; }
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

    [[nodiscard]] std::span<const float> read(std::size_t first, std::span<float> room) const override {
        return values().subspan(first, room.size());
    }
    void write(std::size_t first, std::span<const float> values) override;

private:
    [[nodiscard]] std::size_t offset(int x, int y, int z) const {
        return (static_cast<std::size_t>(z) * grid_.size[1] + y) * grid_.size[0] + x;
    }

    Grid grid_;
    Buffer<float> values_;
};

/// A volume that lies in the caller's memory as [z][y][x], and outlives this object.
class VolumeView final : public VolumeStore {
public:
    VolumeView(Grid grid, std::span<float> values);

    [[nodiscard]] const Grid& grid() const override { return grid_; }
    [[nodiscard]] std::span<const float> read(std::size_t first, std::span<float> room) const override {
        return values_.subspan(first, room.size());
    }
    void write(std::size_t first, std::span<const float> values) override;

private:
    Grid grid_;
    std::span<float> values_;
};

}  // namespace conetrack
