#include "workflows/signal_job.h"

#include <fmt/format.h>

#include <algorithm>

#include "datasets/file_names.h"
#include "datasets/scanners/scanner_record.h"
#include "datasets/sequence.h"
#include "workflows/breathing.h"
#include "workflows/pixel_values.h"
#include "workflows/settings_file.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

/// What the signal is read from.
struct SignalSource {
    Sequence sequence;
    std::optional<ScanGeometry> geometry;
    std::vector<fs::path> files;
};

SignalSource open_source(const ScanSettings& input, const JobListener& listener) {
    SignalSource source;
    if (is_fluoroscopy(input)) {
        source.sequence = open_sequence(input.scan);
    } else {
        source.sequence.stack = open_projections(input, listener);
    }
    const ImageStack& stack = source.sequence.stack;
    check_frame_order(input.scan, stack);
    source.files =
        with_files_of(stack.series.files, stack.scanner ? stack.scanner->descriptions : std::vector<fs::path>());
    if (!source.sequence.is_picture && missing_geometry(input, stack).empty()) {
        const GeometrySource stated = state_geometry(input, stack, listener);
        source.geometry = patient_geometry(stack, stated, input);
        if (std::ranges::count(source.files, stated.file) == 0) {
            source.files = with_files_of(source.files, {stated.file});
        }
    }
    return source;
}

ShroudOptions layout_of(const SignalSource& source, const SignalSettings& settings, const JobListener& listener) {
    const Sequence& sequence = source.sequence;
    const bool has_intensities = sequence.has_intensities(settings.values);
    if (source.geometry) {
        return shroud_options(*source.geometry, has_intensities);
    }
    const ScanSettings& input = settings.input;
    const auto& grid = sequence.stack.grid;
    ShroudOptions options{.has_intensities = has_intensities,
                          .transposed = input.axis == "left" || input.axis == "right" || input.axis == "horizontal",
                          .head_is_last = input.axis.empty() ? grid && grid->direction(1, 1) > 0
                                                             : input.axis == "down" || input.axis == "right"};
    options.head_is_last = options.head_is_last != input.flip;
    if (sequence.pitch_mm && sequence.magnification) {
        options.pixel_mm = (*sequence.pitch_mm)[options.transposed ? 0 : 1] / *sequence.magnification;
    }
    listener.note(fmt::format("There is no geometry: taking the head to be towards the {} {}; --flip changes that",
                              options.head_is_last ? "last" : "first", options.transposed ? "column" : "row"));
    return options;
}

}  // namespace

void run_signal(const SignalSettings& settings, const JobListener& listener) {
    check_settings(settings);
    const fs::path& input = settings.input.scan;
    if (input.empty() || settings.output.empty()) {
        throw SettingError("name a scan, a sequence or a track, and with -o the signal to write");
    }
    const auto host = open_device({.name = "cpu", .threads = settings.threads}).device;
    const bool is_table = has_ending(input, {".csv", ".tsv", ".txt", ".sig", ".dat"});
    const SignalSource source = is_table ? SignalSource{.sequence = {}, .geometry = {}, .files = {input}}
                                         : host->with_threads([&] { return open_source(settings.input, listener); });
    check_outputs_apart({settings.output}, with_files_of(source.files, calibration_paths({}, source.sequence.stack)));
    std::list<PendingFile> outputs;
    const PendingFile& file = outputs.emplace_back(settings.output);

    BreathingSignal signal = is_table ? BreathingSignal::read(input, listener) : host->with_threads([&] {
        return BreathingSignal::in_frames(input, *source.sequence.stack.source, layout_of(source, settings, listener),
                                          listener.progress);
    });
    if (settings.fps) {
        signal.times_s = even_times_s(signal.phases.size(), *settings.fps);
    } else if (!is_table) {
        signal.times_s = source.sequence.times_s;
    }
    file.write(has_ending(settings.output, {".csv"}) ? signal.csv() : signal.rtk_phases());
    outputs.emplace_back(record_file(settings.output))
        .write(settings_text(settings, common_record(*host, source.files, {{"breathing", signal.description()}})));
    commit_all(outputs, listener.progress);
    listener.note(fmt::format("Wrote {}: {}", settings.output.string(), signal.description()));
}

}  // namespace conetrack
