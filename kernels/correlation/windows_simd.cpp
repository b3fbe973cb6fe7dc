#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cstddef>

#include "core/numbers.h"
#include "kernels/correlation/cpu_window_matcher.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/correlation/windows_simd.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
// The header below is read once for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace conetrack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
constexpr std::ptrdiff_t lanes = hn::MaxLanes(floats);
using Floats = hn::Vec<decltype(floats)>;
using Lines = std::span<float* const>;

/// A cell's pixels that meet a run of shifts at once, which then share their loads.
constexpr std::ptrdiff_t pixels_at_once = 4;

constexpr hn::FixedTag<float, 4> four;

/// Of four by four floats, into lines of a vector's length.
HWY_INLINE void transpose_square(const float* from, std::ptrdiff_t stride, float* to) {
    const auto line = [&](std::ptrdiff_t k) HWY_ATTR { return hn::LoadU(four, from + k * stride); };
    const auto store_two = [](auto even, auto odd, float* first) HWY_ATTR {
        hn::Store(hn::InterleaveLower(four, even, odd), four, first);
        hn::Store(hn::InterleaveUpper(four, even, odd), four, first + lanes);
    };
    store_two(hn::InterleaveLower(four, line(0), line(2)), hn::InterleaveLower(four, line(1), line(3)), to);
    store_two(hn::InterleaveUpper(four, line(0), line(2)), hn::InterleaveUpper(four, line(1), line(3)), to + 2 * lanes);
}

/// Each lane has a cell of its own, so no sum ever crosses lanes. Where windows overlap evenly, a cell is one step
/// wide or high, and serves several windows.
class Cells {
public:
    Cells(const WindowGrid& grid, int search)
        : grid_(grid),
          search_(search),
          shifts_(2 * search + 1),
          run_(shifts_ <= 7 ? 7 : shortest_cover(shifts_)),
          across_(cells_in_window(grid, lanes / 2)),
          down_(cells_in_window(grid, 8)),
          width_(grid.window / across_),
          height_(grid.window / down_),
          first_pitch_(round_up(width_, pixels_at_once)),
          second_pitch_(first_pitch_ + round_up(round_up(shifts_, run_), pixels_at_once)),
          map_(3 * (shifts_ * shifts_ + 1) * lanes),
          first_(height_ * first_pitch_ * lanes),
          second_((height_ + shifts_ - 1) * second_pitch_ * lanes),
          column_sums_(2 * second_pitch_ * lanes),
          maps_(down_ * map_ + lanes),
          scores_(shifts_ * shifts_ * lanes) {}

    static int windows_at_once(const WindowGrid& grid) {
        return static_cast<int>(lanes + 1 - cells_in_window(grid, lanes / 2));
    }

    void match(const float* first, const float* second, int first_column, int first_row, int end_row,
               PeakScores* peaks) {
        const int left = grid_.left(first_column);
        const auto lines_of = [](hwy::AlignedVector<float>& pixels, std::ptrdiff_t pitch) {
            std::vector<float*> lines;
            for (std::ptrdiff_t start = 0; start < std::ssize(pixels); start += pitch * lanes) {
                lines.push_back(&pixels[start]);
            }
            return lines;
        };
        const std::vector<float*> first_lines = lines_of(first_, first_pitch_);
        std::vector<float*> second_lines = lines_of(second_, second_pitch_);
        for (int row = first_row; row < end_row + down_ - 1; ++row) {
            const std::ptrdiff_t kept =
                row > first_row ? std::max<std::ptrdiff_t>(std::ssize(second_lines) - grid_.step, 0) : 0;
            std::ranges::rotate(second_lines, second_lines.end() - kept);
            spread(second, left - search_, grid_.top(row) - search_ + kept, width_ + shifts_ - 1,
                   std::span(second_lines).subspan(kept));
            spread(first, left, grid_.top(row), width_, first_lines);
            float* const map = maps_.data() + row % down_ * map_;
            sum_cells(first_lines, second_lines, map);
            if (const int complete = row - static_cast<int>(down_) + 1; complete >= first_row) {
                find_peaks(std::min(windows_at_once(grid_), grid_.columns() - first_column),
                           peaks + std::ptrdiff_t{complete} * grid_.columns() + first_column);
            }
        }
    }

private:
    static std::ptrdiff_t shortest_cover(std::ptrdiff_t shifts) {
        return round_up<std::ptrdiff_t>(shifts, 9) < round_up<std::ptrdiff_t>(shifts, 11) ? 9 : 11;
    }

