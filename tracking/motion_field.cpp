#include "tracking/motion_field.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

#include "core/quantile.h"

namespace conetrack {
namespace {

/// Those of the eight windows round one that `counts`.
class Neighbours {
public:
    template <class Test>
    Neighbours(const MotionField& field, int index, const Test& counts) {
        const auto [columns, rows] = size_of(field.u);
        const int column = index % columns;
        const int row = index / columns;
        for (int y = std::max(row - 1, 0); y <= std::min(row + 1, rows - 1); ++y) {
            for (int x = std::max(column - 1, 0); x <= std::min(column + 1, columns - 1); ++x) {
                if (const int other = y * columns + x; other != index && counts(other)) {
                    indices_.at(count_++) = other;
                }
            }
        }
    }

    [[nodiscard]] std::span<const int> indices() const { return {indices_.data(), count_}; }

    template <class Value>
    [[nodiscard]] float median(const Value& value_of) const {
        std::array<float, 8> values{};
        for (std::size_t k = 0; k < count_; ++k) {
            // An insertion sort without branches, which would mostly be guessed wrong.
            float value = value_of(indices_.at(k));
            for (float& sorted : std::span(values).first(k)) {
                value = std::max(value, std::exchange(sorted, std::min(sorted, value)));
            }
            values.at(k) = value;
        }
        return (values.at(count_ / 2) + values.at((count_ - 1) / 2)) / 2;
    }

private:
    std::array<int, 8> indices_{};
    std::size_t count_ = 0;
};

constexpr std::size_t enough_neighbours = 3;

/// From the neighbours' median, as a multiple of their own scatter.
float deviation(const Image& values, int index, const Neighbours& around, float noise_px) {
    const float median = around.median([&](int other) { return values(other); });
    return (values(index) - median) /
           (around.median([&](int other) { return std::abs(values(other) - median); }) + noise_px);
}

/// The neighbours' mean. From one that has no tracked vector opposite, the field goes on in a line.
Vector2 continued(const MotionField& field, int index, const Neighbours& known) {
    const auto [columns, rows] = size_of(field.u);
    const auto tracked_at = [&, width = columns, height = rows](int other, int times) -> std::optional<Vector2> {
        const int column = index % width + times * (other % width - index % width);
        const int row = index / width + times * (other / width - index / width);
        const bool is_tracked =
            within(column, width) && within(row, height) && field.status[row * width + column] == VectorStatus::tracked;
        return is_tracked ? std::optional(field.vector_px(row * width + column)) : std::nullopt;
    };
    Vector2 sum = Vector2::Zero();
    for (const int other : known.indices()) {
        const std::optional<Vector2> beyond = tracked_at(other, 2);
        sum += field.vector_px(other);
        if (beyond && tracked_at(other, 1) && !tracked_at(other, -1)) {
            sum += field.vector_px(other) - *beyond;
        }
    }
    return sum / known.indices().size();
}

}  // namespace

MotionField::MotionField(const WindowGrid& windows)
    : grid(windows), u(Image::Zero(grid.rows(), grid.columns())), v(u), score(u), status(grid.count()) {}

double MotionField::long_vector_px() const {
    std::vector<float> lengths{0};
    for (int index = 0; index < grid.count(); ++index) {
        if (has_vector(index)) {
            lengths.push_back(static_cast<float>(vector_px(index).norm()));
        }
    }
    return quantile(lengths, 0.98);
}

void MotionField::reject_outliers(float noise_px, const MotionField& expected) {
    const Image added_u = u - expected.u;
    const Image added_v = v - expected.v;
    const std::vector<VectorStatus> before = status;
    for (int index = 0; index < std::ssize(before); ++index) {
        if (before[index] != VectorStatus::tracked) {
            continue;
        }
        const Neighbours around(*this, index, [&](int other) { return before[other] == VectorStatus::tracked; });
        const auto stands_out = [&](const Image& across, const Image& down) {
            return Eigen::Vector2f(deviation(across, index, around, noise_px), deviation(down, index, around, noise_px))
                       .norm() > 3;
        };
        if (around.indices().size() >= enough_neighbours && stands_out(added_u, added_v) && stands_out(u, v)) {
            status[index] = VectorStatus::lost;
        }
    }
}

void MotionField::reject_islands(float sure_score) {
    // The windows that overlap at one point share a chance match there.
    const double fewest = std::pow(std::ceil(static_cast<double>(grid.window) / grid.step) + 0.5, 2);
    const double close_px = 1 + grid.step / 8.0;
    std::vector<bool> is_reached(status.size());
    std::vector<int> island;
    for (int start = 0; start < std::ssize(status); ++start) {
        if (status[start] != VectorStatus::tracked || is_reached[start]) {
            continue;
        }
        is_reached[start] = true;
        island = {start};
        for (std::size_t next = 0; next < island.size(); ++next) {
            const int index = island[next];
            const Neighbours alike(*this, index, [&](int other) {
                return !is_reached[other] && status[other] == VectorStatus::tracked &&
                       (vector_px(other) - vector_px(index)).norm() < close_px;
            });
            for (const int other : alike.indices()) {
                is_reached[island.emplace_back(other)] = true;
            }
        }
        const bool is_small = static_cast<double>(island.size()) < fewest;
        for (const int index : island) {
            if (is_small && score(index) < sure_score) {
                status[index] = VectorStatus::lost;
            }
        }
    }
}

// By 1-2-1 weights. The outermost vectors stay, as if the field went on in a line.
void MotionField::smooth() {
    const auto smooth_down = [](auto&& values) {
        const Eigen::Index inner = std::max<Eigen::Index>(values.rows() - 2, 0);
        values.middleRows(1, inner) =
            ((values.topRows(inner) + values.bottomRows(inner)) / 4 + values.middleRows(1, inner) / 2).eval();
    };
    for (auto rounds = std::lround(std::min(std::pow(0.5 * grid.window / grid.step, 2), 200.0)); rounds > 0; --rounds) {
        for (Image* values : {&u, &v}) {
            smooth_down(*values);
            smooth_down(values->transpose());
        }
    }
}

// Ring by ring, outwards from the tracked vectors.
void MotionField::fill_gaps() {
    constexpr int unreached = -1;
    std::vector<int> rings(status.size(), unreached);
    std::vector<int> queue;
    for (int index = 0; index < std::ssize(status); ++index) {
        rings[index] = status[index] == VectorStatus::tracked ? 0 : unreached;
    }
    const auto in_ring = [&](int index, int ring) {
        return Neighbours(*this, index, [&](int other) { return rings[other] == ring; });
    };
    for (int index = 0; index < std::ssize(status); ++index) {
        if (rings[index] == unreached) {
            u(index) = v(index) = 0;
            if (!in_ring(index, 0).indices().empty()) {
                rings[index] = 1;
                queue.push_back(index);
            }
        }
    }
    for (std::size_t next = 0; next < queue.size(); ++next) {
        const int index = queue[next];
        const Neighbours inner = in_ring(index, rings[index] - 1);
        const Vector2 filled = continued(*this, index, inner);
        u(index) = static_cast<float>(filled.x());
        v(index) = static_cast<float>(filled.y());
        if (status[index] == VectorStatus::lost && rings[index] == 1 && inner.indices().size() >= enough_neighbours) {
            status[index] = VectorStatus::replaced;
        }
        const Neighbours outer = in_ring(index, unreached);
        for (const int other : outer.indices()) {
            rings[other] = rings[index] + 1;
            queue.push_back(other);
        }
    }
}

}  // namespace conetrack
