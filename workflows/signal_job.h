#pragma once

#include "workflows/job.h"

namespace conetrack {

struct SignalSettings {
    static constexpr std::string_view command = "signal";

    ScanSettings input;
    std::filesystem::path output;
    std::optional<double> fps;
    std::string values;
    int threads = 0;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Signal");
        visitor(SettingInfo{"output", "FILE", "A table if it ends in .csv, and otherwise an RTK phase file"}, s.output);
        visitor(SettingInfo{"fps", "N", "Frames a second, for the table's times"}.within(0.01, 10000), s.fps);
        visitor(SettingInfo{"values", "KIND", "Of the pixels, as for recon", {"intensities", "line-integrals"}},
                s.values);
        visitor(SettingInfo{"threads", "N", "0 uses every core"}.within(0, 65536), s.threads);
        ScanSettings::visit(s.input, visitor);
    }
};

/// From a scan, a sequence, a track or a phase file. Writes the signal, and beside it its record.
void run_signal(const SignalSettings& settings, const JobListener& listener);

}  // namespace conetrack
