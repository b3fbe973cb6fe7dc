#pragma once

#include <optional>
#include <span>
#include <string>

#include "tracking/motion_field.h"

namespace conetrack {

std::string field_csv_header(bool with_frame);
std::string field_csv_rows(const MotionField& field, std::optional<int> frame);

/// A legacy VTK file, in pixels. Its z counts frames, from the first pair's in steps of `frame_step`.
std::string field_vtk(std::span<const MotionField> fields, int first_frame, int frame_step);

/// The bytes of a PNG, with arrows over the image.
std::string field_picture(const MotionField& field, const Image& image);

struct Arrow {
    std::array<Vector2, 4> points;  ///< The tail, the tip, and the ends of the barbs.
    Eigen::Array3f colour;          ///< Blue at rest, through green, to red.
};

/// In the image's pixels, about `apart_px` or more from each other. A vector of `long_px` reaches the next.
std::vector<Arrow> arrows_of(const MotionField& field, double apart_px, double long_px);

}  // namespace conetrack
