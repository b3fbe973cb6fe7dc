#pragma once

#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/patient_position.h"
#include "datasets/phantom.h"
#include "recon/ramp_filter.h"

// Each struct lists its settings once, in `visit`. The command line, the settings file and validation all come from
// that list, so a setting has one name everywhere.

namespace conetrack {

struct SettingInfo {
    std::string_view name;
    std::string_view unit;  ///< What the help shows in place of the value.
    std::string_view help;
    std::vector<std::string_view> choices{};
    double lowest = -1e9;
    double highest = 1e9;

    [[nodiscard]] SettingInfo within(double low, double high) const { return {name, unit, help, choices, low, high}; }
    [[nodiscard]] bool is_positional() const {
        return name == "scan" || name == "sequence" || name == "volume" || name == "first" || name == "second";
    }
    [[nodiscard]] SettingInfo positive() const { return within(1e-6, highest); }
};

struct ComputeSettings {
    std::string device = "auto";
    int threads = 0;
    std::string memory{};  ///< Only jobs that keep to it list this one.

    static void visit(auto& s, auto& visitor) {
        visitor.group("Computing");
        visitor(SettingInfo{"device", "NAME", "auto, cpu, cuda, or names from `conetrack devices`"}, s.device);
        visitor(SettingInfo{"threads", "N", "Host threads; 0 uses every core"}.within(0, 65536), s.threads);
    }
};

/// Where the projections are, and where source and panel were.
struct ScanSettings {
    std::filesystem::path scan;
    std::filesystem::path geometry;
    std::optional<double> sad;
    std::optional<double> sdd;
    std::vector<double> pitch;
    std::optional<double> arc;
    std::optional<double> step;
    std::optional<double> start_angle;
    std::string axis;
    std::optional<double> axis_offset;
    std::optional<double> axis_tilt;
    bool mirror = false;
    bool find_axis = false;
    bool reverse = false;
    bool flip = false;
    double turn = 0;
    std::string patient_position;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Scan");
        visitor(SettingInfo{"scan", "PATH", "A scanner's folder, a stack of projections, or a folder of images"},
                s.scan);
        visitor(SettingInfo{"geometry", "FILE",
                            "RTK XML, cone_vec rows or 3x4 matrices; by default, one beside the images"},
                s.geometry);
        visitor(SettingInfo{"pitch", "MM[,MM]", "Pixel size at the panel: across, and down if that differs"}.positive(),
                s.pitch);
        visitor(
            SettingInfo{"axis-offset", "PX", "The axis's column (or row, if it is horizontal) minus the middle one"},
            s.axis_offset);
        visitor(
            SettingInfo{"axis-tilt", "DEG", "How far the axis is turned anticlockwise in the images"}.within(-30, 30),
            s.axis_tilt);
        visitor(SettingInfo{"find-axis", "", "Find the axis's offset and tilt, and the direction, from the images"},
                s.find_axis);
        visitor.group("Orientation");
        visitor(SettingInfo{"patient-position",
                            "NAME",
                            "By default, as the scanner's files say, or else HFS",
                            {patient_positions.begin(), patient_positions.end()}},
                s.patient_position);
        visitor(SettingInfo{"reverse", "", "The scan turns the other way from its first view"}, s.reverse);
        visitor(SettingInfo{"flip", "", "The axis's ends are the other way round, which mirrors the volume"}, s.flip);
        visitor(SettingInfo{"turn", "DEG", "Added to every gantry angle"}.within(-360, 360), s.turn);
        visitor.group("Geometry without a file");
        visitor(SettingInfo{"sad", "MM", "Distance from the source to the rotation axis"}.positive(), s.sad);
        visitor(SettingInfo{"sdd", "MM", "Distance from the source to the detector"}.positive(), s.sdd);
        visitor(
            SettingInfo{"arc", "DEG", "Number of images times the step; negative turns the other way (default 360)"},
            s.arc);
        visitor(SettingInfo{"step", "DEG", "Angle from one image to the next, in place of --arc"}, s.step);
        visitor(SettingInfo{"start-angle", "DEG", "Gantry angle of the first image (default 0)"}, s.start_angle);
        visitor(SettingInfo{"axis",
                            "WAY",
                            "Where the top of the rotation axis points in the images (default up)",
                            {"up", "down", "left", "right", "vertical", "horizontal"}},
                s.axis);
        visitor(SettingInfo{"mirror", "", "The images are as seen from behind the detector, not from the source"},
                s.mirror);
    }
};

