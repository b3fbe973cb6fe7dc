#include "recon/preview.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/numbers.h"
#include "core/stopwatch.h"
#include "recon/thinned_scan.h"

namespace conetrack {
namespace {

constexpr int least_views = 120;
constexpr int least_side = 16;
constexpr double quick_seconds = 1 / 60.0;

/// A line integral, a filtered panel that may be twice as wide, and working memory.
constexpr double kept_bytes_a_pixel = 3.5 * sizeof(float);

PanelSize binned(PanelSize panel, int bin) {
    return {.columns = panel.columns / bin, .rows = panel.rows / bin};
}

/// Halves the pixels' number along the panel and the number of views in turn.
Thinning thinning_for(const StackShape& shape, double most_pixels) {
    Thinning thinning{.bin = 1, .views = shape.views};
    for (bool views_next = false;; views_next = !views_next) {
        const PanelSize panel = binned(shape.panel, thinning.bin);
        const bool can_bin = std::min(panel.columns, panel.rows) >= 2 * least_side;
        const bool can_skip = thinning.views >= 2 * least_views;
        if (static_cast<double>(panel.pixels()) * thinning.views <= most_pixels || !(can_bin || can_skip)) {
            return thinning;
        }
        if (can_skip && (views_next || !can_bin)) {
            thinning.views = divide_up(thinning.views, 2);
        } else {
            thinning.bin *= 2;
        }
    }
}

Sampling sampling_of(Thinning thinning, int views) {
    return {.views = spread_indices(thinning.views, views), .column_bin = thinning.bin, .row_bin = thinning.bin};
}

Grid coarsened(const Grid& grid, double most_pixels) {
    const auto [x, y, z] = grid.size;
    const auto factor = static_cast<int>(std::ceil(std::sqrt((1.0 * x * y + 1.0 * x * z + 1.0 * y * z) / most_pixels)));
    std::array<int, 3> size{};
    std::ranges::transform(grid.size, size.begin(), [&](int count) { return divide_up(count, factor); });
    return Grid::centred(size, grid.spacing_mm.cwiseProduct(as_vector(grid.size)).cwiseQuotient(as_vector(size)),
                         grid.centre_mm(), grid.direction);
}

}  // namespace

bool Preview::Level::is_filtered_for(const PreviewRequest& request) const {
    const auto choices = [](const FdkOptions& options) {
        return std::tuple(options.filter, options.cutoff, options.extend, options.corrections);
    };
    return filtered_for && filtered_for->geometry.views == request.geometry.views &&
           choices(filtered_for->options) == choices(request.options);
}

Preview::Preview(Device& device, const ProjectionSource& source, PixelCalibration calibration)
    : device_(&device), source_(&source), calibration_(std::move(calibration)) {
    // The other half is for a whole reconstruction meanwhile.
    const double fitting_pixels = static_cast<double>(device.memory_budget()) / 2 / kept_bytes_a_pixel;
    full_.thinning = thinning_for(source.shape(), fitting_pixels);
    draft_.thinning = thinning_for(source.shape(), std::min(fitting_pixels / 4, device.pace().filtered_pixels));
}

bool Preview::needs_draft(const PreviewRequest& request) const {
    const double seconds = full_.backprojection_seconds + (full_.is_filtered_for(request) ? 0 : full_.filter_seconds);
    return draft_.thinning != full_.thinning && (full_.backprojection_seconds == 0 || seconds > quick_seconds);
}

PreviewPicture Preview::reconstruct(const PreviewRequest& request, Detail detail, const Progress& progress) {
    check_pairing(request.geometry, *source_);
    Level& level = detail == Detail::draft ? draft_ : full_;
    const Sampling sampling = sampling_of(level.thinning, request.geometry.view_count());
    return device_->with_threads([&] {
        if (!level.scan) {
            level.scan = device_->keep(ThinnedLineIntegrals(*source_, calibration_, sampling), progress);
        }
        const Stopwatch whole;
        const double compiled_before_s = level.scan->report().compile_seconds;
        const auto seconds = [&] {
            return whole.seconds() - (level.scan->report().compile_seconds - compiled_before_s);
        };
        const Grid grid = detail == Detail::draft
                              ? coarsened(request.grid, device_->pace().slice_samples / level.thinning.views)
                              : request.grid;
        FdkOptions options = request.options;
        options.calibration = {};
        options.binning = level.thinning.bin;
        if (!options.shifts_mm.empty()) {
            options.shifts_mm.clear();
            for (const int view : sampling.views) {
                options.shifts_mm.push_back(request.options.shifts_mm.at(view));
            }
        }
        const FbpPlan plan = plan_fdk(sampling.geometry(request.geometry), grid, options);
        if (!level.is_filtered_for(request)) {
            level.filtered_for.reset();
            level.scan->filter(plan.correction, plan.filter, progress);
            level.filtered_for = request;
            level.filter_seconds = seconds();
        }
        const VoxelIndex through = nearest_voxel(grid, request.through_mm);
        PreviewPicture picture{.slices = {.grid = grid,
                                          .through = through,
                                          .images = level.scan->backproject(plan.backprojection, through, progress)},
                               .thinning = level.thinning,
                               .report = level.scan->report(),
                               .seconds = seconds()};
        level.backprojection_seconds = picture.report.backprojection_seconds;
        return picture;
    });
}

}  // namespace conetrack
