#pragma once

// How a thread comes by a stencil's arguments. It owns `run` voxels along x in each of `rows` rows, and marches along
// z.
#include "kernels/cuda/async_copy.cuh"
#include "kernels/stencil/stencil_math.h"
#include "specialisation.h"

namespace conetrack {

constexpr int tile_x = lanes_x * run;
constexpr int tile_y = block_threads / lanes_x * rows;

struct alignas(4 * run) Run {
    float values[run];
};

inline Run load_unchanging(const float* address) {
    if constexpr (run == 4) {
        const float4 four = __ldg(reinterpret_cast<const float4*>(address));
        Run loaded;
        memcpy(&loaded, &four, sizeof(loaded));
        return loaded;
    } else {
        return {__ldg(address)};
    }
}

/// Marked as not needed soon, which leaves the L2 cache to the planes that are being read.
inline void store_result(const Run& result, Run& place) {
    if constexpr (run == 4) {
        float4 four;
        memcpy(&four, &result, sizeof(result));
        __stcs(reinterpret_cast<float4*>(&place), four);
    } else {
        __stcs(place.values, result.values[0]);
    }
}

/// A thread outside the field works on the nearest voxels, so that it can still take part in shuffles and barriers.
struct Place {
    StencilShape shape;
    int x;
    int y;
    int first_z;

    explicit Place(const StencilShape& size)
        : shape(size),
          x(blockIdx.x * tile_x + threadIdx.x % lanes_x * run),
          y(blockIdx.y * tile_y + threadIdx.x / lanes_x * rows),
          first_z(blockIdx.z * march) {}

    int own_x() const { return shape.size_x % tile_x == 0 ? x : lesser(x, shape.size_x - run); }
    bool owns(int row) const {
        return (shape.size_x % tile_x == 0 || x < shape.size_x) &&
               (shape.size_y % tile_y == 0 || y + row < shape.size_y);
    }
    size_t row_offset(int any_y, int z) const {
        return size_t(clamped(z, 0, shape.size_z - 1)) * (shape.size_x * shape.size_y) +
               clamped(any_y, 0, shape.size_y - 1) * shape.size_x;
    }
    Run& run_in(float* field, int row, int z) const {
        return *reinterpret_cast<Run*>(field + row_offset(y + row, z) + x);
    }
};

template <class Argument, int index>
struct Feed {
    float* field;
    Run runs[rows];

    void start(const Place&) {}
    void load(const Place& place, int z) {
#pragma unroll
        for (int row = 0; row < rows; ++row) {
            runs[row] = place.owns(row) ? place.run_in(field, row, z) : Run{};
        }
    }
    Argument at(int row, int step) { return runs[row].values[step]; }
    void store(const Place& place, int row, int z) const {
        if constexpr (is_same_type<Argument, float&>) {
            place.run_in(field, row, z) = runs[row];
        }
    }
};

/// The newest planes stay in registers, so each is loaded once. Loads that the stencil does not use are compiled away.
template <int radius, int index>
struct Feed<Neighbours<radius>, index> {
    static constexpr int side = 2 * radius + 1;
    static constexpr int planes_ahead = 4;
    static constexpr int stages = 3;
    static constexpr int margin = (radius + run - 1) / run * run;
    static constexpr int stage_columns = tile_x + 2 * margin;
    static constexpr int stage_rows = tile_y + 2 * radius;
    using Plane = float[rows + 2 * radius][run + 2 * radius];

    const float* field;
    Plane window[side];

    void start(const Place& place) {
#pragma unroll
        for (int plane = 1; plane < planes_ahead; ++plane) {
            prefetch(place, plane);
        }
        if constexpr (Halo{halo} == Halo::shared) {
            start_stage(place, place.first_z - radius);
            start_stage(place, place.first_z - radius + 1);
        }
#pragma unroll
        for (int plane = 1; plane < side; ++plane) {
            load_plane(place, place.first_z + plane - 1 - radius, window[plane]);
        }
    }

