#include "tracking/planned_views.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "core/limits.h"

namespace conetrack {
namespace {

constexpr double working_pixel_mm = 1;
constexpr double template_margin_mm = 5;
constexpr double largest_setup_error_mm = 10;
constexpr double fine_px = 0.8;
constexpr double coarse_px = 3;

/// Views this alike share their projections, as on a gantry that stands still or passes twice.
std::array<std::int64_t, 9> likeness(const ViewGeometry& view) {
    constexpr double tolerance_mm = 0.25;
    const Matrix3 points =
        (Matrix3() << view.source_mm, view.first_pixel_mm, view.pixel_mm(Vector2(500, 500))).finished();
    std::array<std::int64_t, 9> key{};
    std::ranges::transform(points.reshaped(), key.begin(),
                           [](double value) { return std::llround(value / tolerance_mm); });
    return key;
}

Eigen::Matrix<double, 2, 3> pixels_from_mm(const ViewGeometry& view, const Vector3& point_mm) {
    Eigen::Matrix<double, 2, 3> slopes;
    for (int axis = 0; axis < 3; ++axis) {
        slopes.col(axis) =
            view.project(point_mm + Vector3::Unit(axis) / 2) - view.project(point_mm - Vector3::Unit(axis) / 2);
    }
    return slopes;
}

class ImageSink final : public VolumeSink {
public:
    ImageSink(PanelSize size, std::function<void(int, Image)> take) : size_(size), take_(std::move(take)) {}

    void write_slice(int z, std::span<const float> values) override {
        take_(z, Eigen::Map<const Image>(values.data(), size_.rows, size_.columns));
    }

private:
    PanelSize size_;
    std::function<void(int, Image)> take_;
};

}  // namespace

double PlannedViews::reach_mm(double search_mm) {
    return template_margin_mm + search_mm + largest_setup_error_mm;
}

Image PlannedViews::detail_of(Image attenuation) {
    return band_passed(std::move(attenuation), fine_px, coarse_px);
}

PlannedViews::PlannedViews(Device& device, const PlanningLayers& layers, const ScanGeometry& geometry, double search_mm,
                           const Progress& progress) {
    geometry.validate();
    if (std::ranges::none_of(geometry.views, [&](const ViewGeometry& view) {
            return contains(geometry.panel, view.project(layers.centroid_mm));
        })) {
        throw SettingError("the planned target falls outside every frame; check the isocentre and the geometry");
    }
    const auto slopes = pixels_from_mm(geometry.views.front(), Vector3::Zero());
    const double frame_pixel_mm = 1 / slopes.rowwise().norm().maxCoeff();
    const int bin = std::max(1, static_cast<int>(std::lround(working_pixel_mm / frame_pixel_mm)));
    const auto pixels = [&](double length_mm) {
        return static_cast<int>(std::ceil(length_mm / (bin * frame_pixel_mm)));
    };
    reach_ = pixels(search_mm) + 1;
    margin_ = pixels(largest_setup_error_mm);
    const int across = 2 * pixels(layers.half_extent_mm.x() + template_margin_mm) + 1;
    const int along = 2 * pixels(layers.half_extent_mm.z() + template_margin_mm) + 1;
    target_size_ = std::abs(slopes(1, 2)) >= std::abs(slopes(0, 2)) ? PanelSize{.columns = across, .rows = along}
                                                                    : PanelSize{.columns = along, .rows = across};

    ScanGeometry binned{.panel = layer_size(), .views = {}};
    std::map<std::array<std::int64_t, 9>, std::size_t> known;
    for (const ViewGeometry& view : geometry.views) {
        const auto [entry, is_new] = known.emplace(likeness(view), distinct_.size());
        index_of_view_.push_back(entry->second);
        if (is_new) {
            const Vector2 centroid_px = view.project(layers.centroid_mm);
            const Region region = Region::around(centroid_px, bin, region_size());
            distinct_.push_back({.region = region,
                                 .centroid_px = centroid_px,
                                 .shift_from_mm = pixels_from_mm(view, layers.centroid_mm) / bin});
            binned.views.push_back({.source_mm = view.source_mm,
                                    .first_pixel_mm = view.pixel_mm(region.frame_px(Vector2::Constant(-margin_))),
                                    .column_step_mm = bin * view.column_step_mm,
                                    .row_step_mm = bin * view.row_step_mm});
        }
    }
    check_host_memory(4.0 * sizeof(float) * static_cast<double>(binned.panel.pixels() * distinct_.size()),
                      "projecting the plan for every view");

    ImageSink still(binned.panel, [&](int index, Image image) {
        distinct_[index].still_detail = detail_of(image);
        distinct_[index].still = std::move(image);
    });
    ImageSink moving(binned.panel, [&](int index, Image image) {
        const Image pattern =
            detail_of(image).block(margin_ + reach_, margin_ + reach_, target_size_.rows, target_size_.columns);
        if (TemplateSet::has_contrast(pattern)) {
            distinct_[index].target.emplace(std::vector{pattern});
        }
        distinct_[index].moving = std::move(image);
    });
    device.project(layers.still, binned, still, progress.part("Projecting the plan", 0, 0.5));
    device.project(layers.moving, binned, moving, progress.part("Projecting the plan", 0.5, 1));
}

}  // namespace conetrack
