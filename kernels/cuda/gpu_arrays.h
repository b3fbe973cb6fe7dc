#pragma once

#include <cstdint>
#include <memory>

#include "core/projection_source.h"
#include "core/volume.h"

// Arrays that another library, such as CuPy, keeps on a GPU. A GPU's operations copy them without passing the host.

namespace conetrack {

class Gpu;

/// The memory must outlive it. Making one waits for all the work that the process has queued on that GPU.
class GpuArray {
public:
    GpuArray(int gpu_index, const void* address);

    [[nodiscard]] std::uintptr_t address() const { return address_; }
    void download(std::size_t offset, std::span<std::byte> bytes) const;
    void upload(std::span<const std::byte> bytes, std::size_t offset) const;

private:
    std::shared_ptr<const Gpu> gpu_;
    std::uintptr_t address_;
};

/// As [view][row][column].
class GpuArraySource final : public ProjectionSource {
public:
    GpuArraySource(const StackShape& shape, GpuArray array) : shape_(shape), array_(std::move(array)) {}

    [[nodiscard]] const GpuArray& array() const { return array_; }
    [[nodiscard]] StackShape shape() const override { return shape_; }
    void read_view(int view, std::span<std::byte> pixels) const override {
        array_.download(view * shape_.view_bytes(), pixels);
    }

private:
    StackShape shape_;
    GpuArray array_;
};

/// As [z][y][x].
class GpuVolume final : public VolumeStore {
public:
    GpuVolume(Grid grid, GpuArray array) : grid_(std::move(grid)), array_(std::move(array)) {}

    [[nodiscard]] const GpuArray& array() const { return array_; }
    [[nodiscard]] const Grid& grid() const override { return grid_; }
    [[nodiscard]] std::span<const float> read(std::size_t first, std::span<float> room) const override {
        array_.download(first * sizeof(float), std::as_writable_bytes(room));
        return room;
    }
    void write(std::size_t first, std::span<const float> values) override {
        array_.upload(std::as_bytes(values), first * sizeof(float));
    }

private:
    Grid grid_;
    GpuArray array_;
};

}  // namespace conetrack
