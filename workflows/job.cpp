#include "workflows/job.h"

#include <fmt/ranges.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/memory.h"
#include "datasets/file_names.h"
#include "datasets/image_file.h"
#include "datasets/image_stack.h"
#include "recon/grid_fit.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

template <class Number>
std::array<Number, 3> three(const std::vector<Number>& values, const char* name, bool one_serves_all, bool is_iec) {
    if (values.size() == 1 && one_serves_all) {
        return {values[0], values[0], values[0]};
    }
    if (values.size() != 3) {
        throw SettingError(fmt::format("--{} takes {}three numbers, as X,Y,Z", name, one_serves_all ? "one or " : ""));
    }
    return {values[0], values[is_iec ? 2 : 1], values[is_iec ? 1 : 2]};
}

std::optional<Precision> precision_named(const std::string& name) {
    if (name == "half") {
        return Precision::half;
    }
    return name == "full" ? std::optional(Precision::full) : std::nullopt;
}

fs::path data_file_for(fs::path output) {
    return has_ending(output, {".mhd", ".nhdr"}) ? output.replace_extension(".raw") : output;
}

}  // namespace

DeviceOptions device_options(const ComputeSettings& settings) {
    return {.name = settings.device,
            .threads = settings.threads,
            .memory_limit_bytes = settings.memory.empty() ? 0 : parse_memory(settings.memory)};
}

DeviceOptions device_options(const ComputeSettings& settings, bool is_long) {
    DeviceOptions options = device_options(settings);
    options.name = options.name == "auto" && !is_long ? "cpu" : options.name;
    return options;
}

tbb::task_arena host_threads(const ComputeSettings& settings) {
    return {settings.threads > 0 ? std::min(settings.threads, tbb::info::default_concurrency())
                                 : tbb::task_arena::automatic};
}

std::unique_ptr<Device> announce(OpenedDevice opened, const JobListener& listener) {
    if (!opened.why_no_gpu.empty()) {
        listener.note(fmt::format("Using the CPU, as there is no usable GPU: {}", opened.why_no_gpu));
    }
    return std::move(opened.device);
}

std::optional<Vector3> point_setting(const std::vector<double>& values, const char* name) {
    return values.empty() ? std::nullopt : std::optional(Vector3(three(values, name, false, false).data()));
}

bool holds_hounsfield_units(const Volume& volume) {
    return std::ranges::any_of(volume.values(), [](float value) { return value < air_like_hu; });
}

FdkOptions fdk_options(const MethodSettings& settings) {
    const auto window =
        settings.filter.empty() ? 0 : std::ranges::find(filter_names, settings.filter) - filter_names.begin();
    return {.filter = static_cast<FilterWindow>(window),
            .cutoff = settings.cutoff,
            .extend = !settings.no_extend,
            .mask = !settings.no_mask,
            .precision = precision_named(settings.precision),
            .calibration = {}};
}

Grid job_grid(const GridSettings& settings, const Orbit& orbit, const Coverage& coverage) {
    const bool is_iec = settings.frame == "iec";
    GridRequest request;
    if (!settings.size.empty()) {
        request.size = three(settings.size, "size", true, is_iec);
    }
    if (!settings.spacing.empty()) {
        request.spacing_mm = Vector3(three(settings.spacing, "spacing", true, is_iec).data());
    }
    const Vector3 centre = point_setting(settings.center, "center").value_or(Vector3::Zero());
    request.centre_mm = is_iec ? lps_from_iec() * centre : centre;
    return fit_grid(orbit, coverage, request);
}

GridSettings grid_settings(const Grid& grid, const std::string& frame) {
    const bool is_iec = frame == "iec";
    const Vector3 centre = is_iec ? lps_from_iec().transpose() * grid.centre_mm() : grid.centre_mm();
    const int second = is_iec ? 2 : 1;
    const auto micrometres = [](double length_mm) { return std::round(1000 * length_mm) / 1000; };
    return {.size = {grid.size[0], grid.size.at(second), grid.size.at(3 - second)},
            .spacing = grid.spacing_mm.isConstant(grid.spacing_mm.x())
                           ? std::vector{grid.spacing_mm.x()}
                           : std::vector{grid.spacing_mm.x(), grid.spacing_mm[second], grid.spacing_mm[3 - second]},
            .center = {micrometres(centre.x()), micrometres(centre.y()), micrometres(centre.z())},
            .frame = frame};
}

std::string describe(const Grid& grid) {
    const Vector3& spacing = grid.spacing_mm;
    const int distinct = spacing.isConstant(spacing.x(), 1e-5) ? 1 : 3;
    return fmt::format("{} voxels of {:.4g} mm", fmt::join(grid.size, " x "),
                       fmt::join(spacing.begin(), spacing.begin() + distinct, " x "));
}

void check_not_input(const fs::path& output, const fs::path& input) {
    std::error_code absent;
    if (!fs::exists(output, absent) && !fs::exists(data_file_for(output), absent)) {
        return;
    }
    const fs::path input_data =
        has_ending(input, {".mhd", ".nhdr"}) ? ImageFile(input, ImageFile::Dimensions::up_to_four).data_file() : input;
    const auto is_input = [&](const fs::path& file) {
        return fs::equivalent(file, input, absent) || fs::equivalent(file, input_data, absent);
    };
    if (is_input(output) || is_input(data_file_for(output))) {
        throw SettingError(
            fmt::format("{}: this output would overwrite the input {}", output.string(), input.string()));
    }
}

void check_outputs_apart(const std::vector<fs::path>& outputs, const std::vector<fs::path>& inputs) {
    std::set<fs::path> taken;
    for (const fs::path& output : outputs) {
        if (output.empty()) {
            continue;
        }
        std::error_code reported_by_the_write;
        if (!taken.insert(data_file_for(fs::weakly_canonical(fs::absolute(output), reported_by_the_write))).second &&
            !reported_by_the_write) {
            throw SettingError(fmt::format("{}: two outputs would be written to one file", output.string()));
        }
        for (const fs::path& input : inputs) {
            check_not_input(output, input);
        }
    }
}

std::vector<fs::path> with_files_of(std::vector<fs::path> files, const std::vector<fs::path>& paths) {
    for (const fs::path& path : paths) {
        if (!path.empty()) {
            std::ranges::copy(files_named_by(path), std::back_inserter(files));
        }
    }
    return files;
}

void prepare_output_folder(const fs::path& folder, const char* record, std::initializer_list<const char*> names) {
    if (folder.empty()) {
        throw SettingError("name the folder to write, with -o");
    }
    if (std::error_code failure; !fs::create_directories(folder, failure) && failure) {
        throw FileError(folder, "cannot be made a folder: " + failure.message());
    }
    const auto exists = [&](const char* name) { return fs::exists(folder / name); };
    if (!exists(record) && std::ranges::any_of(names, exists)) {
        throw FileError(folder, "holds a scan that this command did not write; choose another folder");
    }
}

void commit_all(const std::list<PendingFile>& outputs, const Progress& progress) {
    progress.throw_if_cancelled();
    for (const PendingFile& output : outputs) {
        output.commit();
    }
}

}  // namespace conetrack
