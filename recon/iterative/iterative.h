#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "recon/fdk.h"
#include "recon/phase_bins.h"

namespace conetrack {

enum class Solver : std::uint8_t { cgls, os_sart, tv };

inline constexpr std::array<std::string_view, 3> solver_names{"cgls", "os-sart", "tv"};

struct IterativeOptions {
    Solver solver = Solver::tv;
    int iterations = 0;        ///< Passes over the views. 0 stops when little changes.
    int subsets = 0;           ///< 0 chooses. CGLS takes all views at once.
    double tv_strength = 1;    ///< Times what the scan's noise calls for.
    double time_strength = 1;  ///< The same from phase to phase.
    bool start_from_fdk = true;
    bool non_negative = true;
    bool binned = true;  ///< Pixels finer than the voxels are averaged to their size.
    FdkOptions fdk{};  ///< Its calibration, corrections and mask hold for the whole method, and the rest for the start.
};

struct IterativeReport {
    std::vector<double> residuals;  ///< After each pass: the weighted RMS, as a share of the data's.
    int subsets = 1;
    double tv_weight = 0;
    std::array<int, 3> solved_size{};  ///< With the voxels round the grid.
    std::size_t repaired_pixels = 0;
};

/// Called after each pass. `write_estimate` gives a sink what the method would if it ended there.
using IterationObserver =
    std::function<void(const IterativeReport& so_far, const std::function<void(VolumeSink&)>& write_estimate)>;

/// In 1/mm. The scan and the grid must be such as `fdk` takes. Throws LimitError, before it starts, if the device has
/// too little memory.
IterativeReport reconstruct_iteratively(Device& device, const ScanGeometry& geometry, const ProjectionSource& source,
                                        const Grid& grid, VolumeSink& sink, const IterativeOptions& options = {},
                                        const Progress& progress = {}, const IterationObserver& observer = {});

/// The same for a volume of each bin, all on one grid, by total variation over space and time. Subsets are of a bin.
IterativeReport reconstruct_phases_iteratively(Device& device, const ScanGeometry& geometry,
                                               const ProjectionSource& source, const PhaseBins& bins,
                                               std::span<Volume> phases, const IterativeOptions& options = {},
                                               const Progress& progress = {});

/// Finds and stores the fastest kernels of those methods, for an object within the field of view.
std::vector<TuningResult> tune_iterative(Device& device, const ScanGeometry& geometry, const Grid& grid,
                                         const Progress& progress);

}  // namespace conetrack
