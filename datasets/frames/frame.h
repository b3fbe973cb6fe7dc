#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>

#include "core/geometry.h"
#include "datasets/binary_file.h"

namespace conetrack {

/// What one of a scanner's own image files says of itself.
struct Frame {
    std::filesystem::path file;
    PanelSize size{};                    ///< 0 x 0 if the frame is empty.
    std::optional<double> gantry_deg{};  ///< Of the source, on the IEC scale.
    std::optional<Vector2> pitch_mm{};
    std::optional<double> lateral_mm{};  ///< The panel's shifts.
    std::optional<double> longitudinal_mm{};
    double exposure = 0;  ///< The monitor's reading, or 0 without one.
    double kilovolts = 0;
};

// Each format has these two functions. They throw FileError, also for pixels of another size than `size`.

Frame read_xim_header(const BinaryFile& file);
void read_xim_pixels(const BinaryFile& file, PanelSize size, std::span<float> intensities);

Frame read_hnd_header(const BinaryFile& file);
void read_hnd_pixels(const BinaryFile& file, PanelSize size, std::span<float> intensities);

Frame read_his_header(const BinaryFile& file);
void read_his_pixels(const BinaryFile& file, PanelSize size, std::span<std::uint16_t> intensities);

/// Throws FileError past the limits. A side of 0 gives an empty size.
PanelSize frame_size(const BinaryFile& file, std::int64_t columns, std::int64_t rows);

void check_same_size(const std::filesystem::path& file, PanelSize found, PanelSize expected);

}  // namespace conetrack
