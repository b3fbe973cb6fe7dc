// Tracks and motion fields.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>
#include <optional>

#include "python/bindings.h"
#include "python/jobs.h"
#include "python/values.h"
#include "workflows/box_marks.h"
#include "workflows/flow_job.h"
#include "workflows/track_job.h"
#include "workflows/track_run.h"

namespace conetrack {
namespace {

/// Of the frames, or else of the settings' sequence. Returns the table.
std::string track_frames(const std::optional<Stack>& frames, bool has_integers, const nb::dict& keywords,
                         nb::handle progress) {
    const auto settings = settings_of<TrackSettings>(keywords);
    std::string table;
    run_job(progress, [&](const JobListener& listener) {
        Sequence sequence = frames ? Sequence() : open_frames(settings);
        if (frames) {
            sequence.stack.source = source_of(*frames);
            sequence.stack.has_integer_pixels = has_integers;
        }
        sequence = with_settings(std::move(sequence), settings);
        std::optional<TrackOutputs> outputs;
        if (!settings.output.empty() || !settings.report.empty() || !settings.truth.empty()) {
            outputs.emplace(settings, sequence);
        }
        const Tracking tracking = track(settings, sequence, listener);
        if (outputs) {
            outputs->write(tracking, listener.progress);
        }
        table = track_csv(tracking.result);
    });
    return table;
}

nb::object tuple_of(const std::optional<Vector2>& point) {
    return point ? nb::object(nb::make_tuple(point->x(), point->y())) : nb::none();
}

class FrameTracker {
public:
    /// `geometry` is None for a box.
    FrameTracker(const nb::dict& keywords, nb::handle given_geometry, int columns, int rows, bool has_intensities)
        : size_{.columns = columns, .rows = rows} {
        const auto settings = settings_of<TrackSettings>(keywords);
        const ScanGeometry geometry = given_geometry.is_none() ? ScanGeometry() : geometry_of(given_geometry);
        const TrackOptions options{
            .step_s = 1 / settings.fps.value_or(1), .latency_s = settings.latency.value_or(0), .views = geometry.views};
        const std::vector<BoxMark> boxes = box_marks(settings);
        if (boxes.size() != (geometry.views.empty() ? 1U : 0U)) {
            throw SettingError("a Tracker follows one target: give one roi, or geometry, ct and target");
        }
        run_job(nb::none(), [&](const JobListener& listener) {
            device_ = open_device(device_options(settings.compute, false)).device;
            device_->with_threads([&] {
                std::unique_ptr<Detector> detector;
                if (boxes.empty()) {
                    detector = std::make_unique<RotatingDetector>(*device_, load_plan(settings, listener), geometry,
                                                                  rotating_options(settings, has_intensities),
                                                                  listener.progress);
                } else {
                    detector = std::make_unique<FixedDetector>(*device_, size_,
                                                               FixedOptions{.box = boxes.front().box,
                                                                            .intensities = has_intensities,
                                                                            .step_s = options.step_s,
                                                                            .search_px = settings.search});
                }
                tracker_ = std::make_unique<LiveTracker>(std::move(detector), options);
            });
        });
    }

    /// It takes about a millisecond, so it stays on the caller's thread.
    nb::tuple push(const Stack& one_frame) {
        TrackPoint point;
        {
            const nb::gil_scoped_release unlocked;
            const std::scoped_lock lock(turn_);
            read_image(*source_of(one_frame), 0, frame_);
            if (size_of(frame_) != size_) {
                throw SettingError("this frame has another size than the first, or than the geometry's panel");
            }
            point = device_->with_threads([&] { return tracker_->push(frame_); });
        }
        nb::object place = nb::none();
        if (point.position) {
            const Vector3 mm = lr_si_ap(*point.position);
            place = nb::make_tuple(mm.x(), mm.y(), mm.z());
        }
        return nb::make_tuple(tuple_of(point.px), point.score, point.confidence, tuple_of(point.predicted_px), place);
    }

private:
    PanelSize size_;
    std::unique_ptr<Device> device_;
    std::unique_ptr<LiveTracker> tracker_;
    Image frame_;
    std::mutex turn_;
};

/// As [pair][x, y, u, v, score, status][row][column].
nb::object flow_of(SharedDevice& shared, const Stack& frames, const std::optional<Picture>& mask,
                   const nb::dict& keywords, nb::handle progress) {
    constexpr std::size_t quantities = 6;
    const auto settings = settings_of<FlowSettings>(keywords);
    std::vector<FramePair> pairs;
    for (int first = 0; std::cmp_less(first + settings.gap, frames.shape(0)); ++first) {
        pairs.push_back({first, first + settings.gap});
    }
    if (pairs.empty()) {
        throw SettingError("flow needs two frames that are a gap apart");
    }
    std::vector<float> table;
    WindowGrid windows{};
    const auto take = [&](int first_pair, std::span<const MotionField> fields) {
        windows = fields.front().grid;
        const auto count = static_cast<int>(fields.front().status.size());
        table.resize(pairs.size() * quantities * count);
        float* next = &table[first_pair * quantities * count];
        for (const MotionField& field : fields) {
            Eigen::Map<Image> columns(std::exchange(next, next + quantities * count), quantities, count);
            for (int k = 0; k < count; ++k) {
                columns.col(k) << field.place_px(k).cast<float>().array(), field.has_vector(k) ? field.u(k) : NAN,
                    field.has_vector(k) ? field.v(k) : NAN, field.score(k), static_cast<float>(field.status[k]);
            }
        }
    };
    shared.run(progress, [&](Device& device, const JobListener& listener) {
        const auto source = source_of(frames);
        FlowOptions options = settings.options();
        options.mask = mask ? image_of(*mask) : Image();
        if (mask && size_of(options.mask) != source->shape().panel) {
            throw SettingError("the mask must have the shape of a frame");
        }
        measure_flow(device, *source, pairs, options, take, listener.progress);
    });
    float* const first = table.data();
    return array_owning(std::move(table), first,
                        {pairs.size(), quantities, static_cast<std::size_t>(windows.rows()),
                         static_cast<std::size_t>(windows.columns())});
}

}  // namespace

void bind_tracking(nb::module_& core, nb::dict& keywords) {
    using nb::arg;
    core.def("track", track_frames, arg().none(), arg(), arg(), arg().none());
    nb::class_<FrameTracker>(core, "Tracker")
        .def(nb::init<const nb::dict&, nb::handle, int, int, bool>(), arg(), arg().none(), arg(), arg(), arg())
        .def("push", &FrameTracker::push);
    core.def("flow", flow_of, arg(), arg(), arg().none(), arg(), arg().none());
    core.attr("vector_statuses") = std::vector<std::string>(vector_status_names.begin(), vector_status_names.end());
    keywords["TrackSettings"] = describe(list_settings(TrackSettings()));
}

}  // namespace conetrack
