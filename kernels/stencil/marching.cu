// The GPU's generator for stencils with neighbours.
#include "kernels/stencil/feeds.cuh"
#include "kernels/stencil/generated.cuh"

using namespace conetrack;

namespace {

template <class... Feeds>
float march_along_z(const Stencil& stencil, const Place& place, float* result, Feeds... feeds) {
    float sum = 0;
    (feeds.start(place), ...);
    // After as many steps as there are planes in registers, each is back in its place, and none need be moved.
#pragma unroll 2 * Kind::radius + 1
    for (int plane = 0; plane < march; ++plane) {
        const int z = place.first_z + plane;
        if (place.shape.size_z % march != 0 && z >= place.shape.size_z) {
            break;
        }
        (feeds.load(place, z), ...);
#pragma unroll
        for (int row = 0; row < rows; ++row) {
            if (place.owns(row)) {
                Run results;
#pragma unroll
                for (int step = 0; step < run; ++step) {
                    evaluate(stencil, results.values[step], sum, feeds.at(row, step)...);
                }
                (feeds.store(place, row, z), ...);
                if constexpr (Kind::writes) {
                    store_result(results, place.run_in(result, row, z));
                }
            }
        }
    }
    return sum;
}

template <class Result, class... Arguments, int... index>
float feed_and_march(const Stencil& stencil, const Place& place, const StencilFields& fields,
                     Signature<Result, Arguments...>, Indices<index...>) {
    return march_along_z(stencil, place, fields.result, Feed<Arguments, index>{fields.arguments[index]}...);
}

}  // namespace

extern "C" __global__ void __launch_bounds__(block_threads)
    apply(StencilShape shape_argument, Stencil stencil, StencilFields fields, double* total) {
    const Place place(known(shape_argument));
    add_to_total(feed_and_march(stencil, place, fields, Kind(), indices_below<Kind::arguments>()), total);
}
