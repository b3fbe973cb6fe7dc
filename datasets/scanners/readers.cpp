#include "datasets/scanners/readers.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "core/patient_position.h"
#include "datasets/file_names.h"
#include "datasets/frames/frame_stack.h"
#include "datasets/text_file.h"

namespace conetrack {

namespace fs = std::filesystem;

ImageStack with_record(ImageStack stack, ScannerRecord record) {
    const fs::path& blamed = record.descriptions.empty() ? stack.series.files.front() : record.descriptions.front();
    try {
        make_geometry(record.poses, record.layout).validate();
    } catch (const Error& error) {
        throw FileError(blamed, error.what());
    }
    for (const GantryPose& pose : record.poses) {
        if (!(pose.source_to_panel_mm / pose.source_to_axis_mm > 0.999) || pose.source_to_axis_mm == 0) {
            throw FileError(blamed, fmt::format("puts the axis {:g} mm from the source and the detector {:g} mm, so "
                                                "the axis is not between them",
                                                pose.source_to_axis_mm, pose.source_to_panel_mm));
        }
    }
    stack.grid.reset();
    stack.scanner = std::make_shared<const ScannerRecord>(std::move(record));
    return stack;
}

PanelLayout upright_layout(PanelSize size, const Vector2& pitch_mm) {
    return PanelLayout::centred(size, Vector2(pitch_mm.x(), -pitch_mm.y()).asDiagonal().toDenseMatrix());
}

std::string patient_position_in(const std::string& text) {
    std::string words = lower_case(text);
    std::erase_if(words, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
    constexpr std::array lying{"supine", "prone", "decubitusright", "decubitusleft"};
    for (std::size_t index = 0; index < patient_positions.size(); ++index) {
        std::string position(patient_positions.at(index));
        if (words == lower_case(position) ||
            words == fmt::format("{}first{}", index < lying.size() ? "head" : "feet", lying.at(index % lying.size()))) {
            return position;
        }
    }
    return words.empty() || words == "undefined" || words == "unknown" ? "" : unknown_patient_position;
}

int count_in(const fs::path& file, std::string_view name, double value, int most) {
    if (value < 1 || value > most || value != std::floor(value)) {
        throw FileError(file, fmt::format("{} should be a whole number from 1 to {}, not {:g}", name, most, value));
    }
    return static_cast<int>(value);
}

ImageStack with_numbered_images(const fs::path& folder, const std::string& prefix, ScannerRecord record) {
    const fs::path description = record.descriptions.front();
    ImageSeries series = find_image_series(folder, prefix);
    std::vector<GantryPose>& poses = record.poses;
    if (series.files.size() == poses.size() + 1 && poses.size() > 1) {
        const double step_deg = poses[1].gantry_deg - poses[0].gantry_deg;
        if (std::abs(std::abs(step_deg) * static_cast<double>(poses.size()) - 360) < std::abs(step_deg) / 2) {
            poses.push_back(poses.back());
            poses.back().gantry_deg += step_deg;
        }
    }
    std::string cause = series.irregularity;
    if (cause.empty() && !series.numbers.empty()) {
        // A prefix may end in digits of its own.
        const std::string name = lower_case(series.files.front().stem());
        const bool has_prefix = !prefix.empty() && name.starts_with(lower_case(prefix));
        const double first = has_prefix ? parse_number(name.substr(prefix.size())).value_or(0) : series.numbers.front();
        if (first == 2 || (first > 2 && series.files.size() != poses.size())) {
            cause = "those before " + series.files.front().filename().string() + " are missing";
        }
    }
    if (series.files.size() != poses.size() || !cause.empty()) {
        throw FileError(description, fmt::format("describes {} images, and {} are there{}{}", poses.size(),
                                                 series.files.size(), cause.empty() ? "" : "; ", cause));
    }
    ImageStack stack = stack_of(std::move(series));
    check_same_size(stack.series.files.front(), stack.source->shape().panel, record.layout.size);
    stack.has_integer_pixels = true;
    return with_record(std::move(stack), std::move(record));
}

std::vector<Frame> usable_frames(const ImageSeries& series, ScannerRecord& record) {
    std::vector<Frame> frames = read_frames(series.files);
    const bool is_monitored =
        2 * std::ranges::count_if(frames, [](const Frame& frame) { return frame.exposure > 0; }) > std::ssize(frames);
    const auto empty = std::ranges::stable_partition(
        frames, [&](const Frame& frame) { return frame.size.pixels() != 0 && (!is_monitored || frame.exposure > 0); });
    if (!empty.empty()) {
        record.assumptions.push_back(
            fmt::format("empty frames: {} left out, from {}", empty.size(), empty.front().file.filename().string()));
    }
    frames.erase(empty.begin(), empty.end());
    if (!series.irregularity.empty()) {
        record.warnings.push_back(series.irregularity + "; the others keep their own angles");
    }
    for (const Frame& frame : frames) {
        if (!frame.gantry_deg) {
            throw FileError(frame.file, "does not give its angle");
        }
        if (is_monitored) {
            record.exposures.push_back(frame.exposure);
        }
    }
    return frames;
}

}  // namespace conetrack