struct GridSettings {
    std::vector<int> size;
    std::vector<double> spacing;
    std::vector<double> center;
    std::string frame = "lps";

    static void visit(auto& s, auto& visitor) {
        visitor.group("Volume");
        visitor(SettingInfo{"size", "X,Y,Z", "Voxels; by default, enough to hold the field of view"}.within(1, 1e9),
                s.size);
        visitor(SettingInfo{"spacing", "MM[,MM,MM]", "Voxel size; by default, one pixel at the axis, or to fit --size"}
                    .positive(),
                s.spacing);
        visitor(SettingInfo{"center", "X,Y,Z", "The volume's centre in mm from the isocentre"}.within(-1e6, 1e6),
                s.center);
        visitor(SettingInfo{"frame", "NAME", "Axes of the volume: DICOM's, or RTK's", {"lps", "iec"}}, s.frame);
    }
};

struct MethodSettings {
    std::string method = "fdk";
    std::string filter = "ram-lak";
    double cutoff = 1;
    bool no_extend = false;
    bool no_mask = false;
    std::string precision = "auto";

    static void visit(auto& s, auto& visitor) {
        visitor.group("Method");
        visitor(SettingInfo{"method",
                            "NAME",
                            "Reconstruction method; tv suits few views and low doses",
                            {"fdk", "cgls", "os-sart", "tv"}},
                s.method);
        visitor(SettingInfo{"filter", "NAME", "From sharpest to smoothest", {filter_names.begin(), filter_names.end()}},
                s.filter);
        visitor(SettingInfo{"cutoff", "SHARE", "Highest frequency kept, as a share of Nyquist"}.within(0.01, 1),
                s.cutoff);
        visitor(SettingInfo{"no-extend", "", "Do not continue truncated projections past the panel"}, s.no_extend);
        visitor(SettingInfo{"no-mask", "", "Keep the incomplete values outside the field of view"}, s.no_mask);
        visitor(SettingInfo{"precision",
                            "NAME",
                            "Of filtered projections on a GPU; auto takes half if that costs under 0.25 HU",
                            {"auto", "half", "full"}},
                s.precision);
    }
};

struct IterationSettings {
    int iterations = 0;
    int subsets = 0;
    double tv_strength = 1;
    std::string start = "fdk";
    bool allow_negative = false;
    bool no_binning = false;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Iterative methods");
        visitor(SettingInfo{"iterations", "N", "Passes over the views; 0 stops when little changes"}.within(0, 100000),
                s.iterations);
        visitor(
            SettingInfo{"subsets", "N", "Of the views, for os-sart and tv; 0 chooses, and 1 makes os-sart SIRT"}.within(
                0, 100000),
            s.subsets);
        visitor(
            SettingInfo{"tv-strength", "FACTOR", "Times the smoothing that the scan's noise calls for"}.within(0, 1000),
            s.tv_strength);
        visitor(SettingInfo{"start", "NAME", "The first estimate", {"fdk", "zero"}}, s.start);
        visitor(SettingInfo{"allow-negative", "", "Let attenuation fall below 0"}, s.allow_negative);
        visitor(SettingInfo{"no-binning", "", "Follow a ray for each pixel, even where voxels are coarser"},
                s.no_binning);
    }
};

struct PhaseSettings {
    int phases = 0;
    std::filesystem::path signal;
    std::string bin_by = "phase";
    bool no_mkb = false;
    double tv_time = 1;
    std::filesystem::path mean;
    std::filesystem::path mip;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Breathing phases");
        visitor(SettingInfo{"phases", "N", "Reconstruct this many states of breathing into one 4D file"}.within(0, 100),
                s.phases);
        visitor(SettingInfo{"signal", "FILE", "An RTK phase file, a signal or a track; by default, from the views"},
                s.signal);
        visitor(SettingInfo{"bin-by", "NAME", "What sorts the views", {"phase", "amplitude"}}, s.bin_by);
        visitor(SettingInfo{"no-mkb", "", "Plain FDK of each bin, without McKinnon-Bates' removal of streaks"},
                s.no_mkb);
        visitor(
            SettingInfo{"tv-time", "FACTOR", "Times the usual smoothing from phase to phase, for tv"}.within(0, 100),
            s.tv_time);
        visitor(SettingInfo{"mean", "FILE", "Also write the mean over time"}, s.mean);
        visitor(SettingInfo{"mip", "FILE", "Also write each voxel's maximum over the phases"}, s.mip);
    }
};

