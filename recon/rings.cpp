#include "recon/rings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/numbers.h"
#include "core/quantile.h"
#include "kernels/cpu/parallel.h"
#include "recon/column_filters.h"
#include "recon/orbit.h"
#include "recon/thinned_scan.h"

// Within this file, the columns of an image run across the rotation axis.

namespace conetrack {
namespace {

constexpr int most_views = 1000;
constexpr int most_sectors = 15;
constexpr std::array band_reaches{1, 2, 4, 8, 16};

/// The means of the views in each sector of the orbit. What turns with the object differs between them.
using Sectors = std::vector<Image>;

template <class Step>
Sectors each_of(const Sectors& sectors, const Step& step) {
    Sectors result(sectors.size());
    std::ranges::transform(sectors, result.begin(), step);
    return result;
}

/// A few columns at a time, which stay in cache.
template <class Step>
Image by_strips(const Sectors& sectors, const Step& step) {
    constexpr int width = 16;
    const auto columns = static_cast<int>(sectors.front().cols());
    Image result(sectors.front().rows(), columns);
    for_each_index(divide_up(columns, width), [&](int strip) {
        const int first = strip * width;
        const int count = std::min(width, columns - first);
        result.middleCols(first, count) =
            step(each_of(sectors, [&](const Image& sector) { return Image(sector.middleCols(first, count)); }));
    });
    return result;
}

float median_of(const Image& image) {
    const Eigen::Index stride = image.size() / 100000 * 2 + 1;
    Eigen::ArrayXf sample = image.reshaped<Eigen::RowMajor>()(Eigen::seq(0, Eigen::placeholders::last, stride));
    return quantile({sample.data(), static_cast<std::size_t>(sample.size())}, 0.5);
}

/// A variance that outliers do not raise.
float typical_power(const Image& image) {
    return 2.198F * median_of(image.square());
}

/// What the sectors' details have in common.
struct Consensus {
    Image value;
    Image discord;  ///< The mean square by which the sectors that count differ from it.

