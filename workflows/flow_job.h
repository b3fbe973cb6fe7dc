#pragma once

#include "tracking/flow.h"
#include "workflows/job.h"

namespace conetrack {

struct FlowSettings {
    static constexpr std::string_view command = "flow";

    std::filesystem::path first;
    std::filesystem::path second;
    std::vector<int> frames;
    int gap = 1;
    std::filesystem::path mask;
    std::filesystem::path output;
    std::filesystem::path vtk;
    std::filesystem::path picture;
    int window = FlowOptions().window;
    int step = 0;
    int search = 0;
    int passes = FlowOptions().passes;
    std::optional<double> smoothing;
    ComputeSettings compute;

    /// Without the mask.
    [[nodiscard]] FlowOptions options() const;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Images");
        visitor(SettingInfo{"first", "PATH", "The first image of a pair, or a whole sequence"}, s.first);
        visitor(SettingInfo{"second", "FILE", "The second image"}, s.second);
        visitor(
            SettingInfo{"frames", "FIRST,LAST[,STEP]", "The part of a sequence, and the step from pair to pair"}.within(
                0, 1e9),
            s.frames);
        visitor(SettingInfo{"gap", "N", "From a pair's first frame to its second"}.within(1, 1e9), s.gap);
        visitor(SettingInfo{"mask", "FILE", "An image that is 0 where pixels are to be left out"}, s.mask);
        visitor.group("Output");
        visitor(SettingInfo{"output", "FILE", "The field, as CSV"}, s.output);
        visitor(SettingInfo{"vtk", "FILE", "Also write it as .vtk, for ParaView"}, s.vtk);
        visitor(SettingInfo{"picture", "FILE", "Also draw it as PNG; of a sequence, the pair that moves most"},
                s.picture);
        visitor.group("Correlation");
        visitor(SettingInfo{"window", "PX", "The side of the windows"}.within(8, 512), s.window);
        visitor(SettingInfo{"step", "PX", "From window to window; 0 takes half a window"}.within(0, 16384), s.step);
        visitor(
            SettingInfo{"search", "PX", "The longest shift to find; 0 takes 12, or a quarter to half a window"}.within(
                0, 59),
            s.search);
        visitor(SettingInfo{"passes", "N", "Each after the first deforms the second image"}.within(1, 10), s.passes);
        visitor(
            SettingInfo{"smoothing", "PX", "A Gaussian against noise; by default, to suit the texture"}.within(0, 20),
            s.smoothing);
        ComputeSettings::visit(s.compute, visitor);
    }
};

/// Writes the table, beside it its record, and the other files that are asked for. On any failure it writes nothing.
void run_flow(const FlowSettings& settings, const JobListener& listener);

}  // namespace conetrack
