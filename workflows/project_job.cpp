#include "workflows/project_job.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "datasets/planning_files.h"
#include "datasets/rtk_geometry.h"
#include "datasets/volume_writer.h"
#include "workflows/settings_file.h"
#include "workflows/virtual_scanner.h"

namespace conetrack {
namespace {

Volume read_attenuation(const ProjectSettings& settings, const JobListener& listener) {
    PlanningCt ct = read_planning_ct(settings.volume);
    ct.check_supine(settings.volume);
    Volume volume = std::move(ct.values);
    if (!std::ranges::all_of(volume.values(), is_usable)) {
        throw FileError(settings.volume, "has values that are NaN or infinite");
    }
    if (holds_hounsfield_units(volume)) {
        listener.note("Taking the values as Hounsfield units");
        std::ranges::for_each(volume.values(), [water = static_cast<float>(settings.water)](float& value) {
            value = water * density_from_hu(value);
        });
    }
    return volume;
}

Vector3 isocentre_of(const ProjectSettings& settings, const Grid& grid, const JobListener& listener) {
    if (const auto given = point_setting(settings.isocenter, "isocenter")) {
        return *given;
    }
    const Eigen::Array3d origin = grid.index_of(Vector3::Zero());
    if ((origin >= -0.5).all() && (origin <= Eigen::Array3d(grid.size[0], grid.size[1], grid.size[2]) - 0.5).all()) {
        return Vector3::Zero();
    }
    listener.note(
        fmt::format("No --isocenter was given: taking the volume's centre, {:.1f}", fmt::join(grid.centre_mm(), ",")));
    return grid.centre_mm();
}

}  // namespace

void run_project(const ProjectSettings& settings, const JobListener& listener) {
    check_settings(settings);
    if (settings.volume.empty() || settings.output.empty()) {
        throw SettingError("name the volume to project, and with -o the stack to write");
    }
    check_volume_name(settings.output);
    const auto device = announce(open_device(device_options(settings.compute)), listener);
    const VirtualScanner scanner(settings.orbit);
    const auto geometry_file = std::filesystem::path(settings.output).concat(".xml");
    const auto inputs = with_files_of({}, {settings.volume, settings.orbit.geometry});
    check_outputs_apart({settings.output, geometry_file}, inputs);
    std::list<PendingFile> outputs;
    const PendingFile& stack_file = outputs.emplace_back(settings.output);
    Volume stack = scanner.empty_stack();

    const Volume volume = read_attenuation(settings, listener);
    const Vector3 isocentre = isocentre_of(settings, volume.grid(), listener);
    ScanGeometry geometry = scanner.geometry;
    for (ViewGeometry& view : geometry.views) {
        view.source_mm += isocentre;
        view.first_pixel_mm += isocentre;
    }
    const ProjectionReport report = device->project(volume, geometry, stack, listener.progress);
    write_volume(stack, stack_file);
    outputs.emplace_back(geometry_file).write(rtk_geometry_text(scanner.poses));
    outputs.emplace_back(record_file(settings.output))
        .write(settings_text(settings, common_record(*device, inputs, {{"kernel", report.variant}})));
    commit_all(outputs, listener.progress);
    listener.note(fmt::format("Wrote {}: {} views of {} x {} pixels", settings.output.string(), scanner.poses.size(),
                              scanner.layout.size.columns, scanner.layout.size.rows));
}

}  // namespace conetrack