    void load(const Place& place, int z) {
#pragma unroll
        for (int plane = 1; plane < side; ++plane) {
#pragma unroll
            for (int row = 0; row < rows + 2 * radius; ++row) {
#pragma unroll
                for (int step = 0; step < run + 2 * radius; ++step) {
                    window[plane - 1][row][step] = window[plane][row][step];
                }
            }
        }
        prefetch(place, z - place.first_z + planes_ahead);
        load_plane(place, z + radius, window[side - 1]);
    }

    Neighbours<radius> at(int row, int step) const {
        Neighbours<radius> near;
#pragma unroll
        for (int k = 0; k < side * side * side; ++k) {
            const int z = k / (side * side), y = k / side % side, x = k % side;
            near.values[z][y][x] = window[z][row + y][step + x];
        }
        return near;
    }

    void store(const Place&, int, int) const {}

private:
    /// Into the L2 cache, for one step of the march. That keeps memory busy at no cost in registers.
    void prefetch(const Place& place, int step) const {
#pragma unroll
        for (int row = 0; row < rows && step < march; ++row) {
            asm volatile("prefetch.global.L2 [%0];" ::"l"(
                field + place.row_offset(place.y + row, place.first_z + step + radius) + place.own_x()));
        }
    }

    static float* stage(const Place& place, int z) {
        __shared__ Run ring[stages][stage_rows * stage_columns / run];
        return ring[(z - place.first_z + radius) % stages][0].values;
    }

    void start_stage(const Place& place, int z) const {
        constexpr int runs_per_row = stage_columns / run;
        if (z < place.first_z + march + radius) {
#pragma unroll
            for (int first = 0; first < stage_rows * runs_per_row; first += block_threads) {
                const int item = first + threadIdx.x;
                const int x = blockIdx.x * tile_x - margin + item % runs_per_row * run;
                if (item < stage_rows * runs_per_row && within(x, place.shape.size_x)) {
                    const float* const from =
                        field + place.row_offset(blockIdx.y * tile_y - radius + item / runs_per_row, z) + x;
                    if constexpr (run == 4) {
                        start_copy(shared_address(stage(place, z) + item * run), from, true);
                    } else {
                        stage(place, z)[item] = __ldg(from);
                    }
                }
            }
        }
        close_copy_group();
    }

    void load_plane(const Place& place, int z, Plane& plane) const {
        constexpr bool from_shared = Halo{halo} == Halo::shared;
        if constexpr (from_shared) {
            wait_for_copy_groups<1>();
            __syncthreads();
            start_stage(place, z + 2);  // All threads have left the stage that this fills.
        }
        const int x = place.own_x();
#pragma unroll
        for (int row = 0; row < rows + 2 * radius; ++row) {
            const float* const line = from_shared
                                          ? stage(place, z) + (threadIdx.x / lanes_x * rows + row) * stage_columns +
                                                margin - int(blockIdx.x) * tile_x
                                          : field + place.row_offset(place.y + row - radius, z);
            const Run own = from_shared ? *reinterpret_cast<const Run*>(line + x) : load_unchanging(line + x);
#pragma unroll
            for (int step = -radius; step < run + radius; ++step) {
                float& value = plane[row][step + radius];
                const float* const nearest = line + clamped(x + step, 0, place.shape.size_x - 1);
                if (within(step, run)) {
                    value = own.values[step];
                } else if (Halo{halo} == Halo::shuffled) {
                    const int lane = threadIdx.x % lanes_x + (step + margin) / run - margin / run;
                    const bool is_held = within(lane, lanes_x) && place.x + step < place.shape.size_x;
                    // All lanes load, to avoid a branch. Those that need nothing share one address, which costs least.
                    const int tile_edge = blockIdx.x * tile_x + (step < 0 ? step : tile_x + step - run);
                    const float loaded =
                        __ldg(line + clamped(is_held ? tile_edge : x + step, 0, place.shape.size_x - 1));
                    const float theirs = __shfl_sync(~0U, own.values[(step + margin) % run], lane, lanes_x);
                    value = is_held ? theirs : loaded;
                } else {
                    value = from_shared ? *nearest : __ldg(nearest);
                }
            }
        }
    }
};

}  // namespace conetrack
