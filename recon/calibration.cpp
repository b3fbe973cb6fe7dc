#include "recon/calibration.h"

#include <oneapi/tbb/concurrent_vector.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "core/error.h"
#include "core/quantile.h"

namespace conetrack {
namespace {

constexpr int sampled_views = 7;  // Odd, so that no two are opposite.
constexpr int patches_a_side = 48;
constexpr float dead = std::numeric_limits<float>::quiet_NaN();

float finite_or_zero(float value) {
    return is_usable(value) ? value : 0;
}

/// The middle of the brightest plateau. Its top would be raised by noise.
float brightest_plateau(std::vector<float> levels) {
    const float top = quantile(levels, 0.995);
    std::erase_if(levels, [top](float level) { return level < top - 0.03F * std::abs(top); });
    return quantile(levels, 0.5);
}

std::vector<float> log_above_dark(std::vector<float> flat, const std::vector<float>& dark, double exposure = 1) {
    for (std::size_t pixel = 0; pixel < flat.size(); ++pixel) {
        flat[pixel] = finite_or_zero(flat[pixel] - (dark.empty() ? 0 : dark[pixel]));
    }
    std::vector<float> levels = flat;
    // A bowtie filter dims the edges some thirty times, which is still far above this.
    const float least = std::max(0.002F * quantile(levels, 0.9), 0.0F);
    for (float& value : flat) {
        value = value > least ? std::log(value / static_cast<float>(exposure)) : dead;
    }
    return flat;
}

/// The flats before and after this angle.
ViewAir between_flats(const std::vector<Flat>& flats, double angle_deg) {
    const auto past = [&](const Flat& flat) {
        return std::fmod(std::remainder(angle_deg - flat.angle_deg, 360) + 360, 360);
    };
    const auto [before, after] = std::ranges::minmax_element(flats, {}, past);
    return {.panel = static_cast<int>(before - flats.begin()),
            .next_panel = static_cast<int>(after - flats.begin()),
            .blend = static_cast<float>(past(*before) / (past(*before) + 360 - past(*after)))};
}

std::vector<ViewAir> air_by_view(const DetectorResponse& response, int views) {
    std::vector<ViewAir> air(response.flats.size() > 1 || !response.exposures.empty() ? views : 0);
    for (std::size_t view = 0; view < air.size(); ++view) {
        air[view] = response.flats.size() > 1 ? between_flats(response.flats, response.angles_deg.at(view)) : ViewAir();
        air[view].log_exposure =
            response.exposures.empty() ? 0 : static_cast<float>(std::log(response.exposures.at(view)));
    }
    return air;
}

}  // namespace

ViewSample::ViewSample(const ProjectionSource& source) : source_(&source), panel_(source.shape().panel) {
    const int views = source.shape().views;
    const int count = std::min(sampled_views, views);
    indices_.resize(count);
    views_.resize(count);
    tbb::parallel_for(0, count, [&](int k) {
        indices_[k] = k * views / count;
        views_[k] = source.read_as_float(indices_[k]);
    });
}

/// As [view][row][column] on a lattice that reaches the panel's edges. Medians shrug off dead pixels.
std::vector<float> ViewSample::patch_medians(const DetectorResponse& response) const {
    const std::vector<float>& dark = response.dark;
    constexpr int side = 5;
    const auto place = [](int patch, int offset, int size) {
        return std::min(patch * std::max(size - side, 0) / (patches_a_side - 1) + offset, size - 1);
    };
    std::vector<float> medians;
    for (std::size_t index = 0; index < views_.size(); ++index) {
        const std::vector<float>& view = views_[index];
        const auto exposure =
            static_cast<float>(response.exposures.empty() ? 1 : response.exposures.at(indices_[index]));
        for (int patch = 0; patch < patches_a_side * patches_a_side; ++patch) {
            std::array<float, std::size_t{side} * side> values{};
            for (int k = 0; k < side * side; ++k) {
                const int pixel = place(patch / patches_a_side, k / side, panel_.rows) * panel_.columns +
                                  place(patch % patches_a_side, k % side, panel_.columns);
                values.at(k) = finite_or_zero(view[pixel] - (dark.empty() ? 0 : dark[pixel]));
            }
            medians.push_back(quantile(values, 0.5) / exposure);
        }
    }
    return medians;
}

bool ViewSample::looks_like_intensities() const {
    std::vector<float> levels = patch_medians({});
    const float air = brightest_plateau(levels);
    const auto is_bright = [&](int stride, int line) {
        std::vector<float> edge;
        for (int patch = 0; patch < std::ssize(levels); ++patch) {
            if (patch / stride % patches_a_side == line) {
                edge.push_back(levels[patch]);
            }
        }
        return quantile(edge, 0.25) > 0.85F * air;
    };
    constexpr int last = patches_a_side - 1;
    const bool framed =
        (is_bright(1, 0) && is_bright(1, last)) || (is_bright(patches_a_side, 0) && is_bright(patches_a_side, last));
    return air > 0 && framed && quantile(levels, 0.05) < 0.7F * air;
}

/// A stuck pixel stands out from its neighbours in every view, which nothing that turns with the object does.
bool ViewSample::is_stuck(const PixelCalibration& calibration, int column, int row) const {
    const int pixel = row * panel_.columns + column;
    const bool constant =
        std::ranges::all_of(views_, [&](const auto& view) { return view[pixel] == views_[0][pixel]; });
    const float least = constant ? 0.05F : 0.5F;
    int standing_out = 0;
    for (int k = 0; k < std::ssize(views_); ++k) {
        // A constant pixel may happen to match its surroundings in a view or two.
        if (k - standing_out > (constant ? 2 : 0)) {
            return false;
        }
        const RawView<float> view = calibration.applied_to(views_[k].data(), panel_, indices_[k]);
        const float value = view.line_integral(column, row);
        const auto step_to = [&](int right, int down) {
            const auto reflected = [](int index, int step, int size) {
                return std::clamp(within(index + step, size) ? index + step : index - step, 0, size - 1);
            };
            return finite_or_zero(
                view.line_integral(reflected(column, right, panel_.columns), reflected(row, down, panel_.rows)) -
                value);
        };
        // Edges and ridges of an object about the axis do not move either, but they continue in some direction.
        const auto continues = [&](const auto& belongs) {
            const auto along = [&](int right, int down) {
                const auto matches = [&](int far) { return belongs(step_to(far * right, far * down)); };
                return matches(1) ? matches(-1) || matches(2) : matches(-1) && matches(-2);
            };
            return along(0, 1) || along(1, 0);
        };
        if (continues([least](float step) { return std::abs(step) <= least; })) {
            continue;
        }
        std::array steps{step_to(-1, -1), step_to(0, -1), step_to(1, -1), step_to(-1, 0),
                         step_to(1, 0),   step_to(-1, 1), step_to(0, 1),  step_to(1, 1)};
        const float typical = quantile(steps, 0.5);
        std::ranges::transform(steps, steps.begin(), [typical](float step) { return std::abs(step - typical); });
        if (std::abs(typical) > std::max(least, 4 * quantile(steps, 0.5)) &&
            !continues([typical](float step) { return step / typical < 0.7F; })) {
            ++standing_out;
        }
    }
    return standing_out >= std::max<int>(3, static_cast<int>(views_.size()) - (constant ? 2 : 0));
}

void ViewSample::estimate_air(const DetectorResponse& response, Calibration& calibration) const {
    const std::vector<float> levels = patch_medians(response);
    const float level = brightest_plateau(levels);
    // Air is as bright from one angle as from another, and the thinnest part of a body is not.
    std::ptrdiff_t views_with_air = 0;
    constexpr std::ptrdiff_t patches = std::ptrdiff_t{patches_a_side} * patches_a_side;
    for (auto view = levels.begin(); view != levels.end(); view += patches) {
        views_with_air += brightest_plateau({view, view + patches}) > 0.97F * level ? 1 : 0;
    }
    calibration.air_was_seen = 2 * views_with_air > std::ssize(views_);
    const double air = std::max<double>(level, calibration.air_was_seen ? 0 : response.usual_air_level.value_or(0));
    calibration.estimated_air_level = air;
    calibration.pixels.offset.assign(panel_.pixels(), static_cast<float>(std::log(air)));
}

Calibration ViewSample::calibrate(const DetectorResponse& response, const ScanGeometry& geometry) const {
    Calibration result{.pixels = {.take_log = response.intensities,
                                  .dark = response.dark,
                                  .offset = {},
                                  .views = air_by_view(response, geometry.view_count())},
                       .estimated_air_level = {}};
    std::vector<float>& offset = result.pixels.offset;
    if (!response.flats.empty()) {
        offset.resize(response.flats.size() * panel_.pixels());
        tbb::parallel_for(std::size_t{0}, response.flats.size(), [&](std::size_t index) {
            const Flat& flat = response.flats[index];
            std::ranges::copy(log_above_dark(flat.pixels, response.dark, flat.exposure),
                              &offset[index * panel_.pixels()]);
        });
    } else if (response.air_level) {
        offset = log_above_dark(std::vector(panel_.pixels(), static_cast<float>(*response.air_level)), response.dark);
    } else if (response.intensities) {
        estimate_air(response, result);
    }
    const auto is_dead = [](float value) { return !is_usable(value); };
    if (!result.estimated_air_level &&
        2 * static_cast<std::size_t>(std::ranges::count_if(offset, is_dead)) > offset.size()) {
        throw SettingError("the flat or the air level is no brighter than the dark over most of the panel");
    }

    const RawView<float> first = result.pixels.applied_to(views_[0].data(), panel_, 0);
    std::size_t unusable = 0;
    for (int row = 0; row < panel_.rows; ++row) {
        for (int column = 0; column < panel_.columns; ++column) {
            unusable += is_dead(first.line_integral(column, row)) ? 1 : 0;
        }
    }
    source_->check_usable(0, unusable);

    // A bead at the isocentre stays on one pixel, and is not a fault.
    const Vector2 isocentre = geometry.views[0].project(Vector3::Zero());
    tbb::concurrent_vector<int> stuck;
    tbb::parallel_for(0, panel_.rows, [&](int row) {
        for (int column = 0; column < panel_.columns; ++column) {
            if (is_stuck(result.pixels, column, row) && (Vector2(column, row) - isocentre).norm() > 1) {
                stuck.push_back(row * panel_.columns + column);
            }
        }
    });
    for (const int pixel : stuck) {
        offset.resize(std::max(offset.size(), panel_.pixels()));
        for (std::size_t index = pixel; index < offset.size(); index += panel_.pixels()) {
            offset[index] = dead;
        }
    }
    result.dead_pixels = std::ranges::count_if(offset, is_dead) / std::max<std::size_t>(response.flats.size(), 1);
    return result;
}

}  // namespace conetrack