    /// The sectors with the least detail have the least of the object in them, and then those nearest to that.
    Consensus(const Sectors& details, int reach) : value(Image::Zero(details[0].rows(), details[0].cols())) {
        for (int round = 0; round < 3; ++round) {
            Image weights = Image::Zero(value.rows(), value.cols());
            Image sums = weights;
            discord = weights;
            for (const Image& detail : details) {
                const Image power = power_down(detail - value, 2 * reach + 1) + 1e-12F;
                const Image weight = round == 0 ? Image(power.inverse().square()) : Image(power.inverse());
                weights += weight;
                sums += weight * detail;
                discord += weight * power;
            }
            value = sums / weights;
            discord /= weights;
        }
    }
};

/// The mean of the sectors, without the fine detail that only some have.
Image still_image(const Sectors& sectors) {
    const Sectors details = each_of(sectors, [](const Image& sector) { return detail_down(sector, 2); });
    Image still = Consensus(details, 2).value;
    for (std::size_t index = 0; index < sectors.size(); ++index) {
        still += (sectors[index] - details[index]) / static_cast<float>(sectors.size());
    }
    return still;
}

/// An error has a bend on either side of it, and the foot of an edge on one only.
void drop_one_sided(Image& errors, const Image& bends) {
    for (Eigen::Index row = 0; row < errors.rows(); ++row) {
        for (Eigen::Index column = 0; column < errors.cols(); ++column) {
            float& error = errors(row, column);
            const auto has_bend = [&](Eigen::Index first) {
                const Eigen::Index start = std::max<Eigen::Index>(first, 0);
                const Eigen::Index count = std::min(first + 3, errors.rows()) - start;
                return (bends.col(column).segment(start, count) / error > 0.4F).any();
            };
            error = error != 0 && has_bend(row - 3) && has_bend(row + 1) ? error : 0;
        }
    }
}

/// Errors of up to three pixels side by side, which stand out from a running median. The wall of a round object about
/// the axis does too, but leaves an edge where its peak is taken off.
Image lone_errors(const Image& still) {
    const float least = std::max(16 * typical_power(detail_down(still, 2)), 1e-6F);
    Image candidates = 0 * still;
    // The slope that is taken out first would hide an error from the median, and must itself be free of them.
    for (int round = 0; round < 3; ++round) {
        const Image level = still - blurred_down(still - candidates, round == 0 ? 5 : 1);
        const Image spikes = level - median_down(level, 3);
        candidates = (spikes.square() > power_down(spikes, 3).max(least)).select(spikes, 0);
    }
    drop_one_sided(candidates, second_differences_down(still));
    const auto is_smoothed = [&](const auto& roughness, float share_left) -> Eigen::ArrayXX<bool> {
        const Image before = roughness(still);
        return power_down(roughness(still - candidates), 2) <
               share_left * power_down(before, 2) + 3 * typical_power(before);
    };
    return (is_smoothed(second_differences_down, 0.1F) &&
            is_smoothed([](const Image& image) { return detail_down(image, 2); }, 0.25F))
        .select(candidates, 0);
}

/// Calls `take(band, details)` from the finest band of detail to the coarsest.
template <class Take>
void for_each_band(const Sectors& sectors, const Take& take) {
    Sectors finer = each_of(sectors, [](const Image& sector) { return Image(0 * sector); });
    for (std::size_t band = 0; band < band_reaches.size(); ++band) {
        Sectors details =
            each_of(sectors, [&](const Image& sector) { return detail_down(sector, band_reaches.at(band)); });
        std::ranges::transform(details, finer, finer.begin(),
                               [](const Image& all, const Image& part) { return Image(all - part); });
        take(band, finer);
        finer = std::move(details);
    }
}

/// Errors that every pixel has a little of. Each band is taken by Wiener's weight, which falls where it holds more
/// than such errors would: there the object has an edge that stands still.
Image spread_errors(const Sectors& sectors) {
    Image impulse = Image::Zero(400, 1);
    impulse(200) = 1;
    std::array<float, band_reaches.size()> shares{};
    for_each_band({impulse},
                  [&](std::size_t band, const Sectors& details) { shares.at(band) = details[0].square().sum(); });

    // The finest band has the least of the object, and so sets the others. A scintillator's blur lowers it somewhat.
    const std::vector<int> sample = spread_indices(64, static_cast<int>(sectors[0].cols()));
    std::array<float, band_reaches.size()> powers{};
    for_each_band(
        each_of(sectors, [&](const Image& sector) { return Image(sector(Eigen::placeholders::all, sample)); }),
        [&](std::size_t band, const Sectors& details) {
            const Consensus common(details, band_reaches.at(band));
            const float noise = 2 * median_of(common.discord) / static_cast<float>(sectors.size());
            const float own = std::max(typical_power(common.value) - noise, 0.0F);
            const float even = powers[0] * shares.at(band) / shares[0];
            powers.at(band) = band == 0 ? own : std::clamp(own, even, (band < 3 ? 8.0F : 1.0F) * even);
        });
    return by_strips(sectors, [&](const Sectors& strip) {
        Image errors = Image::Zero(strip[0].rows(), strip[0].cols());
        if (powers[0] > 0) {
            for_each_band(strip, [&](std::size_t band, const Sectors& details) {
                const int reach = band_reaches.at(band);
                const Consensus common(details, reach);
                const float expected = powers.at(band);
                const Image object =
                    (power_down(common.value, 2 * reach + 1) - 6 * expected).max(0) + 0.15F * common.discord;
                errors += common.value * expected / (expected + object);
            });
        }
        return errors;
    });
}

Sectors sector_means(const ProjectionSource& source, const PixelCalibration& calibration, const std::vector<int>& views,
                     const Progress& progress) {
    const auto count = static_cast<int>(views.size());
    const PanelSize panel = source.shape().panel;
    Sectors sectors(std::min(most_sectors, count), Image::Zero(panel.rows, panel.columns));
    // Each sector is summed in order, so that a result can be made again to the last bit.
    for_each_index(static_cast<int>(sectors.size()), "Finding rings", progress, [&](int sector) {
        const auto first = static_cast<int>(std::int64_t{sector} * count / std::ssize(sectors));
        const auto end = static_cast<int>(std::int64_t{sector + 1} * count / std::ssize(sectors));
        for (int index = first; index < end; ++index) {
            progress.throw_if_cancelled();
            sectors[sector] += read_line_integrals(source, calibration, views[index]);
        }
        sectors[sector] /= static_cast<float>(end - first);
    });
    return sectors;
}

}  // namespace

Image find_rings(const ScanGeometry& geometry, const ProjectionSource& source, const PixelCalibration& calibration,
                 const Progress& progress) {
    const Orbit orbit = fit_orbit(geometry);
    std::vector<int> views = spread_indices(most_views, geometry.view_count());
    std::ranges::sort(views, {}, [&](int view) { return orbit.angle_rad(geometry.views[view].source_mm); });
    Sectors sectors = sector_means(source, calibration, views, progress);
    const auto count = static_cast<int>(sectors.size());
    const bool transposes = !axis_lies_along_rows(geometry.views.front(), orbit);
    if (transposes) {
        for_each_index(count, [&](int index) { sectors[index].transposeInPlace(); });
    }
    Image errors = lone_errors(by_strips(sectors, still_image));
    progress.throw_if_cancelled();

    // Whole lines of pixels along the axis err together, and single pixels alone. Each kind has its own strength.
    Sectors lines(count);
    for_each_index(count, [&](int index) {
        sectors[index] -= errors;
        lines[index] = blurred_down(sectors[index].transpose(), 5).transpose();
        sectors[index] -= lines[index];
    });
    errors += spread_errors(lines);
    progress.throw_if_cancelled();
    errors += spread_errors(sectors);
    return transposes ? Image(errors.transpose()) : errors;
}

}  // namespace conetrack
