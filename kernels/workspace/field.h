#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <utility>

namespace conetrack {

/// The first index runs fastest in memory.
using FieldSize = std::array<int, 3>;

constexpr double bytes_of(const FieldSize& size) {
    return static_cast<double>(sizeof(float)) * size[0] * size[1] * size[2];
}

/// Floats in a device's memory. Copies share them, and must not outlive their Workspace.
class Field {
public:
    Field() = default;
    Field(const FieldSize& size, std::shared_ptr<float> values) : size_(size), values_(std::move(values)) {}

    [[nodiscard]] const FieldSize& size() const { return size_; }
    [[nodiscard]] std::size_t slice_count() const { return static_cast<std::size_t>(size_[0]) * size_[1]; }
    [[nodiscard]] std::size_t count() const { return slice_count() * size_[2]; }

    /// Some of its slices, in the same memory.
    [[nodiscard]] Field slices(int first, int count) const {
        return {{size_[0], size_[1], count}, {values_, values_.get() + first * slice_count()}};
    }

    // Only the device's own code may follow these.
    [[nodiscard]] float* data() const { return values_.get(); }
    [[nodiscard]] unsigned long long address() const { return std::bit_cast<unsigned long long>(data()); }

private:
    FieldSize size_{};
    std::shared_ptr<float> values_;
};

}  // namespace conetrack
