#include "datasets/phantom.h"

#include <fmt/ranges.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/numbers.h"

namespace conetrack {
namespace {

Ellipsoid shape(const Vector3& centre_mm, const Vector3& half_axes_mm, double added_water, double turn_deg = 0) {
    return {.centre_mm = centre_mm,
            .half_axes_mm = half_axes_mm,
            .added_per_mm = added_water * water_per_mm,
            .turn_deg = turn_deg};
}

/// A child-sized chest that fits a centred panel. The heart lies to the left and the tumour in the right lung.
std::vector<Ellipsoid> chest(const Vector3& breath_mm) {
    std::vector shapes{Phantom::tumour(), shape({-44, -18, 10}, {2.5, 2.5, 55}, 0.75),
                       shape({-52, 28, 0}, {2, 2, 50}, 0.75), shape({60, 22, 5}, {2.5, 2.5, 55}, 0.75),
                       shape({72, 0, 20}, {2, 2, 50}, 0.75)};
    for (Ellipsoid& moving : shapes) {
        moving.centre_mm += breath_mm;
    }
    shapes.insert(shapes.end(), {shape({0, 0, 0}, {122, 88, 900}, 1), shape({-58, 2, 12}, {42, 58, 105}, -0.75, -8),
                                 shape({66, 10, 16}, {34, 50, 100}, -0.75, 12),
                                 shape({10, -36, -22}, {24, 30, 42}, 0.05, 30), shape({12, 28, 0}, {10, 10, 400}, 0.06),
                                 shape({-2, 2, 75}, {7, 7, 50}, -1), shape({0, -76, 20}, {14, 5, 70}, 0.5)});
    for (int level = -4; level <= 4; ++level) {
        const double z = 27.0 * level;
        shapes.push_back(shape({0, 56, z}, {17, 15, 12}, 0.6));
        for (const double side : {-1, 1}) {
            shapes.push_back(shape({side * 112, 0, z}, {4, 16, 6}, 0.8));
            shapes.push_back(shape({side * 58, 69, z}, {16, 3.5, 6}, 0.8, -side * 22));
        }
    }
    return shapes;
}

std::vector<Ellipsoid> thorax() {
    return chest(Vector3::Zero());
}

/// After Shepp and Logan's head, with a bone skull and contrasts of 100 and 200 HU.
std::vector<Ellipsoid> shepp_logan() {
    return {shape({0, 0, 0}, {69, 92, 81}, 2),         shape({0, 1.84, 0}, {66.24, 87.4, 78}, -1),
            shape({22, 0, 0}, {11, 31, 22}, -0.2, 18), shape({-22, 0, 0}, {16, 41, 28}, -0.2, -18),
            shape({0, -35, 0}, {21, 25, 41}, 0.1),     shape({0, -10, 0}, {4.6, 4.6, 5}, 0.1),
            shape({0, 10, 0}, {4.6, 4.6, 5}, 0.1),     shape({-8, 60.5, 0}, {4.6, 2.3, 5}, 0.1),
            shape({0, 60.6, 0}, {2.3, 2.3, 2}, 0.1),   shape({6, 60.5, 0}, {2.3, 4.6, 2}, 0.1)};
}

/// Water with two steel rods and a gold marker, beside a ball of low contrast.
std::vector<Ellipsoid> metal() {
    return {shape({0, 0, 0}, {110, 85, 2000}, 1), shape({-45, 10, 0}, {9, 9, 60}, 25),
            shape({50, 15, 8}, {6, 6, 45}, 25), shape({5, -40, -12}, {1.5, 1.5, 3}, 150),
            shape({0, 12, 0}, {12, 12, 12}, 0.02)};
}

/// The indices, out of `count`, outside which a t^2 + 2 b t + c is not positive.
std::pair<int, int> positive_range(double a, double b, double c, int count) {
    if (a >= 0) {
        return {0, count};
    }
    const double half_width = std::sqrt(std::max(b * b - a * c, 0.0)) / -a;
    const auto index_at = [count](double place) {
        return static_cast<int>(std::clamp<double>(std::ceil(place), 0, count));
    };
    return {index_at(-b / a - half_width), index_at(-b / a + half_width)};
}

}  // namespace

Phantom::Phantom(const std::vector<Ellipsoid>& shapes) {
    for (const Ellipsoid& ellipsoid : shapes) {
        const Matrix3 unturn = Eigen::AngleAxisd(-radians(ellipsoid.turn_deg), Vector3::UnitZ()).toRotationMatrix();
        shapes_.push_back({.centre_mm = ellipsoid.centre_mm,
                           .to_unit_ball = ellipsoid.half_axes_mm.cwiseInverse().asDiagonal() * unturn,
                           .added_per_mm = ellipsoid.added_per_mm});
    }
}

Phantom Phantom::named(std::string_view name) {
    constexpr std::array makers{thorax, shepp_logan, metal};
    const auto* const found = std::ranges::find(names, name);
    if (found == names.end()) {
        throw SettingError(fmt::format("there is no phantom '{}': use {}", name, fmt::join(names, ", ")));
    }
    return Phantom(makers.at(found - names.begin())());
}

Ellipsoid Phantom::tumour() {
    return shape({-62, 0, 0}, {11, 10, 12}, 0.8);
}

Phantom Phantom::breathing_thorax(const Vector3& shift_mm) {
    std::vector<Ellipsoid> shapes = chest(shift_mm);
    for (Ellipsoid& part : shapes) {
        part.centre_mm -= tumour().centre_mm;
    }
    return Phantom(shapes);
}

Vector3 breathing_shift_mm(double time_s) {
    // After Lujan et al. (1999), with a wandering rate and depth.
    const auto inhaled = [](double time) {
        return std::pow(std::sin(pi * time / 4 + 0.25 * std::sin(time / 3.1)), 4) * (1 + 0.2 * std::sin(time / 4.3));
    };
    return {1.5 * inhaled(time_s), -4 * (inhaled(time_s - 0.15) - inhaled(-0.15)), -12 * inhaled(time_s)};
}

Phantom Phantom::resting_target() {
    return Phantom({{.centre_mm = Vector3::Zero(), .half_axes_mm = tumour().half_axes_mm, .added_per_mm = 1}});
}

Grid Phantom::planning_grid() {
    return Grid::centred({256, 192, 100}, {1, 1, 1.5}, -tumour().centre_mm);
}

void Phantom::sample(const Grid& grid, int z, std::span<float> slice) const {
    std::ranges::fill(slice, 0);
    for (const Shape& part : shapes_) {
        const Vector3 step = part.to_unit_ball * grid.direction.col(0) * grid.spacing_mm.x();
        for (int y = 0; y < grid.size[1]; ++y) {
            const Vector3 first = part.to_unit_ball * (grid.position_mm(Vector3(0, y, z)) - part.centre_mm);
            const auto [begin, end] =
                positive_range(-step.squaredNorm(), -first.dot(step), 1 - first.squaredNorm(), grid.size[0]);
            for (int x = begin; x < end; ++x) {
                slice[y * grid.size[0] + x] += static_cast<float>(part.added_per_mm);
            }
        }
    }
}

void Phantom::project(const ViewGeometry& view, PanelSize panel, std::span<float> line_integrals) const {
    std::vector<double> sums(panel.columns);
    for (int row = 0; row < panel.rows; ++row) {
        const Vector3 first_ray = view.pixel_mm(Vector2(0, row)) - view.source_mm;
        std::ranges::fill(sums, 0);
        for (const Shape& part : shapes_) {
            const Vector3 start = part.to_unit_ball * (view.source_mm - part.centre_mm);
            const Vector3 first = part.to_unit_ball * first_ray;
            const Vector3 step = part.to_unit_ball * view.column_step_mm;
            const double outside = start.squaredNorm() - 1;
            const auto [begin, end] =
                positive_range(start.dot(step) * start.dot(step) - outside * step.squaredNorm(),
                               start.dot(first) * start.dot(step) - outside * first.dot(step),
                               start.dot(first) * start.dot(first) - outside * first.squaredNorm(), panel.columns);
            for (int column = begin; column < end; ++column) {
                const Vector3 ray = first + column * step;
                const double along = start.dot(ray);
                const double length_squared = ray.squaredNorm();
                sums[column] += 2 * part.added_per_mm *
                                std::sqrt(std::max(along * along - length_squared * outside, 0.0)) / length_squared;
            }
        }
        for (int column = 0; column < panel.columns; ++column) {
            line_integrals[row * panel.columns + column] =
                static_cast<float>(sums[column] * (first_ray + column * view.column_step_mm).norm());
        }
    }
}

}  // namespace conetrack