    static std::ptrdiff_t cells_in_window(const WindowGrid& grid, std::ptrdiff_t most) {
        return grid.window % grid.step == 0 && grid.window / grid.step <= most ? grid.window / grid.step : 1;
    }

    /// Into lines of [column][lane], with 0 for what is outside the image, and up to a multiple of four columns.
    void spread(const float* image, std::ptrdiff_t left, std::ptrdiff_t top, std::ptrdiff_t width, Lines lines) {
        const std::ptrdiff_t length = (lanes - 1) * grid_.step + width;
        const std::ptrdiff_t before = std::clamp<std::ptrdiff_t>(-left, 0, length);
        const std::ptrdiff_t inside = std::clamp<std::ptrdiff_t>(grid_.image_columns - left, before, length) - before;
        line_.assign(length + 3, 0);
        for (std::ptrdiff_t y = 0; y < std::ssize(lines); ++y) {
            float* const out = lines[y];
            if (!within(static_cast<int>(top + y), grid_.image_rows)) {
                std::fill_n(out, width * lanes, 0);
                continue;
            }
            std::copy_n(image + (top + y) * grid_.image_columns + left + before, inside, line_.data() + before);
            for (std::ptrdiff_t x = 0; x < width; x += 4) {
                for (std::ptrdiff_t lane = 0; lane < lanes; lane += 4) {
                    transpose_square(line_.data() + lane * grid_.step + x, grid_.step, out + x * lanes + lane);
                }
            }
            std::fill(out + width * lanes, out + round_up(width, pixels_at_once) * lanes, 0);
        }
    }

    template <std::ptrdiff_t Run>
    void sum_run(Lines lines, std::ptrdiff_t first_shift, std::ptrdiff_t count, float* map) const {
        Floats sums[Run]{};  // NOLINT(*-avoid-c-arrays): std::array drops the vector's attributes.
        const float* first = first_.data();
        for (std::ptrdiff_t y = 0; y < height_; ++y) {
            const float* const second = lines[y] + first_shift * lanes;
            for (std::ptrdiff_t x = 0; x < first_pitch_; x += pixels_at_once, first += pixels_at_once * lanes) {
                HWY_UNROLL(16)
                for (std::ptrdiff_t k = 0; k < Run + pixels_at_once - 1; ++k) {
                    const auto pixel = hn::Load(floats, second + (x + k) * lanes);
                    HWY_UNROLL(4)
                    for (std::ptrdiff_t own = 0; own < pixels_at_once; ++own) {
                        if (k >= own && k - own < Run) {
                            sums[k - own] = hn::MulAdd(hn::Load(floats, first + own * lanes), pixel, sums[k - own]);
                        }
                    }
                }
            }
        }
        HWY_UNROLL(16)
        for (std::ptrdiff_t k = 0; k < Run; ++k) {
            if (k < count) {
                hn::Store(sums[k], floats, map + 3 * k * lanes);
            }
        }
    }

    /// Slides a cell over `shifts` by `shifts` places, and fills in its values and squares at each.
    void sum_boxes(Lines lines, std::ptrdiff_t shifts, float* map) {
        std::ranges::fill(column_sums_, 0);
        const auto add_row = [&](std::ptrdiff_t y, float sign) HWY_ATTR {
            for (std::ptrdiff_t x = 0; x < width_ + shifts - 1; ++x) {
                const auto pixel = hn::Load(floats, lines[y] + x * lanes);
                const auto added = hn::Mul(hn::Set(floats, sign), pixel);
                float* const sums = column_sums_.data() + 2 * x * lanes;
                hn::Store(hn::Add(hn::Load(floats, sums), added), floats, sums);
                hn::Store(hn::MulAdd(added, pixel, hn::Load(floats, sums + lanes)), floats, sums + lanes);
            }
        };
        for (std::ptrdiff_t y = 1 - height_; y < shifts; ++y) {
            add_row(y + height_ - 1, 1);
            if (y < 0) {
                continue;
            }
            for (const std::ptrdiff_t part : {0, 1}) {
                const float* const columns = column_sums_.data() + part * lanes;
                auto sum = hn::Zero(floats);
                for (std::ptrdiff_t x = 1 - width_; x < shifts; ++x) {
                    sum = hn::Add(sum, hn::Load(floats, columns + 2 * (x + width_ - 1) * lanes));
                    if (x >= 0) {
                        hn::Store(sum, floats, map + (3 * (y * shifts + x) + 1 + part) * lanes);
                        sum = hn::Sub(sum, hn::Load(floats, columns + 2 * x * lanes));
                    }
                }
            }
            add_row(y, -1);
        }
    }

