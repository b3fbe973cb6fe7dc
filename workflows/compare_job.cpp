#include "workflows/compare_job.h"

#include <fmt/ranges.h>
#include <oneapi/tbb/parallel_for.h>

#include <cmath>

#include "datasets/planning_files.h"
#include "workflows/job.h"

namespace conetrack {
namespace {

bool have_same_voxels(const Grid& a, const Grid& b) {
    const Vector3 far_corner(a.size[0], a.size[1], a.size[2]);
    const double tolerance_mm = 0.01 * a.spacing_mm.minCoeff();
    return a.size == b.size && a.direction.isApprox(b.direction, 1e-4) &&
           (a.origin_mm - b.origin_mm).norm() < tolerance_mm &&
           (a.position_mm(far_corner) - b.position_mm(far_corner)).norm() < tolerance_mm;
}

std::string placed(const Grid& grid) {
    return fmt::format("{} from ({:.6g})", describe(grid), fmt::join(grid.origin_mm, ", "));
}

}  // namespace

Comparison compare_volumes(const std::filesystem::path& volume_file, const std::filesystem::path& reference_file) {
    Volume volume = read_planning_ct(volume_file).values;
    Volume reference = read_planning_ct(reference_file).values;
    const Grid& grid = volume.grid();
    if (!have_same_voxels(grid, reference.grid())) {
        throw FileError(volume_file, fmt::format("has {}, but {} has {}; the grids must be the same", placed(grid),
                                                 reference_file.string(), placed(reference.grid())));
    }
    enum Sum : std::uint8_t { error, error_squared, reference_squared, largest_error, count };
    Eigen::Array<double, count, Eigen::Dynamic> sums(count, grid.size[2]);
    tbb::parallel_for(0, grid.size[2], [&](int z) {
        const auto values = [&](Volume& from) {
            return Eigen::Map<Eigen::ArrayXf>(from.slice(z).data(), std::ssize(from.slice(z))).cast<double>();
        };
        const auto difference = values(volume) - values(reference);
        sums.col(z) << difference.sum(), difference.square().sum(), values(reference).square().sum(),
            difference.abs().maxCoeff();
    });
    if (!sums.allFinite()) {
        throw FileError(sums.row(reference_squared).allFinite() ? volume_file : reference_file,
                        "has values that are NaN or infinite");
    }
    const auto mean = [&](Sum which) { return sums.row(which).sum() / static_cast<double>(grid.voxels()); };
    return {.bias = mean(error),
            .rmse = std::sqrt(mean(error_squared)),
            .largest = sums.row(largest_error).maxCoeff(),
            .reference_rms = std::sqrt(mean(reference_squared))};
}

}  // namespace conetrack
