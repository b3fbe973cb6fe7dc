#include "recon/iterative/first_estimate.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace conetrack {
namespace {

/// The first and the last slice that every view sees, at a distance from the axis.
Vector2 seen_slices(const UprightScan& scan, const Grid& grid, double radius_mm) {
    Vector2 seen(-std::numeric_limits<double>::max(), std::numeric_limits<double>::max());
    for (const UprightPanel& view : scan.views) {
        const ViewWeights& panel = view.weights;
        const double slices_per_mm = 1 / (panel.distance_mm * grid.spacing_mm.z());
        const double source = grid.index_of(view.source_mm).z();
        for (const double depth_mm : {view.radius_mm - radius_mm, view.radius_mm + radius_mm}) {
            seen[0] = std::max(seen[0], source + panel.height_mm(0) * depth_mm * slices_per_mm);
            seen[1] = std::min(seen[1], source + panel.height_mm(scan.panel.rows - 1) * depth_mm * slices_per_mm);
        }
    }
    return seen;
}

/// FDK fades towards the cone's ends. The rays there would make up for that all along their way, and brighten the last
/// slices, so each column goes on with its last whole value.
void continue_past_the_cone(const UprightScan& scan, const Domain& domain, Volume& volume) {
    const Grid& grid = domain.grid;
    const Vector2 at_axis = seen_slices(scan, grid, 0);
    const Vector2 per_mm = (seen_slices(scan, grid, domain.radius_mm) - at_axis) / domain.radius_mm;
    const double last_slice = grid.size[2] - 1;
    tbb::parallel_for(0, grid.size[1], [&](int y) {
        std::vector<std::pair<int, int>> ranges;
        for (int x = 0; x < grid.size[0]; ++x) {
            const double radius_mm = (Vector2(x, y).cwiseProduct(grid.spacing_mm.head<2>()) - domain.axis_mm).norm();
            const Vector2 seen = (at_axis + radius_mm * per_mm).cwiseMax(0).cwiseMin(last_slice);
            const bool is_seen = std::ceil(seen[0]) <= std::floor(seen[1]);
            ranges.emplace_back(is_seen ? std::ceil(seen[0]) : 0, is_seen ? seen[1] : last_slice);
        }
        for (int z = 0; z < grid.size[2]; ++z) {
            for (int x = 0; x < grid.size[0]; ++x) {
                if (const int nearest = std::clamp(z, ranges[x].first, ranges[x].second); nearest != z) {
                    volume.at(x, y, z) = volume.at(x, y, nearest);
                }
            }
        }
    });
}

}  // namespace

Volume first_estimate(Device& device, const ScanGeometry& geometry, const ProjectionSource& source,
                      const Domain& domain, FdkOptions options, const Progress& progress) {
    const UprightScan scan(geometry);
    const Coverage coverage(scan);
    // Iterations soon bring back the detail that views hold, but are slow to remove noise and streaks. So the window
    // ends at the voxels' own Nyquist frequency, and beyond it only for views that are dense enough to leave no
    // streaks.
    const double voxel_mm = domain.grid.spacing_mm.head<2>().minCoeff();
    const double widening = std::clamp(0.65 * geometry.view_count() * voxel_mm / coverage.radius_mm, 1.0, 2.5);
    options.filter = FilterWindow::hann;
    options.cutoff *= std::min(widening * coverage.column_pitch_mm / voxel_mm, 1.0);
    options.mask = true;
    Volume volume(domain.grid);
    fdk(device, geometry, source, domain.grid, volume, options, progress);
    continue_past_the_cone(scan, domain, volume);
    return volume;
}

}  // namespace conetrack
