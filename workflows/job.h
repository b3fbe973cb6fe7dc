#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/pending_file.h"
#include "core/progress.h"
#include "kernels/device.h"
#include "recon/fdk.h"
#include "workflows/settings.h"

// What all jobs share: the way to their front end, and the step from settings to the libraries' own terms.

namespace conetrack {

/// Names and values, for people to read.
using Facts = std::vector<std::pair<std::string, std::string>>;

struct JobListener {
    Progress progress;
    std::function<void(const std::string&)> note = [](const std::string&) {};     ///< What was found or assumed.
    std::function<void(const std::string&)> warning = [](const std::string&) {};  ///< What may harm the result.
};

DeviceOptions device_options(const ComputeSettings& settings);

/// For a job that may be over before a GPU has started. If so, "auto" takes the CPU.
DeviceOptions device_options(const ComputeSettings& settings, bool is_long);

tbb::task_arena host_threads(const ComputeSettings& settings);

/// Tells the listener, in one line, if "auto" had to take the CPU.
std::unique_ptr<Device> announce(OpenedDevice opened, const JobListener& listener);

/// None for an empty list. Throws SettingError unless it has three numbers.
std::optional<Vector3> point_setting(const std::vector<double>& values, const char* name);

bool holds_hounsfield_units(const Volume& volume);

FdkOptions fdk_options(const MethodSettings& settings);

/// The grid in LPS, whichever frame the settings are in.
Grid job_grid(const GridSettings& settings, const Orbit& orbit, const Coverage& coverage);

/// The settings for which `job_grid` gives this grid.
GridSettings grid_settings(const Grid& grid, const std::string& frame);

/// Such as "256 x 256 x 64 voxels of 1.4 mm".
std::string describe(const Grid& grid);

/// Throws SettingError if writing `output` would destroy `input`, or the data file that its header names.
void check_not_input(const std::filesystem::path& output, const std::filesystem::path& input);

/// The same for all of them, and also if two outputs are one file. Empty outputs are left out.
void check_outputs_apart(const std::vector<std::filesystem::path>& outputs,
                         const std::vector<std::filesystem::path>& inputs);

/// `files`, then each of `paths` that is not empty, as `files_named_by` gives them.
std::vector<std::filesystem::path> with_files_of(std::vector<std::filesystem::path> files,
                                                 const std::vector<std::filesystem::path>& paths);

/// Makes the folder. Throws FileError if it holds any of these names, unless the job's own record is there too.
void prepare_output_folder(const std::filesystem::path& folder, const char* record,
                           std::initializer_list<const char*> names);

/// The last point at which a job can be cancelled.
void commit_all(const std::list<PendingFile>& outputs, const Progress& progress);

}  // namespace conetrack
