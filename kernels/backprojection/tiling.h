#pragma once

#include <optional>
#include <string_view>

#include "kernels/backprojection/backprojection_plan.h"
#include "kernels/backprojection/panel_store.h"
#include "kernels/cuda/gpu_properties.h"
#include "kernels/specialiser/tuner.h"

namespace conetrack {

/// One way to run the backprojection on a GPU: what to compile and how to launch it.
struct TiledKernel {
    KernelSpec spec;
    BackprojectionShape shape{};
    Launch launch;
    bool box_copies = false;  ///< The kernel reads panels through a tensor map.
};

std::string_view describe(SampleLayout layout);

/// The tile shapes that fit a plan on a GPU. It needs no GPU to answer.
class Tiling {
public:
    Tiling(const BackprojectionPlan& plan, const ShadowBounds& bounds, const PanelStore& store, GpuProperties gpu);

    [[nodiscard]] bool has_tile() const;

    /// Empty parameters mean the direct kernel, which needs float32 panels. That is the default if no tile fits.
    [[nodiscard]] SearchSpace search_space() const;
    [[nodiscard]] TiledKernel kernel(const Parameters& parameters) const;

private:
    struct Tile;
    struct Fit;

    [[nodiscard]] bool is_worth_trying(const Tile& tile) const;
    [[nodiscard]] std::optional<Fit> fit(const Tile& tile) const;
    [[nodiscard]] double estimated_cost(const Tile& tile, const Fit& fit) const;
    [[nodiscard]] std::array<int, 3> blocks(int tile_x, int tile_y, int depth) const;

    std::array<int, 3> size_;
    const ShadowBounds* bounds_;
    PanelStore store_;
    GpuProperties gpu_;
};

}  // namespace conetrack
