#pragma once

#include <string>
#include <vector>

#include "recon/upright_scan.h"

namespace conetrack {

/// Which lines a scan measures, and so how its views are weighted and how much of space it can reconstruct.
struct Coverage {
    struct Share {
        double orbit_rad;  ///< From the start of the arc.
        double width_rad;  ///< The part of the arc that is nearer to this view than to any other.
    };

    Redundancy redundancy{};
    std::vector<Share> shares;   ///< One for each view.
    double radius_mm = 0;        ///< Of the cylinder about the axis within which the data is complete.
    double half_height_mm = 0;   ///< From the isocentre to the farther end of what the panel sees of the axis.
    double column_pitch_mm = 0;  ///< At the axis.
    double row_pitch_mm = 0;
    std::vector<std::string> warnings;

    /// Throws GeometryError, in plain words, if the views are too few or too narrow to reconstruct.
    explicit Coverage(const UprightScan& scan);

    /// Such as "short scan of 204.0 degrees (Parker weights)".
    [[nodiscard]] std::string description() const;
};

}  // namespace conetrack
