#include "workflows/simulate_job.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <list>
#include <mutex>

#include "datasets/rtk_geometry.h"
#include "datasets/simulated_scan.h"
#include "datasets/volume_file.h"
#include "workflows/settings_file.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

std::vector<GantryPose> poses_of(const SimulateSettings& settings) {
    if (!settings.geometry.empty()) {
        return read_rtk_geometry(settings.geometry);
    }
    const GantryPose first{.source_to_axis_mm = settings.sad,
                           .source_to_panel_mm = settings.sdd,
                           .panel_offset_x_mm = settings.panel_offset};
    return circular_orbit(first, settings.views, settings.arc / settings.views);
}

PanelLayout layout_of(const SimulateSettings& settings) {
    if (settings.panel.size() != 2) {
        throw SettingError("--panel takes two numbers, as COLUMNS,ROWS");
    }
    return PanelLayout::centred({.columns = settings.panel[0], .rows = settings.panel[1]}, settings.pitch);
}

void fill_slices(Volume& volume, std::string_view stage, const Progress& progress,
                 const std::function<void(int, std::span<float>)>& fill) {
    const int slices = volume.grid().size[2];
    std::mutex reporting;
    int done = 0;
    tbb::parallel_for(0, slices, [&](int z) {
        fill(z, volume.slice(z));
        const std::scoped_lock lock(reporting);
        progress.report(stage, static_cast<double>(++done) / slices);
    });
}

void prepare_folder(const fs::path& folder) {
    if (folder.empty()) {
        throw SettingError("name the folder to write, with -o");
    }
    if (std::error_code failure; !fs::create_directories(folder, failure) && failure) {
        throw FileError(folder, "cannot be made a folder: " + failure.message());
    }
    if (!fs::exists(folder / "simulation.json") &&
        (fs::exists(folder / "projections.mha") || fs::exists(folder / "geometry.xml"))) {
        throw FileError(folder, "holds a scan that was not simulated here; choose another folder");
    }
}

}  // namespace

ScanGeometry simulated_geometry(const SimulateSettings& settings) {
    return make_geometry(poses_of(settings), layout_of(settings));
}

void run_simulate(const SimulateSettings& settings, const JobListener& listener) {
    check_settings(settings);
    const Phantom phantom = Phantom::named(settings.phantom);
    const PanelLayout layout = layout_of(settings);
    const std::vector<GantryPose> poses = poses_of(settings);
    const ScanGeometry geometry = make_geometry(poses, layout);
    const SimulatedScan scan(phantom, geometry, settings.photons, settings.seed);
    Volume stack({.size = {layout.size.columns, layout.size.rows, geometry.view_count()},
                  .spacing_mm = {settings.pitch, settings.pitch, 1},
                  .origin_mm = {layout.first_pixel_mm.x(), layout.first_pixel_mm.y(), 0}});
    prepare_folder(settings.output);

    std::list<PendingFile> outputs;
    const auto output = [&](const char* name) -> const PendingFile& {
        return outputs.emplace_back(settings.output / name);
    };
    // Exact projections are worked out on the host, whichever device is named.
    const auto host = open_device({.name = "cpu", .threads = settings.compute.threads}).device;
    host->with_threads([&] {
        if (settings.truth) {
            const UprightScan upright(geometry);
            Volume truth(job_grid(settings.grid, upright.orbit, Coverage(upright)));
            fill_slices(truth, "Sampling", listener.progress,
                        [&](int z, std::span<float> slice) { phantom.sample(truth.grid(), z, slice); });
            write_volume(in_output_frame(std::move(truth), settings.grid), output("truth.mha"));
        }
        fill_slices(stack, "Projecting", listener.progress,
                    [&](int view, std::span<float> image) { scan.read_view(view, std::as_writable_bytes(image)); });
    });
    write_volume(stack, output("projections.mha"));
    output("geometry.xml").write(rtk_geometry_text(poses));
    output("simulation.json")
        .write(settings_text(settings, {{"conetrack", CONETRACK_VERSION}, {"device", host->info().name}}));
    listener.progress.throw_if_cancelled();
    for (const PendingFile& file : outputs) {
        file.commit();
    }
    listener.note(fmt::format("Wrote a simulated {} scan to {}: {} views of {} x {} pixels", settings.phantom,
                              settings.output.string(), geometry.view_count(), layout.size.columns, layout.size.rows));
}

}  // namespace conetrack