    /// A map has products, values and squares for each shift, and then the first image's own.
    void sum_cells(Lines first, Lines second, float* map) {
        const auto sum = run_ == 9 ? &Cells::sum_run<9> : &Cells::sum_run<11>;
        for (std::ptrdiff_t y = 0; y < shifts_; ++y) {
            for (std::ptrdiff_t x = 0; x < shifts_; x += run_) {
                (this->*(run_ == 7 ? &Cells::sum_run<7> : sum))(second.subspan(y), x, shifts_ - x,
                                                                map + 3 * (y * shifts_ + x) * lanes);
            }
        }
        sum_boxes(second, shifts_, map);
        sum_boxes(first, 1, map + map_ - 3 * lanes);
        for (std::ptrdiff_t entry = 0; across_ > 1 && entry < map_; entry += lanes) {
            auto whole = hn::Load(floats, map + entry);
            for (std::ptrdiff_t cell = 1; cell < across_; ++cell) {
                whole = hn::Add(whole, hn::LoadU(floats, map + entry + cell));
            }
            hn::Store(whole, floats, map + entry);
        }
    }

    HWY_INLINE void sum_down(std::ptrdiff_t shift, float* HWY_RESTRICT sums) const {
        for (std::ptrdiff_t part = 0; part < 3; ++part) {
            auto whole = hn::Zero(floats);
            for (std::ptrdiff_t cell = 0; cell < down_; ++cell) {
                whole = hn::Add(whole, hn::Load(floats, maps_.data() + cell * map_ + (3 * shift + part) * lanes));
            }
            hn::Store(whole, floats, sums + part * lanes);
        }
    }

    void find_peaks(int count, PeakScores* peaks) {
        alignas(64) std::array<float, 3 * lanes> first{};
        alignas(64) std::array<float, 3 * lanes> second{};
        sum_down(shifts_ * shifts_, first.data());
        const auto pixels = static_cast<float>(grid_.window * grid_.window);
        auto best = hn::Set(floats, no_match);
        auto best_shift = hn::Zero(floats);
        for (std::ptrdiff_t shift = 0; shift < shifts_ * shifts_; ++shift) {
            sum_down(shift, second.data());
            float* HWY_RESTRICT const scores = scores_.data() + shift * lanes;
            HWY_UNROLL(1)  // Unrolled, it would not be vectorised.
            for (std::ptrdiff_t lane = 0; lane < lanes; ++lane) {
                scores[lane] = paired_score(second[lane], {first[lanes + lane], first[2 * lanes + lane]},
                                            {second[lanes + lane], second[2 * lanes + lane]}, pixels);
            }
            const auto score = hn::Load(floats, scores);
            best_shift = hn::IfThenElse(hn::Gt(score, best), hn::Set(floats, static_cast<float>(shift)), best_shift);
            best = hn::Max(best, score);
        }
        const auto side = static_cast<int>(shifts_);
        for (int lane = 0; lane < count; ++lane) {
            const auto shift = static_cast<int>(hn::ExtractLane(best_shift, lane));
            peaks[lane] = PeakScores::of([&](int y, int x) { return scores_[(y * shifts_ + x) * lanes + lane]; },
                                         shift % side, shift / side, side, side);
        }
    }

    WindowGrid grid_;
    std::ptrdiff_t search_;
    std::ptrdiff_t shifts_;
    std::ptrdiff_t run_;
    std::ptrdiff_t across_;  ///< Cells in a window.
    std::ptrdiff_t down_;
    std::ptrdiff_t width_;  ///< Of a cell.
    std::ptrdiff_t height_;
    std::ptrdiff_t first_pitch_;
    std::ptrdiff_t second_pitch_;
    std::ptrdiff_t map_;  ///< In floats.
    std::vector<float> line_;
    hwy::AlignedVector<float> first_;
    hwy::AlignedVector<float> second_;
    hwy::AlignedVector<float> column_sums_;
    hwy::AlignedVector<float> maps_;  ///< A ring, with one for each row of cells in a window.
    hwy::AlignedVector<float> scores_;
};

