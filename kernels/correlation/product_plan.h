#pragma once

#include <cstddef>

#include "kernels/correlation/correlator.h"
#include "kernels/cuda/gpu_properties.h"
#include "kernels/specialiser/tuner.h"

namespace conetrack {

/// How one of the tuner's candidates takes the products of templates and windows on a GPU.
struct ProductPlan {
    CorrelationForm form = CorrelationForm::direct;
    CorrelationShape shape{};
    KernelSpec spec;
    int batch = 1;  ///< Windows on the card at once.
    int chunk = 1;  ///< Those whose products are held at once.
    int lanes = 1;  ///< Chunks at work at once, so that one fills the GPU while another's kernel starts or ends.
    int splits = 1;
    int group = 1;                   ///< Direct form: templates that a thread takes.
    std::size_t packed_words = 0;    ///< All templates.
    std::size_t prepared_bytes = 0;  ///< One window.
    std::size_t product_bytes = 0;   ///< One window.

    /// The batch shrinks to fit the budget, down to one window.
    static ProductPlan of(const CorrelationSizes& sizes, const Parameters& parameters, const GpuProperties& gpu,
                          std::size_t budget_bytes);

    /// The candidates of one form, or with `fastest` of all that have a chance, that fit the budget.
    static SearchSpace search_space(const CorrelationSizes& sizes, CorrelationForm form, const GpuProperties& gpu,
                                    std::size_t budget_bytes);

    [[nodiscard]] Launch multiply_launch(int windows) const;
    [[nodiscard]] std::size_t window_bytes() const;  ///< All that one window needs, but for its products.
    [[nodiscard]] std::size_t total_bytes() const;
};

}  // namespace conetrack
