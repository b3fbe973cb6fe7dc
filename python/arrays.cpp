// Geometry, reconstruction and projection, from arrays to arrays.
#include <nanobind/stl/optional.h>
#include <oneapi/tbb/task_group.h>

#include <optional>
#include <utility>
#include <vector>

#include "python/bindings.h"
#include "python/jobs.h"
#include "python/values.h"
#include "workflows/pixel_values.h"
#include "workflows/recon_job.h"

namespace conetrack {
namespace {

struct SolverSettings {
    ReconSettings all;

    static void visit(auto& s, auto& visitor) {
        MethodSettings::visit(s.all.method, visitor);
        IterationSettings::visit(s.all.iteration, visitor);
    }
};

nb::tuple geometry_from_poses(const nb::ndarray<const double, nb::shape<-1, 9>, nb::c_contig, nb::device::cpu>& numbers,
                              int columns, int rows, double across_mm, double down_mm) {
    std::vector<GantryPose> poses;
    for (std::size_t view = 0; view < numbers.shape(0); ++view) {
        const double* const n = &numbers(view, 0);
        poses.push_back({n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8]});
    }
    const ScanGeometry geometry = make_geometry(
        poses, PanelLayout::centred({.columns = columns, .rows = rows}, Vector2(across_mm, down_mm).asDiagonal()));
    geometry.validate();
    return fields_of(geometry);
}

nb::tuple fitted_grid(nb::handle geometry, const nb::dict& keywords) {
    const UprightScan scan(geometry_of(geometry));
    return fields_of(job_grid(settings_of<GridSettings>(keywords), scan.orbit, Coverage(scan)));
}

std::vector<float> values_of(const std::optional<Picture>& picture, PanelSize panel) {
    if (!picture) {
        return {};
    }
    if (std::cmp_not_equal(picture->shape(0), panel.rows) || std::cmp_not_equal(picture->shape(1), panel.columns)) {
        throw SettingError("flat and dark must have the shape of a projection");
    }
    return {picture->data(), picture->data() + picture->size()};
}

void warn_of_coverage(const ScanGeometry& geometry, const JobListener& listener) {
    try {
        std::ranges::for_each(Coverage(UprightScan(geometry)).warnings, listener.warning);
    } catch (const GeometryError&) {  // NOLINT(bugprone-empty-catch): the reconstruction throws it too.
    }
}

void reconstruct_array(SharedDevice& shared, const Stack& projections, nb::handle given_geometry, nb::handle given_grid,
                       const Result& out, bool has_intensities, const std::optional<Picture>& flat,
                       const std::optional<Picture>& dark, std::optional<double> air, const nb::dict& keywords,
                       nb::handle progress) {
    const ReconSettings settings = settings_of<SolverSettings>(keywords).all;
    const ScanGeometry geometry = geometry_of(given_geometry);
    const Grid grid = grid_of(given_grid);
    shared.run(progress, [&](Device& device, const JobListener& listener) {
        check_recon_settings(settings, listener);
        const auto source = source_of(projections);
        const auto volume = store_of(out, grid);
        check_pairing(geometry, *source);
        tbb::task_group warning;  // Beside the job, of which it would be a few percent on a GPU.
        const std::shared_ptr<void> waiting(nullptr, [&](void*) { warning.wait(); });
        warning.run([&] { warn_of_coverage(geometry, listener); });
        FdkOptions options = fdk_options(settings.method);
        if (has_intensities) {
            DetectorResponse response{
                .intensities = true, .dark = values_of(dark, geometry.panel), .flats = {}, .air_level = air};
            if (flat) {
                response.flats.push_back({.pixels = values_of(flat, geometry.panel)});
            }
            Calibration calibration = ViewSample(*source).calibrate(response, geometry);
            note_air(calibration, listener);
            options.calibration = std::move(calibration.pixels);
        }
        if (const auto iterative = iterative_options(settings, options)) {
            reconstruct_iteratively(device, geometry, *source, grid, *volume, *iterative, listener.progress);
        } else {
            fdk(device, geometry, *source, grid, *volume, options, listener.progress);
        }
    });
}

void project_array(SharedDevice& shared, const Voxels& volume, nb::handle given_geometry, nb::handle given_grid,
                   const Result& out, nb::handle progress) {
    const ScanGeometry geometry = geometry_of(given_geometry);
    const Grid grid = grid_of(given_grid);
    shared.run(progress, [&](Device& device, const JobListener& listener) {
        const Grid stack{.size = {geometry.panel.columns, geometry.panel.rows, geometry.view_count()}};
        device.project(*source_of(volume, grid), geometry, *store_of(out, stack), listener.progress);
    });
}

void backproject_array(SharedDevice& shared, const Stack& projections, nb::handle given_geometry, nb::handle given_grid,
                       const Result& out, nb::handle progress) {
    const ScanGeometry geometry = geometry_of(given_geometry);
    const Grid grid = grid_of(given_grid);
    shared.run(progress, [&](Device& device, const JobListener& listener) {
        const auto source = source_of(projections);
        check_pairing(geometry, *source);
        device.backproject(*source, geometry, grid, *store_of(out, grid), listener.progress);
    });
}

}  // namespace

void bind_arrays(nb::module_& core, nb::dict& keywords) {
    using nb::arg;
    core.def("geometry_from_poses", geometry_from_poses);
    core.def("fitted_grid", fitted_grid);
    // A converted `out` would be a copy, which the caller never sees.
    core.def("reconstruct_array", reconstruct_array, arg(), arg(), arg(), arg(), arg().noconvert(), arg(), arg().none(),
             arg().none(), arg().none(), arg(), arg().none());
    core.def("project_array", project_array, arg(), arg(), arg(), arg(), arg().noconvert(), arg().none());
    core.def("backproject_array", backproject_array, arg(), arg(), arg(), arg(), arg().noconvert(), arg().none());
    keywords["MethodSettings"] = describe(list_settings(MethodSettings()));
    keywords["IterationSettings"] = describe(list_settings(IterationSettings()));
}

}  // namespace conetrack
