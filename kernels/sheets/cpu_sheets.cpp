#include "kernels/sheets/cpu_sheets.h"

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "core/numbers.h"
#include "kernels/sheets/sheets_simd.h"

namespace conetrack {
namespace {

/// Neighbouring outputs read nearly the same cells, so a task takes several.
constexpr int outputs_at_once = 8;

struct OutputSheet {
    float* values;
    std::ptrdiff_t line_stride;
    IndexSpan span;
};

/// Every input, added to every output.
template <class MapOf>
struct SheetSum {
    std::vector<InputSheet> inputs;
    std::vector<OutputSheet> outputs;
    int width;
    int height;
    bool adds;
    MapOf map_of;  ///< From the indices of an input and an output.

    void write(const SheetTile& tile, const OutputSheet& sheet) const {
        const int end = std::min(tile.first_line + tile.lines, sheet.span.end);
        for (int line = std::max(tile.first_line, sheet.span.first); line < end; ++line) {
            const float* const sums = tile.sums.data() + std::ptrdiff_t{line - tile.first_line} * tile.height;
            float* const cells = sheet.values + line * sheet.line_stride + tile.first_height;
            if (adds) {
                std::transform(sums, sums + tile.height, cells, cells, std::plus());
            } else {
                std::copy_n(sums, tile.height, cells);
            }
        }
    }

    void run(SimdTarget target, int first_output, std::span<SheetTile> tiles) const {
        const auto meets_span = [&](int k) {
            const IndexSpan span = outputs[first_output + k].span;
            return tiles[k].first_line < span.end && tiles[k].first_line + tiles[k].lines > span.first;
        };
        for (int input = 0; input < std::ssize(inputs); ++input) {
            InputSheet sheet = inputs[input];
            sheet.ahead = input + 1 < std::ssize(inputs) ? inputs[input + 1].values - sheet.values : 0;
            for (int k = 0; k < std::ssize(tiles) && sheet.span.first < sheet.span.end; ++k) {
                if (meets_span(k)) {
                    add_sheet(target, sheet, map_of(input, first_output + k), tiles[k]);
                }
            }
        }
        for (int k = 0; k < std::ssize(tiles); ++k) {
            write(tiles[k], outputs[first_output + k]);
        }
    }
};

class CpuPair final : public ProjectorPair {
public:
    CpuPair(SimdTarget target, SheetPlan plan, const Progress& progress)
        : target_(target), plan_(std::move(plan)), progress_(&progress) {}

    void forward(const Field& volume, int first_view, const Field& views) override {
        const SheetShape& shape = plan_.shape;
        for (const int axis : {0, 1}) {
            const std::vector<int> chosen = views_across(axis, first_view, views);
            SheetSum sum{{},
                         {},
                         shape.columns,
                         shape.rows,
                         false,
                         [&](int plane, int output) {
                             return plan_.views[chosen[output]].map(plane, false); }};
            for (int plane = 0; plane < shape.planes(axis); ++plane) {
                const auto [values, line_stride, span] = plane_of(volume, axis, plane);
                sum.inputs.push_back({values, line_stride, shape.size_z, span});
            }
            for (const int view : chosen) {
                sum.outputs.push_back(
                    {views.slices(view - first_view, 1).data(), shape.rows, plan_.views[view].columns});
            }
            run(sum);
        }
    }

    void adjoint(const Field& views, int first_view, const Field& volume) override {
        const SheetShape& shape = plan_.shape;
        for (const int axis : {0, 1}) {
            const std::vector<int> chosen = views_across(axis, first_view, views);
            SheetSum sum{{},
                         {},
                         shape.plane_width(axis),
                         shape.size_z,
                         axis == 1,
                         [&](int input, int plane) {
                             return plan_.views[chosen[input]].map(plane, true); }};
            for (const int view : chosen) {
                sum.inputs.push_back(
                    {views.slices(view - first_view, 1).data(), shape.rows, shape.rows, plan_.views[view].columns});
            }
            for (int plane = 0; plane < shape.planes(axis); ++plane) {
                sum.outputs.push_back(plane_of(volume, axis, plane));
            }
            run(sum);
        }
    }

private:
    [[nodiscard]] std::vector<int> views_across(int axis, int first_view, const Field& views) const {
        std::vector<int> chosen;
        for (int view = first_view; view < first_view + views.size()[2]; ++view) {
            if (plan_.views[view].axis == axis) {
                chosen.push_back(view);
            }
        }
        return chosen;
    }

    [[nodiscard]] OutputSheet plane_of(const Field& volume, int axis, int plane) const {
        const SheetShape& shape = plan_.shape;
        return {volume.data() + std::ptrdiff_t{plane} * shape.plane_stride(axis), shape.line_stride(axis),
                plan_.spans[shape.first_span(axis) + plane]};
    }

    template <class MapOf>
    void run(const SheetSum<MapOf>& sum) {
        const auto outputs = static_cast<int>(sum.outputs.size());
        const int across = divide_up(sum.width, SheetTile::max_lines);
        const int granules = sum.height / sheet_granule;
        const int along = divide_up(sum.height, SheetTile::max_height);
        tbb::parallel_for(0, divide_up(outputs, outputs_at_once) * across * along, [&](int task) {
            progress_->throw_if_cancelled();
            const int strip = task % along;
            const int first_output = task / (along * across) * outputs_at_once;
            const auto tiles = std::span(tiles_.local()).first(std::min(outputs_at_once, outputs - first_output));
            for (SheetTile& tile : tiles) {
                tile.first_line = task / along % across * SheetTile::max_lines;
                tile.lines = std::min(SheetTile::max_lines, sum.width - tile.first_line);
                tile.first_height = strip * granules / along * sheet_granule;
                tile.height = (strip + 1) * granules / along * sheet_granule - tile.first_height;
                std::fill_n(tile.sums.begin(), tile.lines * tile.height, 0);
            }
            sum.run(target_, first_output, tiles);
        });
    }

    SimdTarget target_;
    SheetPlan plan_;
    const Progress* progress_;
    tbb::enumerable_thread_specific<std::vector<SheetTile>> tiles_{outputs_at_once};
};

}  // namespace

std::unique_ptr<ProjectorPair> make_cpu_pair(SimdTarget target, SheetPlan plan, const Progress& progress) {
    return std::make_unique<CpuPair>(target, std::move(plan), progress);
}

}  // namespace conetrack
