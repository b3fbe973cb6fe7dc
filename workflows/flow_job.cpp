#include "workflows/flow_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "core/limits.h"
#include "core/stopwatch.h"
#include "datasets/file_names.h"
#include "datasets/sequence.h"
#include "kernels/correlation/window_matcher.h"
#include "kernels/cpu/parallel.h"
#include "workflows/field_files.h"
#include "workflows/settings_file.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

/// Frames, and which of them to compare.
struct FlowInput {
    std::shared_ptr<const ProjectionSource> frames;
    std::vector<FramePair> pairs;
    std::vector<fs::path> files;
    std::vector<float> pixels;  ///< Those of a pair of files.
};

Image read_single_image(const fs::path& file) {
    const Sequence sequence = open_sequence(file);
    if (const int count = sequence.stack.source->shape().views; count != 1) {
        throw FileError(file, fmt::format("holds {} images, where one is needed", count));
    }
    return read_image(*sequence.stack.source, 0);
}

Image read_image_like(const fs::path& file, PanelSize size) {
    Image image = read_single_image(file);
    if (size_of(image) != size) {
        throw FileError(file, fmt::format("has {} x {} pixels, but the first image has {} x {}", image.cols(),
                                          image.rows(), size.columns, size.rows));
    }
    return image;
}

FlowInput open_pair(const FlowSettings& settings) {
    if (!settings.frames.empty() || settings.gap != 1) {
        throw SettingError("--frames and --gap are for a sequence, not for a pair of images");
    }
    Image first = read_single_image(settings.first);
    Image second = read_image_like(settings.second, size_of(first));
    FlowInput input{
        .frames = {}, .pairs = {{0, 1}}, .files = with_files_of({}, {settings.first, settings.second}), .pixels = {}};
    for (Image* image : {&first, &second}) {
        input.pixels.insert(input.pixels.end(), image->data(), image->data() + image->size());
    }
    input.frames = std::make_shared<ArraySource>(size_of(first), std::span<const float>(input.pixels));
    return input;
}

FlowInput open_run(const FlowSettings& settings) {
    const ImageStack stack = open_sequence(settings.first).stack;
    check_frame_order(settings.first, stack);
    const int count = stack.source->shape().views;
    if (count == 1) {
        throw FileError(settings.first, "is one image; name a second, or give a sequence");
    }
    const std::vector<int> frames = settings.frames.empty() ? std::vector{0, count - 1} : settings.frames;
    const int step = frames.size() == 3 ? frames[2] : 1;
    if (frames.size() < 2 || frames.size() > 3 || frames[1] >= count || step < 1 ||
        frames[1] - frames[0] < settings.gap) {
        throw SettingError(
            fmt::format("--frames takes FIRST,LAST[,STEP] within 0 to {}, and at least --gap apart", count - 1));
    }
    FlowInput input{.frames = stack.source, .pairs = {}, .files = stack.series.files, .pixels = {}};
    for (int first = frames[0]; first <= frames[1] - settings.gap; first += step) {
        input.pairs.push_back({first, first + settings.gap});
    }
    return input;
}

void check_names(const FlowSettings& settings) {
    if (settings.first.empty() || settings.output.empty()) {
        throw SettingError("name two images or a sequence, and with -o the CSV file to write");
    }
    if ((!settings.vtk.empty() && !has_ending(settings.vtk, {".vtk"})) ||
        (!settings.picture.empty() && !has_ending(settings.picture, {".png"}))) {
        throw SettingError("the name for --vtk must end in .vtk, and that for --picture in .png");
    }
}

/// Writes the table as fields come, and keeps what the other outputs need.
class FieldCollector {
public:
    FieldCollector(const FlowSettings& settings, const FlowInput& input, const PendingFile& table)
        : settings_(&settings), input_(&input), table_(&table), stream_(table.path(), std::ios::binary) {
        stream_ << field_csv_header(is_sequence());
    }

    void add(int first_pair, std::span<const MotionField> fields) {
        std::vector<std::string> rows(fields.size());
        std::vector<double> lengths_px(fields.size());
        for_each_index(static_cast<int>(fields.size()), [&](int k) {
            rows[k] = field_csv_rows(fields[k],
                                     is_sequence() ? std::optional(input_->pairs[first_pair + k].first) : std::nullopt);
            lengths_px[k] = settings_->picture.empty() ? 0 : fields[k].long_vector_px();
        });
        for (int k = 0; k < std::ssize(fields); ++k) {
            stream_ << rows[k];
            std::ranges::for_each(fields[k].status,
                                  [&](VectorStatus status) { ++counts_.at(static_cast<std::size_t>(status)); });
            if (!fastest_ || lengths_px[k] > fastest_px_) {
                fastest_ = fields[k];
                fastest_px_ = lengths_px[k];
                fastest_frame_ = input_->pairs[first_pair + k].first;
            }
        }
        if (!stream_.flush()) {
            throw FileError(table_->destination(), "cannot be written: " + std::generic_category().message(errno));
        }
        if (!settings_->vtk.empty()) {
            check_host_memory(50.0 * static_cast<double>(fields[0].status.size() * input_->pairs.size()),
                              "the VTK file");
            all_.insert(all_.end(), fields.begin(), fields.end());
        }
    }

