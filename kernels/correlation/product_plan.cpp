#include "kernels/correlation/product_plan.h"

#include <algorithm>

#include "core/numbers.h"

namespace conetrack {
namespace {

constexpr int block_threads = 128;
constexpr int max_batch = 4096;
constexpr int max_lanes = 3;

/// A step adds at most 2^20 to a 32-bit sum.
constexpr int max_tensor_steps = 2000;

/// Past this many products for each pixel of a window, only the FFT can win.
constexpr double max_products_a_pixel = 3000;

int tensor_steps(const CorrelationShape& shape) {
    return shape.padded_columns / tensor_step_columns * divide_up(shape.pattern_rows, tensor_step_rows);
}

void lay_out(ProductPlan& plan) {
    CorrelationShape& shape = plan.shape;
    const std::size_t products = std::size_t{1} * shape.templates * shape.shifts();
    if (plan.form == CorrelationForm::direct) {
        const int packed_rows = round_up(shape.pattern_rows, shift_band);
        shape.padded_columns = shape.window_columns;
        shape.padded_rows = round_up(shape.shifts_y(), shift_band) + packed_rows;
        plan.group = shape.templates < 3 ? 1 : 4;
        plan.spec = {.source = "kernels/correlation/direct_products.cu", .constants = {{"group", plan.group}}};
        plan.packed_words =
            std::size_t{1} * round_up(shape.templates, plan.group) * shape.pattern_columns * packed_rows;
        plan.prepared_bytes = sizeof(float) * shape.padded_pixels();
        plan.product_bytes = sizeof(float) * products;
    } else if (plan.form == CorrelationForm::tensor) {
        shape.padded_columns = round_up(shape.window_columns, tensor_step_columns);
        shape.padded_rows = shape.shifts_y() - 1 + round_up(shape.pattern_rows, tensor_step_rows);
        plan.spec = {.source = "kernels/correlation/tensor_products.cu"};
        plan.packed_words = std::size_t{1} * round_up(shape.templates * shape.shifts_x(), tensor_tile) *
                            tensor_steps(shape) * tensor_step_columns * tensor_step_rows / 2;
        plan.prepared_bytes = std::size_t{3} * shape.padded_pixels();
        plan.product_bytes = sizeof(std::int64_t) * products;
    } else {
        shape.padded_columns = fast_fft_length(shape.window_columns);
        shape.padded_rows = fast_fft_length(shape.window_rows);
        plan.spec = {.source = "kernels/correlation/fft_products.cu"};
        plan.packed_words = std::size_t{2} * shape.pairs() * shape.padded_pixels();
        plan.prepared_bytes = 2 * sizeof(float) * shape.padded_pixels();
        plan.product_bytes = sizeof(float) * plan.packed_words;
    }
    plan.spec.shape = shape_fields(shape);
}

/// Enough parts to give each multiprocessor `warps`, but none so short that its start and end outweigh it.
int splits_for(const ProductPlan& plan, int warps, const GpuProperties& gpu) {
    const Launch whole = plan.multiply_launch(plan.chunk);
    const double blocks = 1.0 * whole.blocks[0] * whole.blocks[1];
    const auto wanted = static_cast<int>(warps * gpu.multiprocessors / (blocks * block_threads / 32));
    if (plan.form == CorrelationForm::direct) {
        return std::clamp(wanted, 1, std::min(plan.shape.pattern_columns, 64));
    }
    const int steps = tensor_steps(plan.shape);
    return std::max(std::clamp(wanted, 1, std::min(divide_up(steps, 6), 64)), divide_up(steps, max_tensor_steps));
}

}  // namespace

ProductPlan ProductPlan::of(const CorrelationSizes& sizes, const Parameters& parameters, const GpuProperties& gpu,
                            std::size_t budget_bytes) {
    ProductPlan plan;
    plan.form = static_cast<CorrelationForm>(parameters.at("form"));
    plan.shape.window_columns = sizes.window.columns;
    plan.shape.window_rows = sizes.window.rows;
    plan.shape.pattern_columns = sizes.pattern.columns;
    plan.shape.pattern_rows = sizes.pattern.rows;
    plan.shape.templates = sizes.templates;
    lay_out(plan);
    const auto fitting = [](std::size_t room, std::size_t each, int most) {
        const auto count = static_cast<int>(std::clamp<std::size_t>(room / each, 1, most));
        return divide_up(most, divide_up(most, count));
    };
    plan.batch = fitting(budget_bytes / 4, plan.window_bytes(), std::min(sizes.batch, max_batch));
    const std::size_t chunk_mib = parameters.contains("chunk_mib") ? parameters.at("chunk_mib") : 512;
    plan.chunk = fitting(std::min(chunk_mib << 20U, budget_bytes / 8), plan.product_bytes, plan.batch);
    plan.lanes = std::min(max_lanes, divide_up(plan.batch, plan.chunk));
    if (plan.form != CorrelationForm::fft) {
        plan.splits = splits_for(plan, parameters.at("warps"), gpu);
        plan.product_bytes *= plan.splits;
    }
    return plan;
}

SearchSpace ProductPlan::search_space(const CorrelationSizes& sizes, CorrelationForm form, const GpuProperties& gpu,
                                      std::size_t budget_bytes) {
    const auto number = [](CorrelationForm named) { return static_cast<int>(named); };
    std::vector<Parameters> candidates = combinations(
        {{"form", {number(CorrelationForm::direct), number(CorrelationForm::tensor)}}, {"warps", {8, 32}}});
    // Chunks that stay in the L2 cache save traffic, and a large one saves launches.
    for (const int chunk_mib : {512, std::max(gpu.l2_bytes / 5 >> 20, 1), std::max(gpu.l2_bytes / 8 >> 20, 1)}) {
        if (chunk_mib == 512 || sizes.batch > 1) {
            candidates.push_back({{"form", number(CorrelationForm::fft)}, {"chunk_mib", chunk_mib}});
        }
    }
    const bool only_fft = static_cast<double>(sizes.pattern.pixels() * sizes.map().pixels()) >
                          max_products_a_pixel * static_cast<double>(sizes.window.pixels());
    const CorrelationForm allowed = form == CorrelationForm::fastest && only_fft ? CorrelationForm::fft : form;
    std::erase_if(candidates, [&](const Parameters& parameters) {
        const ProductPlan plan = of(sizes, parameters, gpu, budget_bytes);
        return (allowed != CorrelationForm::fastest && plan.form != allowed) || plan.total_bytes() > budget_bytes;
    });
    return {.kernel = "correlation",
            .problem = {sizes.pattern.columns, sizes.pattern.rows, sizes.map().columns, sizes.map().rows,
                        sizes.templates, sizes.batch},
            .candidates = candidates,
            .default_choice = candidates.empty() ? Parameters() : candidates.front()};
}

Launch ProductPlan::multiply_launch(int windows) const {
    const auto blocks = [](std::int64_t threads) {
        return static_cast<int>(divide_up<std::int64_t>(threads, block_threads));
    };
    const std::int64_t count = windows;
    if (form == CorrelationForm::direct) {
        return {.blocks = {blocks(count * shape.shifts_x() * divide_up(shape.shifts_y(), shift_band)),
                           divide_up(shape.templates, group), splits},
                .threads = block_threads};
    }
    if (form == CorrelationForm::tensor) {
        return {.blocks = {blocks(32 * divide_up<std::int64_t>(count * shape.shifts_y(), tensor_tile)),
                           divide_up(shape.templates * shape.shifts_x(), tensor_tile), splits},
                .threads = block_threads};
    }
    return {.blocks = {blocks(shape.padded_pixels() / 2), windows, 1}, .threads = block_threads};
}

std::size_t ProductPlan::window_bytes() const {
    return (sizeof(float) + 2 * sizeof(double)) * shape.window_columns * shape.window_rows + prepared_bytes +
           sizeof(float) * shape.shifts();
}

std::size_t ProductPlan::total_bytes() const {
    const std::size_t template_words = std::size_t{1} * shape.templates * shape.pattern_columns * shape.pattern_rows;
    return sizeof(float) * (template_words + packed_words) + batch * window_bytes() + product_bytes * chunk * lanes;
}

}  // namespace conetrack
