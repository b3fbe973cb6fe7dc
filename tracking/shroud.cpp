#include "tracking/shroud.h"

#include <fmt/format.h>
#include <oneapi/tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <cmath>

#include "core/limits.h"
#include "core/numbers.h"
#include "core/quantile.h"
#include "kernels/cpu/parallel.h"
#include "tracking/breathing_signal.h"
#include "tracking/image_ops.h"

// Arrays have a row for each frame.

namespace conetrack {
namespace {

/// Wide strips change little as the gantry turns, and narrow ones set what moves apart from the ribs.
constexpr std::array strip_counts{1, 3, 7, 15};
constexpr int strips = 1 + 3 + 7 + 15;
constexpr int patch_rows = 3;
constexpr float tiny = 1e-30F;

/// Their soft edges let things come into view slowly.
Eigen::MatrixXf strip_weights(int columns) {
    Eigen::MatrixXf weights(columns, strips);
    const Eigen::ArrayXf places =
        (Eigen::ArrayXf::LinSpaced(columns, 0, static_cast<float>(columns - 1)) + 0.5F) / columns;
    int strip = 0;
    for (const int count : strip_counts) {
        for (int k = 1; k <= count; ++k) {
            weights.col(strip++) = ((places * (count + 1) - k).max(-1).min(1) * (pi / 2)).cos().square();
        }
    }
    return weights;
}

/// From row to row.
Image slopes_down(const Image& image) {
    const Eigen::Index rows = image.rows();
    Image slopes(rows, image.cols());
    slopes.middleRows(1, rows - 2) = (image.bottomRows(rows - 2) - image.topRows(rows - 2)) / 2;
    slopes.row(0) = slopes.row(1);
    slopes.row(rows - 1) = slopes.row(rows - 2);
    return slopes;
}

/// Each frame's edges, as [height][strip].
Image shroud_of(const ProjectionSource& frames, const ShroudOptions& options, int bin, const Progress& progress) {
    const auto [panel, count, pixel_type] = frames.shape();
    const Region whole{.bin = bin, .size = {.columns = panel.columns / bin, .rows = panel.rows / bin}};
    const Eigen::MatrixXf weights = strip_weights(options.transposed ? whole.size.rows : whole.size.columns);
    const int values = strips * (options.transposed ? whole.size.columns : whole.size.rows);
    check_host_memory(6.0 * sizeof(float) * count * values, "the breathing signal of so many frames");
    Image shroud(count, values);
    tbb::enumerable_thread_specific<Image> stored;
    for_each_index(count, "Finding the breathing", progress, [&](int frame) {
        read_image(frames, frame, stored.local());
        Image image = whole.cut_from(stored.local());
        if (options.has_intensities) {
            image = attenuation_of(std::move(image));
        }
        const Image sums =
            options.transposed ? Image(image.matrix().transpose() * weights) : Image(image.matrix() * weights);
        const Image edges = slopes_down(smoothed_down(sums, 0.8));
        shroud.row(frame) = (edges - smoothed_down(edges, 12)).reshaped<Eigen::RowMajor>();
    });
    return shroud;
}

/// Of each patch. In a least-squares fit, its speed in rows a frame is `flux / contrast`.
struct PatchFlow {
    Image flux;
    Image contrast;

    explicit PatchFlow(const Image& shroud) {
        const Image changes = slopes_down(shroud);
        const Eigen::Index rows = shroud.cols() / strips;
        const auto middles = Eigen::seqN(patch_rows / 2, rows / patch_rows, patch_rows);
        flux.resize(shroud.rows(), rows / patch_rows * strips);
        contrast.resizeLike(flux);
        for_each_index(static_cast<int>(shroud.rows()), [&](int frame) {
            const auto of_frame = [&](const Image& all) {
                return Eigen::Map<const Image>(&all(frame, 0), rows, strips);
            };
            const auto in_patches = [&](const Image& values, Image& all) {
                Eigen::Map<Image>(&all(frame, 0), rows / patch_rows, strips) =
                    smoothed_down(values, patch_rows)(middles, Eigen::placeholders::all);
            };
            const Image slopes = slopes_down(of_frame(shroud));
            in_patches(-of_frame(changes) * slopes, flux);
            in_patches(slopes.square(), contrast);
        });
        flux = smoothed_down(std::move(flux), 1);
        contrast = smoothed_down(std::move(contrast), 1);
    }
};

float median_of(const Image& values) {
    std::vector<float> sample;
    for (Eigen::Index index = 0; index < values.size(); index += 11) {
        sample.push_back(values(index));
    }
    return quantile(sample, 0.5);
}

/// Takes each patch's speed as its own slowly changing gain times one speed, plus its own noise.
class CommonSpeed {
public:
    CommonSpeed(const PatchFlow& flow, double breath) : breath_(breath) {
        // The gantry's turn adds a slow drift to each patch.
        const auto steady = [&](const Image& speeds) -> Image { return speeds - smoothed_down(speeds, 2 * breath); };
        const float faint = std::max({0.02F * median_of(flow.contrast), 1e-6F * flow.contrast.mean(), tiny});
        const Image speeds = steady(flow.flux / (flow.contrast + faint));
        const Image power = nearby(speeds.square());
        speed_ = steady(flow.flux.rowwise().sum() / (flow.contrast.rowwise().sum() + tiny));
        const float least_power = 1e-3F * power.mean() + tiny;
        Eigen::ArrayXf common;
        Image signed_gains;
        for (int round = 0; round < 3; ++round) {
            common = nearby(speed_.square()) + tiny;
            signed_gains = nearby(speeds.colwise() * speed_).colwise() / common;
            const Image gains = signed_gains.max(0);
            const Image shared = gains.square().colwise() * common;
            const Image noise = (power - shared).max(0.01F * power) + least_power;
            clarity_ = shared / noise;
            speed_ = (gains * speeds / noise).rowwise().sum() / ((gains.square() / noise).rowwise().sum() + tiny) *
                     clearest(gains);
        }
        // Ribs rise as the diaphragm falls, and may be clearer. The diaphragm moves farther.
        const Image coherence = (signed_gains.square().colwise() * common) / (power + least_power);
        way_ = ((coherence.square() * signed_gains.cube()).colwise() * common).sum() < 0 ? -1 : 1;
    }

