#pragma once

#include "workflows/job.h"

namespace conetrack {

struct ConvertSettings {
    static constexpr std::string_view command = "convert";

    std::filesystem::path output;
    ScanSettings input;
    PixelSettings pixels;
    CorrectionSettings corrections;
    ComputeSettings compute;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Output");
        visitor(
            SettingInfo{
                "output", "PATH",
                "NAME.xml for an RTK geometry, NAME.vec for cone_vec rows, or a folder for both and the projections"},
            s.output);
        ScanSettings::visit(s.input, visitor);
        PixelSettings::visit(s.pixels, visitor);
        CorrectionSettings::visit(s.corrections, visitor);
        ComputeSettings::visit(s.compute, visitor);
    }
};

/// Writes a scan's geometry, and into a folder also its corrected line integrals, for RTK and ASTRA.
void run_convert(const ConvertSettings& settings, const JobListener& listener);

}  // namespace conetrack
