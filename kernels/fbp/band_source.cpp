#include "kernels/fbp/band_source.h"

#include <algorithm>
#include <cstdint>

#include "core/error.h"

namespace conetrack {
namespace {

std::vector<RowRange> stored_ranges(const RowFilterPlan& filter, Bands rows) {
    const int first = filter.flipped ? filter.panel.rows - rows.end() : rows.first;
    const int half = rows.count / 2;
    return rows.gap == 0 ? std::vector{RowRange{first, rows.count}}
                         : std::vector{RowRange{first, half}, RowRange{first + half + rows.gap, half}};
}

}  // namespace

BandSource::BandSource(const FbpPlan& plan, const ProjectionSource& whole, Bands rows)
    : plan_(&plan), whole_(&whole), ranges_(stored_ranges(plan.filter, rows)), shape_(whole.shape()) {
    (plan.filter.transposed ? shape_.panel.columns : shape_.panel.rows) = rows.count;
    const PixelCalibration& all = plan.calibration;
    calibration_ = {.take_log = all.take_log, .dark = cut(all.dark), .offset = cut(all.offset), .views = all.views};
    correction_ = {.panel = shape_.panel,
                   .rings = cut(plan.correction.rings),
                   .scatter = {},
                   .hardening = plan.correction.hardening};
}

std::size_t BandSource::calibration_bytes(const FbpPlan& plan, std::size_t pixels) {
    const std::size_t values =
        plan.calibration.dark.size() + plan.calibration.offset.size() + plan.correction.rings.size();
    return values / plan.filter.panel.pixels() * pixels * sizeof(float);
}

void BandSource::copy_columns(std::span<const std::byte> images, std::size_t pixel_bytes,
                              std::span<std::byte> cut) const {
    const std::size_t row_bytes = plan_->filter.panel.rows * pixel_bytes;
    auto next = cut.begin();
    for (std::size_t row = 0; row < images.size(); row += row_bytes) {
        for (const auto [first, count] : ranges_) {
            next = std::ranges::copy(images.subspan(row + first * pixel_bytes, count * pixel_bytes), next).out;
        }
    }
}

std::vector<float> BandSource::cut(const std::vector<float>& images) const {
    const ArraySource source(whole_->shape().panel, images);
    std::vector<float> result(source.shape().views * shape_.panel.pixels());
    const auto bytes = std::as_writable_bytes(std::span(result));
    if (plan_->filter.transposed) {
        copy_columns(std::as_bytes(std::span(images)), sizeof(float), bytes);
        return result;
    }
    for (int image = 0; image < source.shape().views; ++image) {
        source.read_rows(image, ranges_, bytes.subspan(image * shape_.panel.pixels() * sizeof(float)));
    }
    return result;
}

void BandSource::read_view(int view, std::span<std::byte> pixels) const {
    if (!plan_->filter.transposed) {
        whole_->read_rows(view, ranges_, pixels);
        return;
    }
    Eigen::ArrayX<std::uint8_t> stored(whole_->shape().view_bytes());
    const auto bytes = std::as_writable_bytes(std::span(stored.data(), stored.size()));
    whole_->read_view(view, bytes);
    copy_columns(bytes, shape_.pixel_bytes(), pixels);
}

void BandSource::check_usable(int view, std::size_t unusable_pixels) const {
    try {
        ProjectionSource::check_usable(view, unusable_pixels);
    } catch (const FileError&) {
        read_line_integrals(*whole_, plan_->calibration, view);
    }
}

}  // namespace conetrack
