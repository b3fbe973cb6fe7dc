#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "recon/phase_bins.h"
#include "tracking/shroud.h"
#include "workflows/job.h"

namespace conetrack {

/// A value of each list for every frame. They are NaN where a track was lost.
struct BreathingSignal {
    std::filesystem::path origin;
    std::vector<double> phases{};   ///< From 0 at one inhale to 1 at the next.
    std::vector<double> heights{};  ///< Towards the head. An RTK phase file has none.
    std::string unit = "mm";        ///< Or "px".
    std::vector<double> times_s{};  ///< Empty if they are not known.

    // These throw FileError, also if there is no breathing.

    /// An RTK phase file, or the CSV file of a signal or a track.
    static BreathingSignal read(const std::filesystem::path& file, const JobListener& listener);

    /// Uses the current oneTBB arena.
    static BreathingSignal in_frames(const std::filesystem::path& origin, const ProjectionSource& frames,
                                     const ShroudOptions& options, const Progress& progress);

    /// Such as "14 breaths of 4.2 s and 11 mm".
    [[nodiscard]] std::string description() const;

    [[nodiscard]] std::string csv() const;

    /// Throws FileError if a phase is not known.
    [[nodiscard]] std::string rtk_phases() const;

    /// Tells the listener of views in no bin, and of bins that the views cover poorly. Throws FileError.
    [[nodiscard]] PhaseBins bins(const PhaseSettings& settings, const Coverage& coverage,
                                 const JobListener& listener) const;
};

/// For views in the patient's frame.
ShroudOptions shroud_options(const ScanGeometry& geometry, bool has_intensities);

}  // namespace conetrack
