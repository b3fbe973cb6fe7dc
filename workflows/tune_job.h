#pragma once

#include <vector>

#include "workflows/job.h"

namespace conetrack {

struct TuneSettings {
    ScanSettings input;  ///< Without a scan, common clinical protocols are tuned.
    GridSettings grid;
    MethodSettings method;
    ComputeSettings compute;

    static void visit(auto& s, auto& visitor) {
        ScanSettings::visit(s.input, visitor);
        GridSettings::visit(s.grid, visitor);
        MethodSettings::visit(s.method, visitor);
        ComputeSettings::visit(s.compute, visitor);
    }
};

/// Tunes the kernels that `recon` would use with the same settings, and stores the winners for the device.
std::vector<TuningResult> run_tune(const TuneSettings& settings, const JobListener& listener);

}  // namespace conetrack
