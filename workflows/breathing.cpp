#include "workflows/breathing.h"

#include <fmt/ranges.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "core/numbers.h"
#include "datasets/text_file.h"
#include "tracking/breathing_signal.h"
#include "workflows/frame_table.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

Eigen::Map<Eigen::ArrayXd> array_of(std::vector<double>& values) {
    return {values.data(), std::ssize(values)};
}

std::string cell(const std::vector<double>& values, std::size_t frame) {
    return frame < values.size() && std::isfinite(values[frame]) ? fmt::format("{:.4f}", values[frame]) : "";
}

/// None if the file starts with a header.
std::optional<std::vector<double>> read_bare_numbers(const fs::path& file) {
    std::vector<double> numbers;
    int number = 0;
    for (const std::string& line : read_lines(file)) {
        ++number;
        if (trimmed(line).empty()) {
            continue;
        }
        if (numbers.empty() && !parse_number(line)) {
            return std::nullopt;
        }
        numbers.push_back(number_in(file, fmt::format("line {}", number), line));
    }
    return numbers;
}

/// Breathing rests longer at exhale, so an inhale is the tail of the values. Even breaths leave the head at row 0.
bool head_is_at_last_row(std::vector<double> rows) {
    std::erase_if(rows, [](double row) { return std::isnan(row); });
    const Eigen::ArrayXd centred = array_of(rows) - (rows.empty() ? 0 : array_of(rows).mean());
    return !rows.empty() && centred.cube().mean() < -0.2 * std::pow(centred.square().mean(), 1.5);
}

void find_phases(BreathingSignal& signal) {
    constexpr double least_depth = 0.8;
    if (array_of(signal.heights).isNaN().all()) {
        throw FileError(signal.origin, "has no position in any frame");
    }
    const double depth = spread_of(signal.heights);
    if (depth < least_depth) {
        throw FileError(signal.origin,
                        fmt::format("has a flat breathing signal, which moves by only {:.2g} {}", depth, signal.unit));
    }
    signal.phases = phases_of(signal.heights);
    signal.phases.resize(signal.heights.size(), NAN);
    std::vector<double> whole = bridged(signal.heights);
    const Eigen::ArrayXd centred = array_of(whole) - array_of(whole).mean();
    if ((centred.head(centred.size() - 1) * centred.tail(centred.size() - 1)).sum() < 0.5 * centred.square().sum()) {
        throw FileError(signal.origin,
                        "has a breathing signal that is flat but for noise, or breaths of under 6 frames");
    }
    // As a file holds them, so that a stored signal gives the same bins.
    array_of(signal.phases) = (array_of(signal.phases) * 1e4).floor() / 1e4;
    array_of(signal.heights) = (array_of(signal.heights) * 1e4).round() / 1e4;
}

}  // namespace

BreathingSignal BreathingSignal::read(const fs::path& file, const JobListener& listener) {
    BreathingSignal signal{.origin = file};
    if (auto numbers = read_bare_numbers(file)) {
        signal.phases = std::move(*numbers);
    } else {
        auto table = read_frame_table(file);
        signal.phases = table["phase"];
        signal.times_s = table["time_s"];
        signal.unit = table.contains("si_mm") ? "mm" : "px";
        signal.heights = table["si_" + signal.unit];
        if (signal.heights.empty() && table.contains("y_px")) {
            signal.heights = table.at("y_px");
            const bool is_last = head_is_at_last_row(signal.heights);
            array_of(signal.heights) *= is_last ? 1 : -1;
            listener.note(fmt::format("The track has no si_mm: taking the head to be towards the {} row",
                                      is_last ? "last" : "first"));
        }
    }
    if (!array_of(signal.times_s).allFinite()) {
        signal.times_s.clear();
    }
    if (signal.phases.empty() && signal.heights.empty()) {
        throw FileError(file, "needs a phase on each line, or a header and rows with a column phase, si_mm or y_px");
    }
    if (signal.phases.empty()) {
        find_phases(signal);
    }
    if (const auto wrong = std::ranges::find_if(signal.phases, [](double phase) { return phase < 0 || phase > 1; });
        wrong != signal.phases.end()) {
        throw FileError(
            file, fmt::format("has {:g} for frame {}, but phases run from 0 to 1; for positions, add the header si_mm",
                              *wrong, wrong - signal.phases.begin()));
    }
    if (spread_of(signal.phases) == 0 && spread_of(signal.heights) == 0) {
        throw FileError(file, "has a flat breathing signal: the phase never changes");
    }
    return signal;
}

