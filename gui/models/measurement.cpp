#include "gui/models/measurement.h"

#include <algorithm>
#include <cmath>

namespace conetrack {

QList<QPointF> line_profile(const Picture& picture, const QLineF& line) {
    const QPointF pixel = picture.pixel_centre(1, 1) - picture.pixel_centre(0, 0);
    const auto steps =
        static_cast<int>(std::clamp(std::ceil(line.length() / std::min(pixel.x(), pixel.y())), 1.0, 1e4));
    QList<QPointF> profile;
    for (int step = 0; step <= steps; ++step) {
        if (const auto value = picture.at(line.pointAt(1.0 * step / steps))) {
            profile.append({line.length() * step / steps, *value});
        }
    }
    return profile;
}

RegionStatistics RegionStatistics::of(const Picture& picture, const QRectF& region) {
    const QPointF origin = picture.pixel_centre(0, 0);
    const QPointF pixel = picture.pixel_centre(1, 1) - origin;
    const auto first_after = [&](const QPointF& corner) {
        const Eigen::Array2d index((corner.x() - origin.x()) / pixel.x(), (corner.y() - origin.y()) / pixel.y());
        return index.ceil().max(0).min(Eigen::Array2d(picture.values.cols(), picture.values.rows())).cast<int>().eval();
    };
    const Eigen::Array2i first = first_after(region.normalized().topLeft());
    const Eigen::Array2i size = first_after(region.normalized().bottomRight()) - first;
    if (size.prod() == 0) {
        return {};
    }
    const auto values = picture.values.block(first.y(), first.x(), size.y(), size.x()).cast<double>();
    const double mean = values.mean();
    return {.pixels = size.prod(),
            .mean = mean,
            .deviation = std::sqrt((values - mean).square().sum() / std::max(size.prod() - 1, 1)),
            .least = values.minCoeff(),
            .most = values.maxCoeff()};
}

}  // namespace conetrack
