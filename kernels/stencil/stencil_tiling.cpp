#include "kernels/stencil/stencil_tiling.h"

#include <algorithm>

#include "core/numbers.h"

namespace conetrack {

std::array<int, 2> StencilTiling::tile(const Parameters& parameters) const {
    const int lanes = parameters.at("lanes_x");
    return {lanes * run(), parameters.at("block_threads") / lanes * parameters.at("rows")};
}

bool StencilTiling::fits(const Parameters& parameters) const {
    constexpr int most_shared_floats = 11 << 10;
    constexpr int most_window_floats = 200;
    const auto [tile_x, tile_y] = tile(parameters);
    int shared_floats = 0;
    int window_floats = 0;
    for (const int radius : stencil_.radii) {
        if (radius > 0) {
            shared_floats += 3 * (tile_x + 2 * round_up(radius, run())) * (tile_y + 2 * radius);
            window_floats += (2 * radius + 1) * (run() + 2 * radius) * (parameters.at("rows") + 2 * radius);
        }
    }
    return (parameters.at("rows") == 1 || window_floats <= most_window_floats) &&
           (parameters.at("halo") != static_cast<int>(Halo::shared) ||
            (shared_floats <= most_shared_floats && parameters.at("march") > 1));
}

SearchSpace StencilTiling::search_space() const {
    if (stencil_.radius == 0) {
        const Parameters only{{"block_threads", 256}, {"items", 8}};
        return {.kernel = "pointwise", .problem = {}, .candidates = {only}, .default_choice = only};
    }
    const int lanes = round_up(shape_.size_x, 32 * run()) == round_up(shape_.size_x, 16 * run()) ? 32 : 16;
    SearchSpace space{.kernel = std::string(stencil_.name),
                      .problem = {shape_.size_x, shape_.size_y, shape_.size_z},
                      .candidates = combinations({{"halo", {0, 1, 2}},
                                                  {"lanes_x", {16, 32}},
                                                  {"block_threads", {128, 256}},
                                                  {"rows", {1, 2, 4}},
                                                  {"march", {1, 4, 8, 16}}}),
                      .default_choice = {{"halo", static_cast<int>(Halo::cached)},
                                         {"lanes_x", lanes},
                                         {"block_threads", 256},
                                         {"rows", 1},
                                         {"march", 8}}};
    std::erase_if(space.candidates, [&](const Parameters& parameters) { return !fits(parameters); });
    return space;
}

KernelSpec StencilTiling::spec(const Parameters& parameters) const {
    KernelSpec spec{.source = "kernels/stencil/pointwise.cu", .constants = parameters};
    spec.constants["stencil_index"] = stencil_.index;
    if (stencil_.radius > 0) {
        spec.source = "kernels/stencil/marching.cu";
        spec.constants["run"] = run();
        spec.shape = shape_fields(shape_);
    }
    return spec;
}

Launch StencilTiling::launch(const Parameters& parameters) const {
    const int threads = parameters.at("block_threads");
    if (stencil_.radius == 0) {
        const long voxels = long{shape_.size_x} * shape_.size_y * shape_.size_z;
        return {.blocks = {static_cast<int>(divide_up(voxels, long{threads} * parameters.at("items"))), 1, 1},
                .threads = threads};
    }
    const auto [tile_x, tile_y] = tile(parameters);
    return {.blocks = {divide_up(shape_.size_x, tile_x), divide_up(shape_.size_y, tile_y),
                       divide_up(shape_.size_z, parameters.at("march"))},
            .threads = threads};
}

}  // namespace conetrack
