#include "tracking/breathing_signal.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "tracking/statistics.h"

namespace conetrack {
namespace {

bool is_finite(double value) {
    return std::isfinite(value);
}

/// The middle of the dip round a minimum, which noise moves less than the minimum itself.
double middle_of_dip(const Image& heights, Eigen::Index lowest, float depth) {
    const float level = heights(lowest) + depth;
    double moment = 0;
    double mass = 0;
    for (const int way : {-1, 1}) {
        for (auto k = lowest + (way + 1) / 2; k >= 0 && k < heights.size() && heights(k) < level; k += way) {
            moment += static_cast<double>(k) * (level - heights(k));
            mass += level - heights(k);
        }
    }
    return moment / mass;
}

}  // namespace

// Two exponentials each way.
Image smoothed_down(Image image, double sigma) {
    const double variance = std::max(sigma * sigma / 2, 1e-6);
    const auto decay = static_cast<float>((variance + 1 - std::sqrt(2 * variance + 1)) / variance);
    for (int repeat = 0; repeat < 2; ++repeat) {
        Image sums = image;
        Eigen::ArrayXf weights = Eigen::ArrayXf::Ones(image.rows());
        for (Eigen::Index row = 1; row < image.rows(); ++row) {
            sums.row(row) += decay * sums.row(row - 1);
            weights[row] += decay * weights[row - 1];
        }
        Image later = Image::Zero(1, image.cols());
        for (Eigen::Index row = image.rows() - 1; row >= 0; --row) {
            sums.row(row) = (sums.row(row) + later) / (weights[row] + weights[image.rows() - 1 - row] - 1);
            later = decay * (later + image.row(row));
        }
        image = std::move(sums);
    }
    return image;
}

std::vector<double> inhale_frames(const std::vector<double>& heights) {
    const Image smooth = smoothed_down(
        (Eigen::Map<const Eigen::ArrayXd>(heights.data(), std::ssize(heights)) - heights.front()).cast<float>(), 1);
    // A drift would pass for deep breaths.
    const Image level = smooth - smoothed_down(smooth, static_cast<double>(heights.size()) / 10);
    const auto least_depth = static_cast<float>(0.3 * spread_of({level.data(), level.data() + level.size()}));
    std::vector<double> inhales;
    Eigen::Index turn = 0;
    bool is_falling = true;
    for (Eigen::Index k = 0; k < smooth.size() && least_depth > 0; ++k) {
        const float back = is_falling ? smooth(k) - smooth(turn) : smooth(turn) - smooth(k);
        if (back > least_depth) {
            // A first minimum counts only if the fall to it was seen.
            if (is_falling && smooth.topRows(turn + 1).maxCoeff() > smooth(turn) + least_depth / 2) {
                inhales.push_back(middle_of_dip(smooth, turn, least_depth / 2));
            }
            is_falling = !is_falling;
        }
        turn = back < 0 || back > least_depth ? k : turn;
    }
    if (is_falling && !inhales.empty() && smooth(smooth.size() - 1) > smooth(turn) + least_depth / 2) {
        inhales.push_back(middle_of_dip(smooth, turn, least_depth / 2));
    }
    return inhales;
}

double breath_length(const std::vector<double>& inhales) {
    std::vector<double> lengths(inhales.size());
    std::adjacent_difference(inhales.begin(), inhales.end(), lengths.begin());
    return quantile({lengths.begin() + 1, lengths.end()}, 0.5);
}

std::vector<double> phases_of(const std::vector<double>& heights) {
    std::vector<double> inhales = inhale_frames(bridged(heights));
    if (inhales.size() < 3) {
        return {};
    }
    const double longest_gap = breath_length(inhales) / 4;
    const auto frames = static_cast<double>(heights.size());
    inhales.insert(inhales.begin(), std::min(2 * inhales[0] - inhales[1], -1.0));
    inhales.push_back(std::max(2 * inhales.back() - inhales[inhales.size() - 2], frames));
    std::vector<double> phases(heights.size());
    for (std::size_t breath = 1; breath < inhales.size(); ++breath) {
        const double start = inhales[breath - 1];
        const auto first = static_cast<int>(std::max(std::ceil(start), 0.0));
        const auto end = static_cast<int>(std::min(std::ceil(inhales[breath]), frames));
        // A gap beside an inhale moves it, and so spoils the breaths on both sides.
        bool is_known = true;
        const int reach = static_cast<int>(2 * longest_gap);
        for (int frame = std::max(first - reach, 0), gap = 0; frame < std::min<double>(end + reach, frames); ++frame) {
            gap = is_finite(heights[frame]) ? 0 : gap + 1;
            is_known = is_known && gap <= longest_gap;
        }
        for (int frame = first; frame < end; ++frame) {
            phases[frame] =
                is_known ? (frame - start) / (inhales[breath] - start) : std::numeric_limits<double>::quiet_NaN();
        }
    }
    return phases;
}

std::vector<double> bridged(std::vector<double> values) {
    for (auto gap = values.begin(); (gap = std::find_if_not(gap, values.end(), is_finite)) != values.end();) {
        const auto end = std::find_if(gap, values.end(), is_finite);
        const double beyond = end != values.end() ? *end : 0;
        const double before = gap != values.begin() ? *(gap - 1) : beyond;
        const double step = end != values.end() ? (beyond - before) / static_cast<double>(end - gap + 1) : 0;
        for (double value = before; gap != end; ++gap) {
            *gap = value += step;
        }
    }
    return values;
}

double spread_of(const std::vector<double>& values) {
    std::vector<double> finite;
    std::ranges::copy_if(values, std::back_inserter(finite), is_finite);
    return finite.empty() ? 0 : quantile(finite, 0.95) - quantile(finite, 0.05);
}

}  // namespace conetrack