BreathingSignal BreathingSignal::in_frames(const fs::path& origin, const ProjectionSource& frames,
                                           const ShroudOptions& options, const Progress& progress) {
    constexpr double least_clarity = 2;
    ShroudMotion motion = follow_shroud(frames, options, progress);
    if (!(motion.clarity > least_clarity)) {
        throw FileError(origin, "has a flat breathing signal: nothing in the images moves in step along the body");
    }
    BreathingSignal signal{
        .origin = origin, .heights = std::move(motion.heights_px), .unit = options.pixel_mm ? "mm" : "px"};
    array_of(signal.heights) *= options.pixel_mm.value_or(1);
    find_phases(signal);
    return signal;
}

std::string BreathingSignal::description() const {
    double breaths = 0;
    double steps = 0;
    for (std::size_t frame = 1; frame < phases.size(); ++frame) {
        if (const double step = std::remainder(phases[frame] - phases[frame - 1], 1); std::isfinite(step)) {
            breaths += step;
            ++steps;
        }
    }
    if (breaths == 0) {
        return fmt::format("a motion of {:.1f} {}, but too few whole breaths for phases", spread_of(heights), unit);
    }
    const double frames = steps / std::abs(breaths);
    return fmt::format("{:.0f} breaths of {}{}", std::abs(breaths),
                       times_s.empty() ? fmt::format("{:.0f} frames", frames)
                                       : fmt::format("{:.2g} s", frames * (times_s.back() - times_s.front()) /
                                                                     static_cast<double>(times_s.size() - 1)),
                       heights.empty() ? "" : fmt::format(" and {:.1f} {}", spread_of(heights), unit));
}

std::string BreathingSignal::csv() const {
    std::string text = fmt::format("frame,time_s,si_{},phase\n", unit);
    for (std::size_t frame = 0; frame < phases.size(); ++frame) {
        text += fmt::format("{},{},{},{}\n", frame, cell(times_s, frame), cell(heights, frame), cell(phases, frame));
    }
    return text;
}

std::string BreathingSignal::rtk_phases() const {
    std::string text;
    for (std::size_t frame = 0; frame < phases.size(); ++frame) {
        if (std::isnan(phases[frame])) {
            throw FileError(
                origin, fmt::format("has no phase for frame {}, and RTK's file cannot have gaps; write a .csv", frame));
        }
        text += fmt::format("{:.4f}\n", std::fmod(std::round(phases[frame] * 1e4), 1e4) / 1e4);
    }
    return text;
}

PhaseBins BreathingSignal::bins(const PhaseSettings& settings, const Coverage& coverage,
                                const JobListener& listener) const {
    const auto views = static_cast<int>(coverage.shares.size());
    check_frame_count(origin, phases.size(), views);
    const bool by_phase = settings.bin_by == "phase";
    if (by_phase && spread_of(phases) == 0) {
        throw FileError(origin, "has too few whole breaths for phases, which need three inhales");
    }
    if (!by_phase && spread_of(heights) == 0) {
        throw FileError(origin, "has phases but no positions, so it cannot sort by amplitude");
    }
    PhaseBins bins =
        by_phase ? PhaseBins::by_phase(phases, settings.phases) : PhaseBins::by_height(heights, settings.phases);
    try {
        bins.check_filled();
    } catch (const GeometryError& error) {
        throw FileError(origin, error.what());
    }
    std::vector<std::size_t> counts;
    std::vector<int> sparse;
    for (int bin = 0; bin < bins.count(); ++bin) {
        counts.push_back(bins.views[bin].size());
        if (bins.widest_gap_rad(bin, coverage) > radians(100)) {
            sparse.push_back(bin);
        }
    }
    listener.note(fmt::format("Sorted by {}: {}, into bins of {} to {} views", settings.bin_by, description(),
                              std::ranges::min(counts), std::ranges::max(counts)));
    if (const auto unsorted =
            std::ranges::count_if(by_phase ? phases : heights, [](double value) { return std::isnan(value); });
        unsorted > 0) {
        listener.warning(fmt::format("{}: {} of {} views are in no bin, as the target was lost there", origin.string(),
                                     unsorted, views));
    }
    if (!sparse.empty()) {
        listener.warning(
            fmt::format("over 100 degrees have no view in bin {}: expect distortion there", fmt::join(sparse, ", ")));
    }
    return bins;
}

ShroudOptions shroud_options(const ScanGeometry& geometry, bool has_intensities) {
    const ViewGeometry& view = geometry.views.front();
    const bool transposed =
        std::abs(view.column_step_mm.normalized().z()) > std::abs(view.row_step_mm.normalized().z());
    const Vector3& step_mm = transposed ? view.column_step_mm : view.row_step_mm;
    const Vector3 normal = view.column_step_mm.cross(view.row_step_mm);
    return {.has_intensities = has_intensities,
            .transposed = transposed,
            .head_is_last = step_mm.z() > 0,
            .pixel_mm = step_mm.norm() *
                        std::abs(view.source_mm.dot(normal) / (view.first_pixel_mm - view.source_mm).dot(normal))};
}

}  // namespace conetrack
