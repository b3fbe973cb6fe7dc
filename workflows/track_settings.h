#pragma once

#include "workflows/settings.h"

namespace conetrack {

struct TrackSettings {
    static constexpr std::string_view command = "track";

    std::filesystem::path sequence;
    std::optional<double> fps;
    std::vector<double> pitch;
    std::optional<double> magnification;
    std::string values;
    std::filesystem::path output;
    std::filesystem::path report;
    std::filesystem::path truth;
    std::vector<double> roi;
    std::vector<double> box;
    std::optional<double> search;
    std::filesystem::path geometry;
    std::filesystem::path ct;
    std::filesystem::path target;
    std::string structure;
    std::vector<double> isocenter;
    std::optional<double> search_mm;
    bool live = false;
    std::optional<double> latency;
    std::optional<double> gate;
    std::vector<double> gate_x;
    std::vector<double> gate_y;
    ComputeSettings compute;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Sequence");
        visitor(SettingInfo{"sequence", "PATH", "DICOM, a stack, a folder of images, or an MP4 or AVI video"},
                s.sequence);
        visitor(SettingInfo{"fps", "N", "Frames a second, if the file does not say"}.within(0.01, 10000), s.fps);
        visitor(SettingInfo{"pitch", "MM[,MM]", "Pixel size at the panel, if the file does not say"}.positive(),
                s.pitch);
        visitor(SettingInfo{"magnification", "N", "Source-detector over source-axis distance, for mm at the isocentre"}
                    .within(1, 1000),
                s.magnification);
        visitor(SettingInfo{"values",
                            "KIND",
                            "By default, integers are intensities and floats are line integrals",
                            {"intensities", "line-integrals"}},
                s.values);
        visitor.group("Output");
        visitor(SettingInfo{"output", "FILE", "The track, as CSV"}, s.output);
        visitor(SettingInfo{"report", "FILE", "Also write an HTML report"}, s.report);
        visitor(SettingInfo{"truth", "FILE", "CSV of true positions, for the report's error statistics"}, s.truth);
        visitor.group("Fixed gantry");
        visitor(SettingInfo{"roi", "X,Y,W,H", "Corner and size of a box on frame 0; repeat it for more targets"},
                s.roi);
        visitor(SettingInfo{"box", "TARGET,FRAME,X,Y,W,H",
                            "A box on any frame: it starts a target, or corrects it from there on"},
                s.box);
        visitor(SettingInfo{"search", "PX", "How far from the box to look (default 1.25 times its longer side)"}.within(
                    1, 16384),
                s.search);
        visitor.group("From a plan, at any gantry angle");
        visitor(SettingInfo{"geometry", "FILE", "RTK geometry XML, with a view for each frame"}, s.geometry);
        visitor(SettingInfo{"ct", "PATH", "The planning CT in HU: a DICOM folder or a volume"}, s.ct);
        visitor(SettingInfo{"target", "FILE", "A mask or an RTSTRUCT"}, s.target);
        visitor(SettingInfo{"structure", "NAME", "The target's name in the RTSTRUCT"}, s.structure);
        visitor(
            SettingInfo{"isocenter", "X,Y,Z", "In the CT's LPS coordinates (default: the target's centroid)"}.within(
                -1e5, 1e5),
            s.isocenter);
        visitor(SettingInfo{"search-mm", "MM", "How far from its planned place to look (default 22)"}.within(2, 100),
                s.search_mm);
        visitor.group("Live use");
        visitor(SettingInfo{"live", "", "Use past frames only"}, s.live);
        visitor(SettingInfo{"latency", "S", "With --live, also predict the position this far ahead"}.within(0, 2),
                s.latency);
        visitor(SettingInfo{"gate", "MM", "Add a beam signal: on within this distance of the box or the planned place"}
                    .positive(),
                s.gate);
        visitor(SettingInfo{"gate-x", "LOW,HIGH",
                            "Add a beam signal: on between these offsets from that place, in columns"},
                s.gate_x);
        visitor(SettingInfo{"gate-y", "LOW,HIGH", "The same in rows"}, s.gate_y);
        ComputeSettings::visit(s.compute, visitor);
    }
};

}  // namespace conetrack
