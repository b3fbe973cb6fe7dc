#pragma once

#include "kernels/cuda/gpu_properties.h"
#include "kernels/sheets/sheet_plan.h"
#include "kernels/specialiser/tuner.h"

namespace conetrack {

/// The ways to run one direction of a SheetPlan on a GPU. It needs no GPU to answer.
class SheetTiling {
public:
    SheetTiling(const SheetPlan& plan, bool adjoint);

    [[nodiscard]] SearchSpace search_space() const;
    [[nodiscard]] KernelSpec spec(const Parameters& parameters) const;

    /// `sheets` are the outputs, and `width` their size across z.
    [[nodiscard]] Launch launch(const Parameters& parameters, int sheets, int width) const;

private:
    [[nodiscard]] int height() const { return adjoint_ ? shape_.size_z : shape_.rows; }

    SheetShape shape_;
    bool adjoint_;
    int least_eighths_;  ///< Bounds on a box's width in input cells, rounded so that like scans share a kernel.
    int most_eighths_;
    int taps_;  ///< The most input cells that a box meets along z.
};

}  // namespace conetrack
