// Scans and volumes in files.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <oneapi/tbb/enumerable_thread_specific.h>

#include "core/limits.h"
#include "datasets/planning_files.h"
#include "kernels/cpu/parallel.h"
#include "kernels/views/cpu_view_reader.h"
#include "python/bindings.h"
#include "python/jobs.h"
#include "python/values.h"
#include "workflows/output_form.h"
#include "workflows/recon_job.h"
#include "workflows/recon_run.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

struct ReadSettings {
    ReconSettings all;

    static void visit(auto& s, auto& visitor) {
        ScanSettings::visit(s.all.input, visitor);
        PixelSettings::visit(s.all.pixels, visitor);
        CorrectionSettings::visit(s.all.corrections, visitor);
    }
};

PreparedScan prepare(const ReconSettings& settings, const JobListener& listener) {
    PreparedScan prepared = Preparation(open_projections(settings.input, listener)).prepare(settings, listener);
    listener.note(describe(prepared.scan));
    note_assumptions(settings.input, prepared.scan.stack, listener);
    return prepared;
}

nb::tuple read_scan(const nb::dict& keywords, nb::handle progress) {
    const ReconSettings settings = settings_of<ReadSettings>(keywords).all;
    ScanGeometry geometry;
    std::string description;
    Buffer<float> views;
    run_job(progress, [&](const JobListener& listener) {
        const PreparedScan prepared = prepare(settings, listener);
        geometry = prepared.scan.geometry;
        description = describe(prepared.scan);
        const std::size_t pixels = geometry.panel.pixels();
        check_host_memory(static_cast<double>(sizeof(float) * pixels * geometry.views.size()), "holding the scan");
        views = Buffer<float>(pixels * geometry.views.size());
        const CorrectionPlan correction = plan_correction(prepared.corrections, geometry);
        tbb::enumerable_thread_specific<CpuViewReader> readers(
            fastest_simd_target(), std::cref(prepared.calibration->pixels), std::cref(correction),
            std::cref(*prepared.scan.stack.source), 0);
        for_each_index(geometry.view_count(), "Reading", listener.progress, [&](int view) {
            readers.local().read(view);
            std::copy_n(readers.local().line_integrals(), pixels, views.data() + view * pixels);
        });
    });
    float* const first = views.data();
    const auto [columns, rows] = geometry.panel;
    return nb::make_tuple(
        array_owning(std::move(views), first,
                     {geometry.views.size(), static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)}),
        fields_of(geometry), description);
}

nb::list list_of(std::vector<Volume> volumes) {
    nb::list all;
    for (Volume& volume : volumes) {
        all.append(fields_of(std::move(volume)));
    }
    return all;
}

nb::list reconstruct_scan(SharedDevice& shared, const nb::dict& keywords, nb::handle progress) {
    const auto settings = settings_of<ReconSettings>(keywords);
    const PhaseSettings& breathing = settings.breathing;
    if (!settings.output.empty() || !settings.preview.empty() || !breathing.mean.empty() || !breathing.mip.empty()) {
        throw SettingError("reconstruct writes no file; recon does");
    }
    std::vector<Volume> volumes;
    shared.run(progress, [&](Device& device, const JobListener& listener) {
        check_recon_settings(settings, listener);
        const PreparedScan prepared = prepare(settings, listener);
        volumes = empty_volumes(prepared);
        reconstruct(prepared, device, volumes, listener);
        for (Volume& volume : volumes) {
            if (settings.hu) {
                to_hounsfield(volume, prepared.settings.hounsfield.scale());
            }
            if (settings.grid.frame == "iec") {
                const InOutputFrame seen(volume, settings.grid);
                Volume turned(seen.grid());
                for_each_index(turned.grid().size[2],
                               [&](int z) { static_cast<void>(seen.read_slice(z, turned.slice(z))); });
                volume = std::move(turned);
            }
        }
    });
    return list_of(std::move(volumes));
}

void recon(const nb::dict& keywords, nb::handle progress) {
    const auto settings = settings_of<ReconSettings>(keywords);
    run_job(progress, [&](const JobListener& listener) { run_recon(settings, listener); });
}

nb::list read_volume_file(const fs::path& path) {
    std::vector<Volume> volumes;
    run_job(nb::none(), [&](const JobListener&) { volumes = read_volumes_at(path); });
    return list_of(std::move(volumes));
}

void write_volume_file(const fs::path& path, const nb::list& arrays, nb::handle given_grid) {
    const Grid grid = grid_of(given_grid);
    std::vector<Voxels> held;
    for (const nb::handle array : arrays) {
        held.push_back(nb::cast<Voxels>(array));
    }
    run_job(nb::none(), [&](const JobListener& listener) {
        std::vector<std::unique_ptr<const VolumeSource>> volumes;
        std::vector<const VolumeSource*> sources;
        sources.reserve(held.size());
        for (const Voxels& array : held) {
            sources.push_back(volumes.emplace_back(source_of(array, grid)).get());
        }
        std::list<PendingFile> files;
        write_volumes(sources, files.emplace_back(path));
        commit_all(files, listener.progress);
    });
}

}  // namespace

void bind_files(nb::module_& core, nb::dict& keywords) {
    using nb::arg;
    core.def("read_scan", read_scan, arg(), arg().none());
    core.def("reconstruct_scan", reconstruct_scan, arg(), arg(), arg().none());
    core.def("recon", recon, arg(), arg().none());
    core.def("read_volumes", read_volume_file);
    core.def("write_volumes", write_volume_file);
    keywords["ScanSettings"] = describe(list_settings(ReadSettings()));
    keywords["ReconSettings"] = describe(list_settings(ReconSettings()));
}

}  // namespace conetrack
