#include "recon/iterative/surroundings.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/slices.h"

namespace conetrack {
namespace {

/// That of the voxel at which half the object's mass is in denser ones.
float main_attenuation(const Volume& volume) {
    const std::span values = volume.values();
    std::vector<float> sample;
    for (const float share : noise(20000, 1)) {
        sample.push_back(
            std::max(values[static_cast<std::size_t>(share * static_cast<double>(values.size() - 1))], 0.0F));
    }
    std::ranges::sort(sample);
    std::vector<float> masses(sample.size());
    std::partial_sum(sample.begin(), sample.end(), masses.begin());
    return sample[std::ranges::lower_bound(masses, masses.back() / 2) - masses.begin()];
}

/// Of a coarse column of voxels: what is not among the region's voxels.
float share_outside(const Domain& region, const Grid& coarse, int x, int y) {
    constexpr int samples = 8;
    const Grid& fine = region.grid;
    const Vector2 centre = fine.index_of(coarse.position_mm(Vector3(x, y, 0))).head<2>();
    const Vector2 side = coarse.spacing_mm.cwiseQuotient(fine.spacing_mm).head<2>();
    int outside = 0;
    for (int k = 0; k < samples * samples; ++k) {
        const Vector2 offset(sample_offset(k % samples, samples), sample_offset(k / samples, samples));
        const Eigen::Array2d voxel = (centre + side.cwiseProduct(offset)).array().round();
        const bool is_inside =
            (voxel >= 0).all() && voxel.x() < fine.size[0] && voxel.y() < fine.size[1] &&
            (voxel.matrix().cwiseProduct(fine.spacing_mm.head<2>()) - region.axis_mm).norm() < region.radius_mm;
        outside += is_inside ? 0 : 1;
    }
    return static_cast<float>(outside) / (samples * samples);
}

}  // namespace

void extend_object(Problem& problem, const Domain& domain, double field_radius_mm, Volume& start,
                   const Progress& progress) {
    problem.unseen = problem.space->allocate(problem.volume.size());
    problem.space->apply(IsZero(), problem.unseen, problem.volume);
    const float material = main_attenuation(start);
    const double first_guess_mm = 0.1 * field_radius_mm;
    const Grid& grid = domain.grid;
    for (int y = 0; y < grid.size[1]; ++y) {
        for (int x = 0; x < grid.size[0]; ++x) {
            const double radius_mm = (Vector2(x, y).cwiseProduct(grid.spacing_mm.head<2>()) - domain.axis_mm).norm();
            start.at(x, y, 0) = static_cast<float>(material * (1 - (radius_mm - field_radius_mm) / first_guess_mm));
        }
    }
    tbb::parallel_for(1, grid.size[2], [&](int z) { start.write_slice(z, start.slice(0)); });
    fill_unseen(problem, upload_columns(*problem.space, start), material, progress);
}

Surroundings::Surroundings(Level whole, const Problem& solved, const Domain& region)
    : whole_(std::move(whole)), volume_(whole_.domain.grid), projections_({.size = whole_.views_size()}) {
    const Grid& coarse = whole_.domain.grid;
    Volume volume(coarse);
    Image outside(coarse.size[1], coarse.size[0]);
    tbb::parallel_for(0, coarse.size[1], [&](int y) {
        for (int x = 0; x < coarse.size[0]; ++x) {
            outside(y, x) = share_outside(region, coarse, x, y);
        }
    });
    const std::span starts = solved.subset_starts;
    for (std::size_t phase = 0; phase < solved.phases.size(); ++phase) {
        download_columns(*solved.space, solved.phases[phase], volume_);
        tbb::parallel_for(0, coarse.size[2], [&](int z) {
            std::ranges::transform(volume_.slice(z), pixels_of(outside), volume.slice(z).begin(), std::multiplies());
        });
        const Field columns = upload_columns(*solved.space, volume);
        for (std::size_t subset = phase; subset + 1 < starts.size(); subset += solved.phases.size()) {
            solved.pair->forward(columns, starts[subset],
                                 solved.data.slices(starts[subset], starts[subset + 1] - starts[subset]));
        }
    }
    solved.space->download(solved.data, projections_);
}

void Surroundings::fill_in(const Domain& region, Volume& start) const {
    const Grid& fine = region.grid;
    const std::vector<IndexSpan> spans = region.spans();
    std::array<std::vector<int>, 3> nearest;
    for (int axis = 0; axis < 3; ++axis) {
        for (int index = 0; index < fine.size.at(axis); ++index) {
            nearest.at(axis).push_back(
                nearest_voxel(volume_.grid(), fine.position_mm(index * Vector3::Unit(axis))).at(axis));
        }
    }
    tbb::parallel_for(0, fine.size[2], [&](int z) {
        for (int y = 0; y < fine.size[1]; ++y) {
            for (int x = spans[fine.size[0] + y].first; x < spans[fine.size[0] + y].end; ++x) {
                if (float& value = start.at(x, y, z); value == 0) {
                    value = volume_.at(nearest[0][x], nearest[1][y], nearest[2][z]);
                }
            }
        }
    });
}

void Surroundings::subtract(const Level& region, const Problem& problem, const Progress& progress) const {
    Workspace& space = *problem.space;
    const FieldSize size = whole_.views_size();
    const Field sums = space.allocate(problem.data.size());
    space.rebin(region.panels.rebinning(whole_.panels),
                ArraySource({.columns = size[0], .rows = size[1]}, projections_.values()), sums,
                space.allocate(sums.size()), progress);
    const double planes_per_plane = whole_.domain.grid.spacing_mm.x() / region.domain.grid.spacing_mm.x();
    space.apply(Combination{1, static_cast<float>(-planes_per_plane)}, problem.data, problem.data, sums);
}

}  // namespace conetrack
