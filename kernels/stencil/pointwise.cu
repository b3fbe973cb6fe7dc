// The GPU's generator for stencils without neighbours, to which a field is one long row. One kernel serves all sizes.
#include "kernels/stencil/generated.cuh"

using namespace conetrack;

namespace {

template <int... index>
float apply_to_items(const Stencil& stencil, size_t count, const StencilFields& fields, Indices<index...>) {
    const size_t first = size_t(blockIdx.x) * (block_threads * items) + threadIdx.x;
    float values[items][Kind::arguments];
    // All loads come before the first store, which might otherwise be to the same place.
#pragma unroll
    for (int item = 0; item < items; ++item) {
        const size_t place = lesser(first + item * block_threads, count - 1);
        ((values[item][index] = first + item * block_threads < count ? fields.arguments[index][place] : 0), ...);
    }
    float sum = 0;
#pragma unroll
    for (int item = 0; item < items; ++item) {
        if (const size_t place = first + item * block_threads; place < count) {
            float result;
            evaluate(stencil, result, sum, values[item][index]...);
            const auto store = [&]<int argument>(Indices<argument>) {
                if constexpr (Kind::updates[argument]) {
                    fields.arguments[argument][place] = values[item][argument];
                }
            };
            (store(Indices<index>()), ...);
            if constexpr (Kind::writes) {
                fields.result[place] = result;
            }
        }
    }
    return sum;
}

}  // namespace

extern "C" __global__ void __launch_bounds__(block_threads)
    apply(StencilShape shape, Stencil stencil, StencilFields fields, double* total) {
    const size_t count = size_t(shape.size_x) * shape.size_y * shape.size_z;
    add_to_total(apply_to_items(stencil, count, fields, indices_below<Kind::arguments>()), total);
}