    /// Still things in a patch lower its speed. They are not in the shroud's change over time, so the flow of that
    /// gives the true size.
    void scale_by(const PatchFlow& of_changes) {
        const auto briefly = [&](Image values) { return smoothed_down(std::move(values), 0.25 * breath_); };
        speed_ *= clearest(briefly(of_changes.flux.colwise() * speed_) /
                           (briefly(of_changes.contrast.colwise() * speed_.square()) + tiny))
                      .max(0);
        // Where there is much change, its own speed counts too, since a still edge can even turn the other round.
        constexpr float trust = 2.5F;
        const Image usual = nearby(of_changes.contrast) + tiny;
        speed_ = (clearest(of_changes.flux / usual) + trust * speed_) / (clearest(of_changes.contrast / usual) + trust);
    }

    /// With the sign of what moves farthest.
    [[nodiscard]] Eigen::ArrayXf speed() const { return way_ * speed_; }

    [[nodiscard]] double clarity() const {
        Image best(clarity_.rows(), 1);
        for (Eigen::Index frame = 0; frame < best.size(); ++frame) {
            Image patches = clarity_.row(frame);
            best(frame) = quantile(pixels_of(patches), 0.99);
        }
        return quantile(pixels_of(best), 0.5);
    }

private:
    [[nodiscard]] Image nearby(Image values) const { return smoothed_down(std::move(values), 0.6 * breath_); }

    /// Their mean over the patches that follow the common speed best.
    [[nodiscard]] Eigen::ArrayXf clearest(const Image& values) const {
        return (clarity_.square() * values).rowwise().sum() / (clarity_.square().rowwise().sum() + tiny);
    }

    double breath_;
    Eigen::ArrayXf speed_;
    float way_ = 1;
    Image clarity_;
};

std::vector<double> sums_of(const Eigen::ArrayXf& speeds) {
    std::vector<double> heights(speeds.size());
    for (Eigen::Index frame = 1; frame < speeds.size(); ++frame) {
        heights[frame] = heights[frame - 1] + (speeds[frame - 1] + speeds[frame]) / 2;
    }
    return heights;
}

/// Sums of speeds drift, so heights are counted from the level of the exhales, which changes least.
std::vector<double> from_exhales(const std::vector<double>& sums, double breath) {
    const Eigen::Index count = std::ssize(sums);
    Image heights = Eigen::Map<const Eigen::ArrayXd>(sums.data(), count).cast<float>();
    heights -= smoothed_down(heights, 1.2 * breath);
    const auto highest_nearby = [&](const Image& values) {
        const auto reach = static_cast<Eigen::Index>(0.65 * breath);
        Image highest(count, 1);
        for (Eigen::Index frame = 0; frame < count; ++frame) {
            highest(frame) =
                values(Eigen::seq(std::max<Eigen::Index>(frame - reach, 0), std::min(frame + reach, count - 1)), 0)
                    .maxCoeff();
        }
        return highest;
    };
    heights += smoothed_down(highest_nearby(-highest_nearby(heights)), 0.3 * breath);
    return {heights.data(), heights.data() + count};
}

}  // namespace

ShroudMotion follow_shroud(const ProjectionSource& frames, const ShroudOptions& options, const Progress& progress) {
    constexpr int least_size = 16;
    const auto [panel, count, pixel_type] = frames.shape();
    if (std::min({panel.columns, panel.rows, count}) < least_size) {
        throw SettingError(fmt::format("a breathing signal needs at least {0} frames of {0} x {0} pixels", least_size));
    }
    // About 1.25 mm suits a chest, and smaller animals need finer pixels.
    const int rows = options.transposed ? panel.columns : panel.rows;
    const int wanted_bin =
        options.pixel_mm ? static_cast<int>(std::min(1.25 / *options.pixel_mm + 0.5, rows / 80.0)) : rows / 200;
    const int bin = std::clamp(wanted_bin, 1, std::min(panel.columns, panel.rows) / least_size);
    const Image shroud = shroud_of(frames, options, bin, progress);
    const PatchFlow flow(shroud);
    const PatchFlow of_changes(slopes_down(smoothed_down(shroud, 2)));
    const auto to_head_px = static_cast<float>(options.head_is_last ? bin : -bin);

    ShroudMotion motion;
    // In frames. From too short a guess, the heartbeat could be taken for the breathing.
    double breath = std::min(count / 4.0, 300.0);
    for (int round = 0; round < 4; ++round) {
        progress.throw_if_cancelled();
        CommonSpeed common(flow, breath);
        common.scale_by(of_changes);
        motion = {.heights_px = sums_of(to_head_px * common.speed()), .clarity = common.clarity()};
        const std::vector<double> inhales = inhale_frames(motion.heights_px);
        const double found = inhales.size() > 1 ? breath_length(inhales) : count / 1.5;
        if (std::abs(std::log(found / breath)) < 0.15) {
            break;
        }
        breath = found;
    }
    motion.heights_px = from_exhales(motion.heights_px, breath);
    return motion;
}

}  // namespace conetrack
