#include "kernels/backprojection/tiling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace conetrack {

struct Tiling::Tile {
    int x;
    int y;
    int depth;
    int columns_per_thread;
    int stages;
    bool tensor_sums;
    bool box_copies;

    explicit Tile(const Parameters& parameters)
        : x(parameters.at("tile_x")),
          y(parameters.at("tile_y")),
          depth(parameters.at("depth")),
          columns_per_thread(parameters.at("columns_per_thread")),
          stages(parameters.at("stages")),
          tensor_sums(parameters.at("tensor_sums") != 0),
          box_copies(parameters.at("box_copies") != 0) {}

    [[nodiscard]] int threads() const { return x * y / columns_per_thread; }
    [[nodiscard]] int sums_per_thread() const { return depth * columns_per_thread; }
};

struct Tiling::Fit {
    int patch_pitch;
    int patch_rows;
    int shared_bytes;
    int resident_blocks;
};

namespace {

int voxels_per_step(SampleLayout layout) {
    return layout == SampleLayout::mirrored ? 2 : 1;
}

}  // namespace

std::string_view describe(SampleLayout layout) {
    switch (layout) {
        case SampleLayout::float32:
            return "float32";
        case SampleLayout::value_and_slope:
            return "half";
        case SampleLayout::mirrored:
            return "mirrored half";
    }
    return {};
}

Tiling::Tiling(const BackprojectionPlan& plan, const ShadowBounds& bounds, const PanelStore& store, GpuProperties gpu)
    : size_(plan.size), bounds_(&bounds), store_(store), gpu_(std::move(gpu)) {}

std::array<int, 3> Tiling::blocks(int tile_x, int tile_y, int depth) const {
    return {divide_up(size_[0], tile_x), divide_up(size_[1], tile_y), divide_up(size_[2], depth)};
}

bool Tiling::is_worth_trying(const Tile& tile) const {
    const bool can_use_tensors = gpu_.architecture >= 80 && store_.layout == SampleLayout::value_and_slope;
    if (tile.box_copies && (gpu_.architecture < 90 || tile.tensor_sums != can_use_tensors)) {
        return false;
    }
    return (can_use_tensors || !tile.tensor_sums) && (tile.x == tile.y || tile.x == 2 * tile.y) &&
           tile.threads() >= 64 && tile.sums_per_thread() <= 64;
}

std::optional<Tiling::Fit> Tiling::fit(const Tile& tile) const {
    constexpr int static_shared_bytes = 5376;  // The tables of views, and the driver's share.
    constexpr int largest_extent_px = 232;     // A patch's row is one byte, and a box copy has 256 columns at most.
    const Vector2 extent = bounds_->extent_px(tile.x, tile.y, tile.depth / voxels_per_step(store_.layout));
    // Near the source, weights would leave half precision no room.
    if (extent.maxCoeff() > largest_extent_px || bounds_->min_depth() < 0.25) {
        return std::nullopt;
    }
    // Rounding, interpolation and 16-byte alignment widen a patch. Coarse steps keep the kernel the same for every
    // scan of one protocol.
    const int pitch = round_up(static_cast<int>(extent.x() + 6.1) + 16, 32) - 16;
    const int rows = round_up(static_cast<int>(extent.y() + 3.1), 4);
    const int shared_bytes = tile.stages * pitch * rows * 4;
    const int registers = 32 + tile.sums_per_thread() * (store_.layout == SampleLayout::mirrored ? 3 : 2) / 2;
    const int resident = std::min({gpu_.registers_per_multiprocessor / (tile.threads() * registers),
                                   gpu_.shared_bytes_per_multiprocessor / (shared_bytes + static_shared_bytes),
                                   std::min(gpu_.threads_per_multiprocessor, 1024) / tile.threads()});
    if (resident == 0) {
        return std::nullopt;
    }
    return Fit{.patch_pitch = pitch, .patch_rows = rows, .shared_bytes = shared_bytes, .resident_blocks = resident};
}

