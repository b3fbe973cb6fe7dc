#include "workflows/simulate_job.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "datasets/rtk_geometry.h"
#include "datasets/simulated_scan.h"
#include "datasets/volume_writer.h"
#include "kernels/cpu/parallel.h"
#include "workflows/output_form.h"
#include "workflows/settings_file.h"
#include "workflows/virtual_scanner.h"

namespace conetrack {

namespace {

Volume sampled(const Phantom& phantom, const Grid& grid, const Progress& progress) {
    Volume volume(grid);
    for_each_index(grid.size[2], "Sampling", progress, [&](int z) { phantom.sample(grid, z, volume.slice(z)); });
    return volume;
}

std::string breathing_truth(const ScanGeometry& geometry, double fps) {
    std::string text = "time_s,x_px,y_px,lr_mm,si_mm,ap_mm\n";
    for (int frame = 0; frame < geometry.view_count(); ++frame) {
        const Vector3 place_mm = breathing_shift_mm(frame / fps);
        text +=
            fmt::format("{:.4f},{:.4f},{:.4f}\n", frame / fps, fmt::join(geometry.views[frame].project(place_mm), ","),
                        fmt::join((lps_from_iec().transpose() * place_mm).eval(), ","));
    }
    return text;
}

}  // namespace

void run_simulate(const SimulateSettings& settings, const JobListener& listener) {
    check_settings(settings);
    if (settings.breathing && (settings.phantom != "thorax" || settings.truth)) {
        throw SettingError("--breathing is for the thorax, and writes its own truth");
    }
    const VirtualScanner scanner(settings.orbit);
    const Phantom still =
        settings.breathing ? Phantom::breathing_thorax(Vector3::Zero()) : Phantom::named(settings.phantom);
    const auto phantom_at = [&](int view) {
        return settings.breathing ? Phantom::breathing_thorax(breathing_shift_mm(view / settings.fps)) : still;
    };
    const SimulatedScan scan(phantom_at, scanner.geometry, settings.photons, settings.seed);
    Volume stack = scanner.empty_stack();
    prepare_output_folder(settings.output, "simulation.json",
                          {"projections.mha", "geometry.xml", "truth.mha", "truth.csv", "ct.mha", "target.mha"});

    std::list<PendingFile> outputs;
    const auto output = [&](const char* name) -> const PendingFile& {
        return outputs.emplace_back(settings.output / name);
    };
    // Exact projections are worked out on the host, whichever device is named.
    const auto host = open_device({.name = "cpu", .threads = settings.compute.threads}).device;
    host->with_threads([&] {
        if (settings.truth) {
            const UprightScan upright(scanner.geometry);
            write_volume(InOutputFrame(sampled(still, job_grid(settings.grid, upright.orbit, Coverage(upright)),
                                               listener.progress),
                                       settings.grid),
                         output("truth.mha"));
        }
        if (settings.breathing) {
            Volume ct = sampled(still, Phantom::planning_grid(), listener.progress);
            to_hounsfield(ct, {});
            write_volume(ct, output("ct.mha"));
            write_volume(
                sampled(Phantom::resting_target(), Grid::centred({40, 40, 40}, Vector3::Ones()), listener.progress),
                output("target.mha"));
            output("truth.csv").write(breathing_truth(scanner.geometry, settings.fps));
        }
        for_each_index(scanner.geometry.view_count(), "Projecting", listener.progress,
                       [&](int view) { scan.read_as_float(view, stack.slice(view)); });
    });
    write_volume(stack, output("projections.mha"));
    output("geometry.xml").write(rtk_geometry_text(scanner.poses));
    output("simulation.json")
        .write(settings_text(settings, common_record(*host, with_files_of({}, {settings.orbit.geometry}))));
    commit_all(outputs, listener.progress);
    listener.note(fmt::format("Wrote a simulated {}{} scan to {}: {} views of {} x {} pixels",
                              settings.breathing ? "breathing " : "", settings.phantom, settings.output.string(),
                              scanner.poses.size(), scanner.layout.size.columns, scanner.layout.size.rows));
}

}  // namespace conetrack