struct PixelSettings {
    std::string values;
    std::filesystem::path flat;
    std::filesystem::path dark;
    std::optional<double> air;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Pixel values");
        visitor(SettingInfo{"values",
                            "KIND",
                            "By default, integers are intensities and floats are line integrals",
                            {"intensities", "line-integrals"}},
                s.values);
        visitor(SettingInfo{"flat", "PATH", "Image without the object; a stack, a folder or 'name*' is averaged"},
                s.flat);
        visitor(SettingInfo{"dark", "PATH", "Image without X-rays; a stack, a folder or 'name*' is averaged"}, s.dark);
        visitor(SettingInfo{"air", "LEVEL", "Intensity of air where there is no flat; by default, found in the images"}
                    .within(1e-30, 1e12),
                s.air);
    }
};

struct CorrectionSettings {
    bool rings = false;
    double hardening = 0;
    bool find_hardening = false;
    double scatter = 0;
    double glare = 0;
    std::optional<double> scatter_width;
    bool find_scatter = false;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Corrections");
        visitor(SettingInfo{"rings", "", "Remove rings"}, s.rings);
        visitor(
            SettingInfo{"hardening", "WEIGHT", "Against beam hardening: adds this times each line integral's square"}
                .within(0, 1),
            s.hardening);
        visitor(SettingInfo{"find-hardening", "", "Choose the hardening that makes the object most even"},
                s.find_hardening);
        visitor(
            SettingInfo{"scatter", "SHARE", "Scatter to remove, as a share of the primary beam times its line integral"}
                .within(0, 2),
            s.scatter);
        visitor(
            SettingInfo{"glare", "SHARE", "Scatter within the detector, as a share of the primary beam"}.within(0, 0.5),
            s.glare);
        visitor(SettingInfo{"scatter-width", "MM", "How far scatter spreads on the panel; by default, 15% of its width"}
                    .positive(),
                s.scatter_width);
        visitor(SettingInfo{"find-scatter", "", "Choose the scatter and glare that make the object most even"},
                s.find_scatter);
    }
};

struct HounsfieldSettings {
    double water = water_per_mm;
    double air_attenuation = 0;
    std::vector<double> water_at;
    std::vector<double> air_at;
    bool find_water = false;

    [[nodiscard]] HounsfieldScale scale() const { return {.water = water, .air = air_attenuation}; }

    static void visit(auto& s, auto& visitor) {
        visitor.group("Hounsfield units");
        visitor(SettingInfo{"water", "1/MM", "Attenuation of water, which is 0 HU"}.positive(), s.water);
        visitor(SettingInfo{"air-attenuation", "1/MM", "Attenuation of air, which is -1000 HU"}, s.air_attenuation);
        visitor(SettingInfo{"water-at", "X,Y,Z", "Measure water at this point, in mm"}.within(-1e6, 1e6), s.water_at);
        visitor(SettingInfo{"air-at", "X,Y,Z", "Measure air at this point, in mm"}.within(-1e6, 1e6), s.air_at);
        visitor(SettingInfo{"find-water", "", "Measure both, taking the object's main material as water"},
                s.find_water);
    }
};

struct ReconSettings {
    static constexpr std::string_view command = "recon";

    ScanSettings input;
    PixelSettings pixels;
    CorrectionSettings corrections;
    HounsfieldSettings hounsfield;
    GridSettings grid;
    MethodSettings method;
    IterationSettings iteration;
    PhaseSettings breathing;
    ComputeSettings compute;
    std::filesystem::path output;
    std::filesystem::path preview;
    std::filesystem::path motion;
    double denoise = 0;
    bool hu = false;
    bool anonymize = false;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Output");
        visitor(SettingInfo{"output", "FILE",
                            "The volume: .mha, .mhd, .nrrd, .nhdr, .nii, .nii.gz, .tif, or FOLDER/ for DICOM"},
                s.output);
        visitor(SettingInfo{"preview", "FILE", "Also write a PNG of the three middle slices"}, s.preview);
        visitor(SettingInfo{"hu", "", "Write Hounsfield units instead of 1/mm"}, s.hu);
        visitor(SettingInfo{"anonymize", "", "Give a DICOM series nothing of the patient or the study of DICOM input"},
                s.anonymize);
        ScanSettings::visit(s.input, visitor);
        PixelSettings::visit(s.pixels, visitor);
        CorrectionSettings::visit(s.corrections, visitor);
        HounsfieldSettings::visit(s.hounsfield, visitor);
        GridSettings::visit(s.grid, visitor);
        MethodSettings::visit(s.method, visitor);
        visitor(SettingInfo{"motion", "FILE", "A track of this scan's views, whose target is to be frozen"}, s.motion);
        visitor(SettingInfo{"denoise", "STRENGTH", "Then smooth as `conetrack denoise` does; 1 is usual"}.within(0, 10),
                s.denoise);
        IterationSettings::visit(s.iteration, visitor);
        PhaseSettings::visit(s.breathing, visitor);
        ComputeSettings::visit(s.compute, visitor);
        visitor(SettingInfo{"memory", "SIZE",
                            "The most to take on the host and on each GPU, such as 2G; by default, what is free"},
                s.compute.memory);
    }
};

