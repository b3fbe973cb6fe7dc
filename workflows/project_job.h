#pragma once

#include "workflows/job.h"

namespace conetrack {

struct ProjectSettings {
    static constexpr std::string_view command = "project";

    std::filesystem::path volume;
    std::filesystem::path output;
    std::vector<double> isocenter;
    double water = water_per_mm;
    OrbitSettings orbit;
    ComputeSettings compute;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Volume");
        visitor(SettingInfo{"volume", "PATH", "A volume in LPS, in 1/mm or HU, or a DICOM folder"}, s.volume);
        visitor(SettingInfo{"output", "FILE", "The stack of line integrals; its geometry goes to FILE.xml"}, s.output);
        visitor(SettingInfo{"isocenter", "X,Y,Z",
                            "In the volume's coordinates (default: the origin if it is inside, else the centre)"}
                    .within(-1e5, 1e5),
                s.isocenter);
        visitor(SettingInfo{"water", "1/MM", "Attenuation of 0 HU"}.positive(), s.water);
        OrbitSettings::visit(s.orbit, visitor);
        ComputeSettings::visit(s.compute, visitor);
    }
};

void run_project(const ProjectSettings& settings, const JobListener& listener);

}  // namespace conetrack
