#pragma once

#include <QLineF>
#include <QList>

#include "gui/models/plane.h"

namespace conetrack {

/// Distance along the line, and value. The parts outside the picture are left out.
QList<QPointF> line_profile(const Picture& picture, const QLineF& line);

/// Of the pixels whose centres are within a rectangle.
struct RegionStatistics {
    int pixels = 0;
    double mean = 0;
    double deviation = 0;
    double least = 0;
    double most = 0;

    static RegionStatistics of(const Picture& picture, const QRectF& region);
};

}  // namespace conetrack
