#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/geometry.h"

namespace conetrack {

/// The two forms in which pixels travel. 16-bit data stays 16-bit until it is on the device.
enum class PixelType : std::uint8_t { uint16, float32 };

struct StackShape {
    PanelSize panel;
    int views = 0;
    PixelType pixel_type = PixelType::float32;

    [[nodiscard]] std::size_t pixel_bytes() const {
        return pixel_type == PixelType::uint16 ? sizeof(std::uint16_t) : sizeof(float);
    }
    [[nodiscard]] std::size_t row_bytes() const { return panel.columns * pixel_bytes(); }
    [[nodiscard]] std::size_t view_bytes() const { return panel.rows * row_bytes(); }
};

struct RowRange {
    int first;
    int count;
};

/// Gives projections on demand, in any order, to several threads at once.
class ProjectionSource {
public:
    virtual ~ProjectionSource() = default;

    [[nodiscard]] virtual StackShape shape() const = 0;

    /// Fills `pixels`, which has `shape().view_bytes()` bytes, row by row.
    virtual void read_view(int view, std::span<std::byte> pixels) const = 0;

    /// Fills `pixels` with some of a view's rows. Unless a source can do better, it reads them all.
    virtual void read_rows(int view, std::span<const RowRange> ranges, std::span<std::byte> pixels) const;

    /// The memory that it has taken for pixels.
    [[nodiscard]] virtual std::size_t held_bytes() const { return 0; }

    /// Throws FileError, naming the view, if too many of its pixels are unusable to repair them.
    virtual void check_usable(int view, std::size_t unusable_pixels) const;

    /// What an error message calls this view: its file, where it has one.
    [[nodiscard]] virtual std::string view_name(int view) const;

    void read_as_float(int view, std::span<float> pixels) const;
    [[nodiscard]] std::vector<float> read_as_float(int view) const;
};

/// Projections that lie in the caller's memory as [view][row][column], and outlive this object.
class ArraySource final : public ProjectionSource {
public:
    ArraySource(PanelSize panel, std::span<const float> pixels);
    ArraySource(PanelSize panel, std::span<const std::uint16_t> pixels);
    ArraySource(PanelSize panel, PixelType type, std::span<const std::byte> bytes);

    [[nodiscard]] StackShape shape() const override { return shape_; }
    void read_view(int view, std::span<std::byte> pixels) const override;
    void read_rows(int view, std::span<const RowRange> ranges, std::span<std::byte> pixels) const override;

private:
    StackShape shape_;
    std::span<const std::byte> bytes_;
};

}  // namespace conetrack