/// In instructions, for the busiest multiprocessor. The factors are fitted to measurements, to about 5%.
double Tiling::estimated_cost(const Tile& tile, const Fit& fit) const {
    const auto [blocks_x, blocks_y, blocks_z] = blocks(tile.x, tile.y, tile.depth);
    const double rounds = std::ceil(1.0 * blocks_x * blocks_y * blocks_z / gpu_.multiprocessors);
    const double voxels = 1.0 * tile.x * tile.y * tile.depth;
    const bool widens_by_hand = store_.layout == SampleLayout::value_and_slope && !tile.tensor_sums;
    const double arithmetic =
        voxels * (widens_by_hand ? 10 : 8) + 15.0 * tile.x * tile.y + (tile.box_copies ? 30.0 : 90.0) * tile.threads();
    const double copying = (tile.box_copies ? 10.0 : 8.0) * fit.patch_pitch * fit.patch_rows;
    // The two overlap, but not perfectly.
    const double per_view = std::cbrt(std::pow(arithmetic, 3) + std::pow(copying, 3));
    const double idle_at_barriers = 0.06 / fit.resident_blocks;
    const double too_few_warps = 0.15 * std::max(0.0, 512.0 / (fit.resident_blocks * tile.threads()) - 1);
    return rounds * per_view * (1 + idle_at_barriers + too_few_warps);
}

bool Tiling::has_tile() const {
    return fit(Tile({{"tile_x", 8},
                     {"tile_y", 8},
                     {"depth", 16},
                     {"columns_per_thread", 1},
                     {"stages", 2},
                     {"tensor_sums", 0},
                     {"box_copies", 0}}))
        .has_value();
}

SearchSpace Tiling::search_space() const {
    SearchSpace space{
        .kernel = fmt::format("backprojection, {}", describe(store_.layout)),
        .problem = {size_[0], size_[1], size_[2], static_cast<int>(std::lround(bounds_->extent_px(1, 1, 11).y())) + 1},
        .candidates = {},
        .default_choice = {}};
    double lowest_cost = std::numeric_limits<double>::max();
    for (Parameters& parameters : combinations({{"tile_x", {8, 16, 32}},
                                                {"tile_y", {8, 16, 32}},
                                                {"depth", {16, 32, 64}},
                                                {"columns_per_thread", {1, 2}},
                                                {"stages", {2, 3}},
                                                {"tensor_sums", {0, 1}},
                                                {"box_copies", {0, 1}}})) {
        const Tile tile(parameters);
        if (const auto found = is_worth_trying(tile) ? fit(tile) : std::nullopt) {
            if (const double cost = estimated_cost(tile, *found); cost < lowest_cost) {
                lowest_cost = cost;
                space.default_choice = parameters;
            }
            space.candidates.push_back(std::move(parameters));
        }
    }
    return space;
}

TiledKernel Tiling::kernel(const Parameters& parameters) const {
    TiledKernel result;
    result.shape = {.size_x = size_[0],
                    .size_y = size_[1],
                    .size_z = size_[2],
                    .stored_columns = store_.columns,
                    .stored_rows = store_.rows,
                    .patch_pitch = 0,
                    .patch_rows = 0};
    if (parameters.empty()) {
        constexpr int side = 16;
        constexpr int depth = 8;
        result.spec.source = "kernels/backprojection/direct.cu";
        result.spec.constants = {{"tile_x", side}, {"tile_y", side}, {"depth", depth}};
        result.launch = {.blocks = blocks(side, side, depth), .threads = side * side};
    } else {
        const Tile tile(parameters);
        const Fit found = fit(tile).value();  // NOLINT(bugprone-unchecked-optional-access): only candidates come here.
        result.shape.patch_pitch = found.patch_pitch;
        result.shape.patch_rows = found.patch_rows;
        result.spec.source = "kernels/backprojection/tiled.cu";
        result.box_copies = tile.box_copies;
        result.spec.constants = parameters;
        result.spec.constants["layout"] = static_cast<int>(store_.layout);
        result.spec.constants["blocks_per_multiprocessor"] = found.resident_blocks;
        result.launch = {.blocks = blocks(tile.x, tile.y, tile.depth),
                         .threads = tile.threads(),
                         .shared_bytes = found.shared_bytes};
    }
    result.spec.shape = shape_fields(result.shape);
    return result;
}

}  // namespace conetrack
