#include "kernels/sheets/sheet_tiling.h"

#include <algorithm>
#include <cmath>

#include "core/numbers.h"

namespace conetrack {

SheetTiling::SheetTiling(const SheetPlan& plan, bool adjoint) : shape_(plan.shape), adjoint_(adjoint) {
    float narrowest = widest_box;
    float widest = 0;
    float tallest = 0;
    for (const int axis : {0, 1}) {
        const auto spans = std::span(plan.spans).subspan(shape_.first_span(axis), shape_.planes(axis));
        const auto is_used = [](IndexSpan span) { return span.first < span.end; };
        const auto first = std::ranges::find_if(spans, is_used) - spans.begin();
        const auto last = spans.rend() - std::ranges::find_if(spans.rbegin(), spans.rend(), is_used) - 1;
        for (const SheetView& view : plan.views) {
            if (view.axis == axis) {
                for (const auto plane : {first, last}) {
                    const SheetMap map = view.map(static_cast<int>(plane), adjoint);
                    narrowest = std::min(narrowest, map.across.step);
                    widest = std::max(widest, map.across.step);
                    tallest = std::max(tallest, map.up.step);
                }
            }
        }
    }
    least_eighths_ = static_cast<int>(8 * narrowest);
    most_eighths_ = static_cast<int>(std::ceil(8 * widest));
    taps_ = static_cast<int>(std::ceil(tallest)) + 1;
}

SearchSpace SheetTiling::search_space() const {
    constexpr int most_loads = 170;  // Of one sheet by one thread. More would spill registers.
    SearchSpace space{
        .kernel = adjoint_ ? "matched backprojection" : "matched projection",
        .problem = {shape_.size_x, shape_.size_z, shape_.columns, shape_.rows, most_eighths_},
        .candidates = combinations({{"lines", {2, 4, 8}}, {"heights", {1, 2, 3, 4}}, {"block_sheets", {1, 2, 4, 8}}}),
        .default_choice = {}};
    const auto loads = [&](const Parameters& tile) {
        return (divide_up(tile.at("lines") * most_eighths_, 8) + 1) * taps_ * tile.at("heights");
    };
    const auto cells = [](const Parameters& tile) { return tile.at("lines") * tile.at("heights"); };
    std::erase_if(space.candidates,
                  [&](const Parameters& tile) { return loads(tile) > most_loads && cells(tile) > 2; });
    const auto cost = [&](const Parameters& tile) {
        const int overhead = 30 + 4 * tile.at("lines") + 2 * taps_ * tile.at("heights");
        return (tile.at("block_sheets") == 4 ? 1.0 : 2.0) * (loads(tile) + overhead) / cells(tile) *
               round_up(height(), 32 * tile.at("heights"));
    };
    space.default_choice = std::ranges::min(space.candidates, {}, cost);
    return space;
}

KernelSpec SheetTiling::spec(const Parameters& parameters) const {
    KernelSpec spec{.source = "kernels/sheets/sheets.cu", .constants = parameters, .shape = shape_fields(shape_)};
    spec.constants.insert({{"adjoint", adjoint_ ? 1 : 0},
                           {"block_tiles", 8 / parameters.at("block_sheets")},
                           {"least_eighths", least_eighths_},
                           {"most_eighths", most_eighths_},
                           {"taps", taps_}});
    return spec;
}

Launch SheetTiling::launch(const Parameters& parameters, int sheets, int width) const {
    const int block_sheets = parameters.at("block_sheets");
    return {.blocks = {divide_up(sheets, block_sheets), divide_up(width, 8 / block_sheets * parameters.at("lines")),
                       divide_up(height(), 32 * parameters.at("heights"))},
            .threads = 256};
}

}  // namespace conetrack
