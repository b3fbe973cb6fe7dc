#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/geometry.h"

namespace conetrack {

inline constexpr const char* unknown_patient_position = "not understood";

/// An image without the object. The path is as `read_mean_image` takes it.
struct AirImage {
    std::filesystem::path path;
    double gantry_deg = 0;
    double exposure = 1;
};

/// What a scanner's own files say of a scan, beside its pixels. It holds nothing that tells who the patient is.
struct ScannerRecord {
    std::string format;
    std::vector<std::filesystem::path> descriptions{};

    std::vector<GantryPose> poses{};
    PanelLayout layout{};
    bool axis_is_known = true;

    std::string patient_position{};  ///< Empty if the files do not say.
    bool has_patient = false;        ///< False for a turntable.
    bool follows_patient = false;    ///< The poses are relative to the patient, whatever the position.
    double couch_deg = 0;            ///< Anticlockwise, from above.

    std::vector<double> exposures{};  ///< One for each view, in proportion to its X-rays; or none.
    std::vector<AirImage> flats{};
    std::filesystem::path dark{};
    std::optional<double> air_level{};
    std::optional<double> usual_air_level{};  ///< For when the images show no air.

    std::vector<std::string> assumptions{};  ///< What the files leave open, each as "subject: choice".
    std::vector<std::string> warnings{};
    std::string flat_warning{};  ///< Holds unless the user gives a flat or the air level.
};

}  // namespace conetrack
