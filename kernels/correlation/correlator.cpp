#include "kernels/correlation/correlator.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/error.h"

namespace conetrack {
namespace {

/// Contrast within float32's rounding of the level is none.
bool is_contrast(double energy, double level, double pixels) {
    return energy > std::max(1e-13 * level * level * pixels, 1e-30);
}

std::vector<TemplateSet::Run> runs_of(const Image& mask) {
    std::vector<TemplateSet::Run> runs;
    for (int row = 0; row < mask.rows(); ++row) {
        for (int column = 0; column < mask.cols(); ++column) {
            if (mask(row, column) != 0 && (column == 0 || mask(row, column - 1) == 0)) {
                runs.push_back({.row = row, .first = column, .end = column});
            }
            if (mask(row, column) != 0) {
                ++runs.back().end;
            }
        }
    }
    return runs;
}

double parabola_top(double before, double at, double after) {
    const double curvature = before - 2 * at + after;
    return curvature < 0 && std::min(before, after) > no_match
               ? std::clamp((before - after) / (2 * curvature), -0.5, 0.5)
               : 0;
}

}  // namespace

bool TemplateSet::has_contrast(const Image& image) {
    const double mean = image.cast<double>().mean();
    return is_contrast((image.cast<double>() - mean).square().sum(), mean, static_cast<double>(image.size()));
}

TemplateSet::TemplateSet(const std::vector<Image>& templates, const Image& mask) : runs_(runs_of(mask)) {
    if (templates.empty() || templates.front().size() == 0) {
        throw SettingError("there is no template to match");
    }
    using Doubles = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const Doubles counted = mask.size() == 0 ? Doubles::Ones(templates[0].rows(), templates[0].cols()).eval()
                                             : (mask != 0).cast<double>().eval();
    counted_pixels_ = counted.sum();
    for (const Image& image : templates) {
        if (image.rows() != counted.rows() || image.cols() != counted.cols()) {
            throw SettingError("templates and their mask must all have one size");
        }
        const double mean = (image.cast<double>() * counted).sum() / counted_pixels_;
        const Doubles centred = (image.cast<double>() - mean) * counted;
        const double energy = centred.square().sum();
        if (!is_contrast(energy, mean, counted_pixels_)) {
            throw SettingError("a template is flat or not finite, so there is nothing to match");
        }
        images_.emplace_back((centred / std::sqrt(energy)).cast<float>());
    }
}

Peak refine_peak(const Image& scores, int x, int y) {
    const bool inside_x = x > 0 && x + 1 < scores.cols();
    const bool inside_y = y > 0 && y + 1 < scores.rows();
    return {.place = {x + (inside_x ? parabola_top(scores(y, x - 1), scores(y, x), scores(y, x + 1)) : 0),
                      y + (inside_y ? parabola_top(scores(y - 1, x), scores(y, x), scores(y + 1, x)) : 0)},
            .score = scores(y, x),
            .on_border = (!inside_x && scores.cols() > 1) || (!inside_y && scores.rows() > 1)};
}

std::optional<Peak> highest_peak(const Image& scores) {
    const float best = scores.maxCoeff();
    if (best == no_match) {
        return std::nullopt;
    }
    const auto index = std::find(scores.data(), scores.data() + scores.size(), best) - scores.data();
    return refine_peak(scores, static_cast<int>(index % scores.cols()), static_cast<int>(index / scores.cols()));
}

std::vector<Peak> highest_peaks(const Image& scores, int most) {
    std::vector<Peak> peaks;
    for (int y = 1; y + 1 < scores.rows(); ++y) {
        for (int x = 1; x + 1 < scores.cols(); ++x) {
            const float score = scores(y, x);
            if (score > 0 && score > scores(y, x - 1) && score > scores(y - 1, x) &&
                score == scores.block<3, 3>(y - 1, x - 1).maxCoeff()) {
                peaks.push_back(refine_peak(scores, x, y));
            }
        }
    }
    std::ranges::stable_sort(peaks, std::greater(), &Peak::score);
    peaks.resize(std::min<std::size_t>(peaks.size(), most));
    return peaks;
}

}  // namespace conetrack
