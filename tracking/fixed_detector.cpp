#include "tracking/fixed_detector.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/numbers.h"
#include "kernels/cpu/parallel.h"

namespace conetrack {
namespace {

/// Frames are binned so that the box has about this many pixels a side, whatever the detector.
constexpr double working_side = 26;
constexpr double band_width_px = 2.3;

constexpr double training_step_s = 0.09;
constexpr int training_frames = 128;

/// The time that live learning is given for each training frame. A new model takes over at a frame that follows from
/// this and not from the clock, so a run can be repeated exactly.
constexpr double learning_s_a_frame = 0.01;

/// The least smoothing under which noise is not most of the band-passed image.
double fine_scale_px(const Image& attenuation) {
    const Eigen::Index columns = attenuation.cols() - 2;
    const double noise =
        (attenuation.leftCols(columns) - 2 * attenuation.middleCols(1, columns) + attenuation.rightCols(columns))
            .square()
            .mean() /
        6;
    for (const double fine : {0.7, 1.1, 1.5}) {
        const double coarse = fine + band_width_px;
        const double passed =
            (1 / (fine * fine) + 1 / (coarse * coarse) - 4 / (fine * fine + coarse * coarse)) / (4 * pi);
        if (noise * passed < 0.4 * band_passed(attenuation, fine, coarse).square().mean()) {
            return fine;
        }
    }
    return 2;
}

BoxSearch search_for(PanelSize frame, const FixedOptions& options) {
    const auto& [corner, size] = options.box;
    if (!(size.minCoeff() >= 5)) {
        throw SettingError("the box must be at least 5 pixels wide and high");
    }
    if (!contains(frame, corner) || !contains(frame, corner + size - Vector2::Ones())) {
        throw SettingError(fmt::format("the box {},{},{},{} is not inside the frames, which are {} x {} pixels",
                                       corner.x(), corner.y(), size.x(), size.y(), frame.columns, frame.rows));
    }
    const auto whole = [](double value, int least) { return std::max(least, static_cast<int>(std::lround(value))); };
    const int bin = whole(std::sqrt(size.prod()) / working_side, 1);
    const PanelSize box{.columns = whole(size.x() / bin, 3), .rows = whole(size.y() / bin, 3)};
    const double search_px =
        std::min<double>(options.search_px.value_or(1.25 * size.maxCoeff()), std::max(frame.columns, frame.rows));
    const int reach = whole(search_px / bin, 1) + 1;
    return {.frame = frame,
            .centre_px = options.box.centre_px(),
            .region = Region::around(options.box.centre_px(), bin,
                                     {.columns = box.columns + 2 * reach, .rows = box.rows + 2 * reach}),
            .box = box,
            .reach = reach};
}

}  // namespace

FixedDetector::FixedDetector(Device& device, PanelSize frame, const FixedOptions& options)
    : device_(&device),
      options_(options),
      search_(search_for(frame, options)),
      stride_(std::max(1, static_cast<int>(training_step_s / options.step_s + 0.01))) {}

Image FixedDetector::attenuation(const Image& frame) const {
    const Image cut = search_.region.cut_from(frame);
    return options_.intensities ? attenuation_of(cut) : cut;
}

Image FixedDetector::prepared(const Image& frame) const {
    return band_passed(attenuation(frame), fine_px_, fine_px_ + band_width_px);
}

void FixedDetector::inspect_first(const Image& frame) {
    if (!TemplateSet::has_contrast(search_.box_of(search_.region.cut_from(frame)))) {
        throw SettingError("the box is flat in the first frame, so there is nothing to follow");
    }
    fine_px_ = fine_scale_px(attenuation(frame));
}

void FixedDetector::adopt(BoxModel model) {
    model.load(*correlator_);
    model_ = std::move(model);
}

void FixedDetector::study(const ProjectionSource& frames, const Progress& progress) {
    inspect_first(read_image(frames, 0));
    std::vector<Image> training(std::min(divide_up(frames.shape().views, stride_), training_frames));
    for_each_index(static_cast<int>(training.size()), "Learning", progress,
                   [&](int index) { training[index] = prepared(read_image(frames, index * stride_)); });
    correlator_ = device_->correlator(search_.correlation(frames_at_once), CorrelationForm::fastest);
    adopt(BoxModel::learnt(search_, training, stride_ * options_.step_s, true, *correlator_));
}

void FixedDetector::start_live() {
    correlator_ = device_->correlator(search_.correlation(1), CorrelationForm::fastest);
    live_ = true;
}

void FixedDetector::learn_live(int index, const Image& image) {
    if (next_model_.valid() && index >= next_model_frame_) {
        adopt(next_model_.get());
    }
    if (training_.size() == training_frames || index % stride_ != 0) {
        return;
    }
    training_.push_back(std::make_shared<const Image>(image));
    const auto learn = [search = search_, step_s = stride_ * options_.step_s](const Training& shared,
                                                                              Correlator& correlator) {
        std::vector<Image> images(shared.size());
        std::ranges::transform(shared, images.begin(), [](const auto& each) { return *each; });
        return BoxModel::learnt(search, images, step_s, false, correlator);
    };
    if (training_.size() <= 2) {
        adopt(learn(training_, *correlator_));
    } else if (training_.size() >= BoxModel::least_training_images && std::has_single_bit(training_.size())) {
        const double allowed_s = learning_s_a_frame * static_cast<double>(training_.size());
        next_model_frame_ = index + static_cast<int>(std::ceil(allowed_s / options_.step_s));
        next_model_ = std::async(std::launch::async, [this, learn, training = training_] {
            return tbb::task_arena(1).execute(
                [&] { return learn(training, *device_->host_correlator(search_.correlation(1))); });
        });
    }
}

Findings FixedDetector::detect(int first_index, std::span<const Image> frames) {
    if (std::ranges::any_of(frames, [&](const Image& frame) { return size_of(frame) != search_.frame; })) {
        throw SettingError(fmt::format("a frame is not of {} x {} pixels, as the first was", search_.frame.columns,
                                       search_.frame.rows));
    }
    if (live_ && first_index == 0) {
        inspect_first(frames.front());
    }
    std::vector<Image> images(frames.size());
    for_each_index(static_cast<int>(frames.size()), [&](int index) { images[index] = prepared(frames[index]); });
    if (live_) {
        learn_live(first_index, images.front());
    }
    return model_ ? model_->find(images, *correlator_) : Findings(frames.size());
}

}  // namespace conetrack
