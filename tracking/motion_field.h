#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/image.h"
#include "kernels/correlation/window_math.h"

namespace conetrack {

enum class VectorStatus : std::uint8_t {
    tracked,
    replaced,  ///< From its neighbours.
    lost,
    masked,
};

inline constexpr std::array<std::string_view, 4> vector_status_names{"tracked", "replaced", "lost", "masked"};

/// How far the content of each window of one image has moved in another. Images have a value for each window.
struct MotionField {
    WindowGrid grid{};
    Image u;  ///< In pixels, towards higher columns. It is finite, but a guess where there is no vector.
    Image v;
    Image score;
    std::vector<VectorStatus> status;

    explicit MotionField(const WindowGrid& windows);

    [[nodiscard]] bool has_vector(int index) const { return status[index] <= VectorStatus::replaced; }
    [[nodiscard]] Vector2 vector_px(int index) const { return {u(index), v(index)}; }

    /// The window's middle in the first image.
    [[nodiscard]] Vector2 place_px(int index) const {
        return Vector2(grid.left(index % grid.columns()), grid.top(index / grid.columns())).array() + grid.middle();
    }

    /// A length that few vectors pass, or 0 if there are none.
    [[nodiscard]] double long_vector_px() const;

    /// Takes tracked vectors that differ from their neighbours for lost (Westerweel and Scarano 2005), unless their
    /// difference from an expected field is like their neighbours'.
    void reject_outliers(float noise_px, const MotionField& expected);

    /// The same for small groups that agree only among themselves, unless they have `sure_score`.
    void reject_islands(float sure_score);

    /// Removes detail finer than a window. That cannot be measured, and would grow from pass to pass.
    void smooth();

    /// Fills in all but the tracked vectors from those. Lost ones with enough of them around count as replaced.
    void fill_gaps();
};

}  // namespace conetrack