std::vector<PeakScores> match_all(const WindowGrid& grid, int search, const float* first, const float* second) {
    std::vector<PeakScores> peaks(grid.count());
    const int at_once = Cells::windows_at_once(grid);
    const int strips = divide_up(grid.columns(), at_once);
    // Each band works out its first cells anew, so there are only as many as keep the threads busy.
    const int bands = std::min(divide_up(3 * tbb::this_task_arena::max_concurrency(), strips), grid.rows());
    tbb::parallel_for(0, strips * bands, [&](int task) {
        const int band = task / strips;
        Cells(grid, search)
            .match(first, second, task % strips * at_once, band * grid.rows() / bands, (band + 1) * grid.rows() / bands,
                   peaks.data());
    });
    return peaks;
}

void deform_row(const WindowGrid& grid, const Image& lines, const float* image, int row, float* out) {
    const NodeSpan span = span_of_row(grid, row);
    const std::ptrdiff_t columns = grid.image_columns;
    std::vector<float> xs(columns);
    std::vector<float> ys(columns);
    for (int x = 0; x < columns; ++x) {
        xs[x] = static_cast<float>(x) + span.of(lines.data() + x, columns);
        ys[x] = static_cast<float>(row) + span.of(lines.data() + lines.size() / 2 + x, columns);
    }
    const auto of_taps = [&](float Cubic::* power) HWY_ATTR {
        return hn::Dup128VecFromValues(four, catmull_rom(-1).*power, catmull_rom(0).*power, catmull_rom(1).*power,
                                       catmull_rom(2).*power);
    };
    const auto weights = [&](float fraction) HWY_ATTR {
        const auto t = hn::Set(four, fraction);
        return hn::MulAdd(hn::MulAdd(hn::MulAdd(of_taps(&Cubic::t3), t, of_taps(&Cubic::t2)), t, of_taps(&Cubic::t1)),
                          t, of_taps(&Cubic::t0));
    };
    for (std::ptrdiff_t x = 0; x < columns; ++x) {
        const auto left = static_cast<int>(xs[x]);
        const auto top = static_cast<int>(ys[x]);
        if (!within(left - 1, grid.image_columns - 3) || !within(top - 1, grid.image_rows - 3)) {
            out[x] = deformed_pixel(grid, image, xs[x], ys[x]);
            continue;
        }
        const float* const corner = image + (top - 1) * columns + left - 1;
        const auto down = weights(ys[x] - static_cast<float>(top));
        auto sum = hn::Mul(hn::Broadcast<0>(down), hn::LoadU(four, corner));
        sum = hn::MulAdd(hn::Broadcast<1>(down), hn::LoadU(four, corner + columns), sum);
        sum = hn::MulAdd(hn::Broadcast<2>(down), hn::LoadU(four, corner + 2 * columns), sum);
        sum = hn::MulAdd(hn::Broadcast<3>(down), hn::LoadU(four, corner + 3 * columns), sum);
        out[x] = hn::ReduceSum(four, hn::Mul(sum, weights(xs[x] - static_cast<float>(left))));
    }
}

}  // namespace
}  // namespace conetrack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace conetrack {
namespace {

class CpuWindowMatcher final : public WindowMatcher {
public:
    CpuWindowMatcher(SimdTarget target, const MatchPlan& plan) : target_(target), plan_(plan) {}

    std::vector<PeakScores> match(const Image& first, const Image& second) override {
        first_ = first.data();
        second_ = second.data();
        return CONETRACK_FOR_TARGET(target_, match_all)(plan_.grid, plan_.search, first_, second_);
    }

    std::vector<PeakScores> refine(const Deformation& field) override {
        deformed_.resize(plan_.grid.image_rows, plan_.grid.image_columns);
        tbb::parallel_for(0, plan_.grid.image_rows, [&](int row) {
            CONETRACK_FOR_TARGET(target_, deform_row)(plan_.grid, field.lines(), second_, row, &deformed_(row, 0));
        });
        return CONETRACK_FOR_TARGET(target_, match_all)(plan_.grid, MatchPlan::near_search, first_, deformed_.data());
    }

    std::vector<PeakScores> match_itself() override {
        return CONETRACK_FOR_TARGET(target_, match_all)(plan_.grid, MatchPlan::near_search, first_, first_);
    }

private:
    SimdTarget target_;
    MatchPlan plan_;
    const float* first_ = nullptr;
    const float* second_ = nullptr;
    Image deformed_;
};

}  // namespace

std::unique_ptr<WindowMatcher> make_cpu_window_matcher(SimdTarget target, const MatchPlan& plan) {
    return std::make_unique<CpuWindowMatcher>(target, plan);
}

}  // namespace conetrack
#endif