/// Of a scan that is computed.
struct OrbitSettings {
    std::vector<int> panel{512, 384};
    double pitch = 0.776;
    std::filesystem::path geometry;
    int views = 360;
    double arc = 360;
    double start_angle = 0;
    double sad = 1000;
    double sdd = 1500;
    double panel_offset = 0;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Panel and orbit");
        visitor(SettingInfo{"panel", "COLUMNS,ROWS", "Pixels"}.within(1, 1e9), s.panel);
        visitor(SettingInfo{"pitch", "MM", "Pixel size at the panel"}.positive(), s.pitch);
        visitor(SettingInfo{"geometry", "FILE", "RTK geometry XML, in place of the options below"}, s.geometry);
        visitor(SettingInfo{"views", "N", "Number of projections"}.within(1, 16384), s.views);
        visitor(SettingInfo{"arc", "DEG", "Number of views times the step; negative turns the other way"}, s.arc);
        visitor(SettingInfo{"start-angle", "DEG", "Gantry angle of the first view"}, s.start_angle);
        visitor(SettingInfo{"sad", "MM", "Distance from the source to the rotation axis"}.positive(), s.sad);
        visitor(SettingInfo{"sdd", "MM", "Distance from the source to the detector"}.positive(), s.sdd);
        visitor(SettingInfo{"panel-offset", "MM", "Sideways shift of the panel, as for a half-fan scan"},
                s.panel_offset);
    }
};

struct SimulateSettings {
    static constexpr std::string_view command = "simulate";

    std::filesystem::path output;
    std::string phantom = "thorax";
    bool truth = false;
    bool breathing = false;
    double fps = 11;
    double photons = 0;
    int seed = 0;
    OrbitSettings orbit;
    GridSettings grid;
    ComputeSettings compute;

    static void visit(auto& s, auto& visitor) {
        visitor.group("Simulated scan");
        visitor(SettingInfo{"output", "FOLDER", "Receives projections.mha and geometry.xml"}, s.output);
        visitor(SettingInfo{"phantom", "NAME", "The object", {Phantom::names.begin(), Phantom::names.end()}},
                s.phantom);
        visitor(SettingInfo{"truth", "", "Also write truth.mha: the object on the grid that recon would use"}, s.truth);
        visitor(
            SettingInfo{"breathing", "", "Move the thorax's tumour, and also write ct.mha, target.mha and truth.csv"},
            s.breathing);
        visitor(SettingInfo{"fps", "N", "Views a second, for --breathing"}.within(0.01, 10000), s.fps);
        visitor(SettingInfo{"photons", "N", "Mean count of a pixel in air, for Poisson noise; 0 gives none"}.within(
                    0, 1e12),
                s.photons);
        visitor(SettingInfo{"seed", "N", "Of the noise"}.within(0, std::numeric_limits<int>::max()), s.seed);
        OrbitSettings::visit(s.orbit, visitor);
        GridSettings::visit(s.grid, visitor);
        ComputeSettings::visit(s.compute, visitor);
    }
};

/// Throws SettingError for a value outside its setting's range or choices.
struct SettingChecker {
    void group(std::string_view /*title*/) const {}
    void operator()(const SettingInfo& info, double value) const;
    void operator()(const SettingInfo& info, const std::string& value) const;
    void operator()(const SettingInfo& /*info*/, const std::filesystem::path& /*value*/) const {}

    void operator()(const SettingInfo& info, const std::optional<double>& value) const {
        if (value) {
            (*this)(info, *value);
        }
    }

    template <class Number>
    void operator()(const SettingInfo& info, const std::vector<Number>& values) const {
        for (const Number value : values) {
            (*this)(info, value);
        }
    }
};

template <class Settings>
void check_settings(const Settings& settings) {
    const SettingChecker checker;
    Settings::visit(settings, checker);
}

}  // namespace conetrack
