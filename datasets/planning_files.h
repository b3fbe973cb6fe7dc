#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/volume.h"

namespace conetrack {

struct PlanningCt {
    Volume values;
    std::string frame_of_reference;  ///< Empty unless it came from DICOM.
    std::string patient_position{};

    /// The room's axes are known for that position only. Throws FileError.
    void check_supine(const std::filesystem::path& path) const;
};

/// A folder with a DICOM series, or a volume file. Throws FileError.
PlanningCt read_planning_ct(const std::filesystem::path& path);

/// The same, or a 4D file.
std::vector<Volume> read_volumes_at(const std::filesystem::path& path);

/// None unless the file is an RTSTRUCT.
std::vector<std::string> structure_names(const std::filesystem::path& file);

/// A mask file, or the named structure of an RTSTRUCT filled on the CT's grid. The name may be empty if there is
/// only one structure. Throws FileError, which lists the structures if the name is not among them.
Volume read_target(const std::filesystem::path& file, const std::string& structure, const PlanningCt& ct);

}  // namespace conetrack
