#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "datasets/image_stack.h"

namespace conetrack {

/// Fluoroscopy, with only what its files really say of time and scale.
struct Sequence {
    ImageStack stack;
    bool is_picture = false;      ///< DICOM or video: made to be viewed, with the head at the top.
    bool is_logarithmic = false;  ///< Pixels are the logarithm of intensity, on an unknown scale.
    std::vector<double> times_s;
    std::optional<Vector2> pitch_mm;  ///< At the panel: from column to column, and from row to row.
    std::optional<double> magnification;

    /// `values` is that setting, which may be empty.
    [[nodiscard]] bool has_intensities(std::string_view values) const {
        return values.empty() ? stack.has_integer_pixels && !is_logarithmic : values == "intensities";
    }
};

std::vector<double> even_times_s(std::size_t frames, double fps);

/// Throws FileError if frames are missing or repeated.
void check_frame_order(const std::filesystem::path& path, const ImageStack& stack);

/// In frames a second, of times that start at 0.
inline std::optional<double> mean_frame_rate(const std::vector<double>& times_s) {
    return times_s.size() > 1 ? std::optional(static_cast<double>(times_s.size() - 1) / times_s.back()) : std::nullopt;
}

/// DICOM (a file or a folder), MP4 or AVI, or anything that `open_image_stack` takes. Throws FileError.
Sequence open_sequence(const std::filesystem::path& path);

}  // namespace conetrack
