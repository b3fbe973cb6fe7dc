#pragma once

#include <array>
#include <string_view>

#include "core/grid.h"

namespace conetrack {

/// DICOM's terms: head or feet first, and then supine, prone, or lying on the right or the left side.
inline constexpr std::array<std::string_view, 8> patient_positions{"HFS", "HFP", "HFDR", "HFDL",
                                                                   "FFS", "FFP", "FFDR", "FFDL"};

/// Takes the LPS axes of a head-first supine patient to those of one in this position.
inline Matrix3 patient_from_supine(std::string_view position) {
    Vector3 posterior = Vector3::UnitY();
    const double head = position.starts_with("FF") ? -1 : 1;
    if (position.ends_with("P")) {
        posterior = -posterior;
    } else if (position.ends_with("DR") || position.ends_with("DL")) {
        posterior = (position.ends_with("DR") ? head : -head) * Vector3::UnitX();
    }
    return Matrix3{{head * posterior.y(), -head * posterior.x(), 0}, {posterior.x(), posterior.y(), 0}, {0, 0, head}};
}

}  // namespace conetrack