    [[nodiscard]] std::string vtk() const {
        const std::vector<FramePair>& pairs = input_->pairs;
        return field_vtk(all_, pairs[0].first, pairs.size() > 1 ? pairs[1].first - pairs[0].first : 1);
    }

    [[nodiscard]] std::string picture(const JobListener& listener) const {
        if (is_sequence()) {
            listener.note(fmt::format("The picture is of frame {}", fastest_frame_));
        }
        return fastest_ ? field_picture(*fastest_, read_image(*input_->frames, fastest_frame_)) : "";
    }

    /// By VectorStatus.
    [[nodiscard]] const std::array<std::size_t, 4>& counts() const { return counts_; }

private:
    [[nodiscard]] bool is_sequence() const { return settings_->second.empty(); }

    const FlowSettings* settings_;
    const FlowInput* input_;
    const PendingFile* table_;
    std::ofstream stream_;
    std::array<std::size_t, 4> counts_{};
    std::vector<MotionField> all_;
    std::optional<MotionField> fastest_;
    double fastest_px_ = 0;
    int fastest_frame_ = 0;
};

}  // namespace

// A peak on the search's border does not count, so the search goes a pixel farther than the longest shift.
FlowOptions FlowSettings::options() const {
    return {.window = window,
            .step = step > 0 ? step : window / 2,
            .search = std::min(search > 0 ? search + 1 : std::clamp(FlowOptions().search, window / 4 + 1, window / 2),
                               MatchPlan::farthest_search),
            .passes = passes,
            .smoothing_px = smoothing};
}

void run_flow(const FlowSettings& settings, const JobListener& listener) {
    const Stopwatch stopwatch;
    check_settings(settings);
    check_names(settings);
    tbb::task_arena threads = host_threads(settings.compute);
    const FlowInput input =
        threads.execute([&] { return settings.second.empty() ? open_run(settings) : open_pair(settings); });
    const PanelSize size = input.frames->shape().panel;
    FlowOptions options = settings.options();
    if (!settings.mask.empty()) {
        options.mask = read_image_like(settings.mask, size);
    }
    const std::vector<fs::path> inputs = with_files_of(input.files, {settings.mask});
    check_outputs_apart({settings.output, record_file(settings.output), settings.vtk, settings.picture}, inputs);
    std::list<PendingFile> outputs;
    FieldCollector fields(settings, input, outputs.emplace_back(settings.output));
    const PendingFile* const vtk = settings.vtk.empty() ? nullptr : &outputs.emplace_back(settings.vtk);
    const PendingFile* const picture = settings.picture.empty() ? nullptr : &outputs.emplace_back(settings.picture);

    const double products =
        static_cast<double>(size.pixels() * input.pairs.size()) * std::pow(2 * options.search + 1, 2);
    const auto device =
        announce(open_device(device_options(settings.compute, products > 2e10 * threads.max_concurrency())), listener);
    const double smoothing_px = measure_flow(
        *device, *input.frames, input.pairs, options, [&](int first, auto some) { fields.add(first, some); },
        listener.progress);
    const auto [tracked, replaced, lost, masked] = fields.counts();
    if (lost + replaced > tracked || tracked == 0) {
        listener.warning(
            "most windows found no match: the motion may be past --search, or the texture too faint for --window");
    }
    if (vtk != nullptr) {
        vtk->write(fields.vtk());
    }
    if (picture != nullptr) {
        picture->write(fields.picture(listener));
    }
    const Json details{{"smoothing-px", smoothing_px},
                       {"pairs", input.pairs.size()},
                       {"tracked", tracked},
                       {"replaced", replaced},
                       {"lost", lost},
                       {"masked", masked}};
    outputs.emplace_back(record_file(settings.output))
        .write(settings_text(settings, common_record(*device, inputs, details)));
    commit_all(outputs, listener.progress);
    listener.note(fmt::format("Wrote {}: {} vectors tracked, {} replaced, {} lost and {} masked, in {:.2f} s on {}",
                              settings.output.string(), tracked, replaced, lost, masked, stopwatch.seconds(),
                              device->info().name));
}

}  // namespace conetrack
