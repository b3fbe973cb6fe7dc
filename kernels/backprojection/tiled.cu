// A block keeps a tile of voxels in registers for a whole batch of views. For each view, the patch of the panel that
// the tile sees is copied into shared memory while earlier views are being added.
#include "kernels/backprojection/column_sums.cuh"
#include "kernels/backprojection/patch_ring.cuh"

using namespace conetrack;

namespace {

using Sums = ColumnSums<SampleLayout{layout}>;
constexpr int steps = depth / Sums::voxels_per_step;

/// An UprightView from a tile's own x and y to its patch, with rows in units of 2^-16.
struct alignas(16) TileView {
    float ux, uy, u0, row_by_depth;
    float wx, wy, w0, row_offset;
    float step_by_depth;

    ColumnWalk walk(float x, float y, unsigned patch_address, int patch_pitch) const {
        constexpr float whole_numbers = 1 << 23;  // Adding this leaves a float's whole part in its low bits.
        float inverse;
        asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(wy * y + (wx * x + w0)));
        const float column_by_depth = uy * y + (ux * x + u0);
        const float left = __fmaf_rd(column_by_depth, inverse, whole_numbers);
        const float weight = inverse * inverse;
        const float right_weight = fmaf(column_by_depth, inverse, whole_numbers - left) * weight;
        return {4 * __float_as_uint(left) + (patch_address - 4 * __float_as_uint(whole_numbers)),
                4U * patch_pitch,
                __float2uint_rn(row_by_depth * inverse + row_offset) | Sums::spare_byte << 24,
                __float2uint_rn(step_by_depth * inverse),
                weight - right_weight,
                right_weight};
    }
};

/// Returns false if the tile's shadow misses the panel.
bool locate(const BackprojectionShape& shape, const UprightView& view, Patch& patch, TileView& local) {
    constexpr float rounding_px = 0.03F;
    const int x = blockIdx.x * tile_x;
    const int y = blockIdx.y * tile_y;
    const int z = blockIdx.z * steps;
    float left = 1e9F, right = -1e9F, low = 1e9F, high = -1e9F;
    for (const int corner_x : {x, lesser(x + tile_x, shape.size_x) - 1}) {
        for (const int corner_y : {y, lesser(y + tile_y, shape.size_y) - 1}) {
            const ColumnShadow shadow = view.shadow(corner_x, corner_y, z, 1 / view.depth(corner_x, corner_y));
            left = fminf(left, shadow.column - rounding_px);
            right = fmaxf(right, shadow.column + rounding_px);
            low = fminf(low, shadow.first_row + 1 - rounding_px);
            high = fmaxf(high, shadow.first_row + 1 + (steps - 1) * shadow.row_step + rounding_px);
        }
    }
    if (right < -1 || left >= shape.stored_columns || high < 0 || low >= shape.stored_rows) {
        return false;
    }
    patch.column = __float2int_rd(left) & -words_per_copy;
    patch.row = __float2int_rd(low);
    patch.rows = __float2int_rd(high) - patch.row + Sums::rows_read;
    patch.copies_per_row = (__float2int_rd(right) + 1 - patch.column) / words_per_copy + 1;
    local = {.ux = view.ux - patch.column * view.wx,
             .uy = view.uy - patch.column * view.wy,
             .u0 = view.shadow(x, y, z, 1).column - patch.column * view.depth(x, y),
             .row_by_depth = 65536 * (view.vz * z + view.v0),
             .wx = view.wx,
             .wy = view.wy,
             .w0 = view.depth(x, y),
             .row_offset = 65536 * (view.source_row + (1 - patch.row) + Sums::row_rounding),
             .step_by_depth = 65536 * view.vz};
    return true;
}

/// Lists the views that see this tile, in their order, and returns their number.
int list_views(const BackprojectionShape& shape, const ViewBatch& batch, Patch* patches, TileView* locals) {
    static_assert(max_batch_views == 64 && block_threads >= 64);
    Patch patch{.view = static_cast<int>(threadIdx.x)};
    TileView local;
    const bool seen = patch.view < batch.count && locate(shape, batch.views[patch.view], patch, local);
    const int in_first_warp = __syncthreads_count(seen && threadIdx.x < 32);
    const int earlier_lanes = __popc(__ballot_sync(~0U, seen) & ((1U << threadIdx.x % 32) - 1));
    if (seen) {
        const int turn = earlier_lanes + (threadIdx.x < 32 ? 0 : in_first_warp);
        patches[turn] = patch;
        locals[turn] = local;
    }
    // The shuffle tells the compiler that a warp agrees on the count, which frees uniform registers for the loop.
    return __shfl_sync(~0U, __syncthreads_count(seen), 0);
}

void add_to_volume(const BackprojectionShape& shape, const Sums& column, float scale, float* voxels) {
    // Each voxel has one owner. The atomic only saves waiting for its old value.
    const size_t slice_voxels = size_t(shape.size_x) * shape.size_y;
#pragma unroll
    for (int step = 0; step < steps; ++step) {
        const int z = blockIdx.z * steps + step;
        const int mirror_z = shape.size_z - 1 - z;
        const bool whole_tiles = shape.size_z % depth == 0;
        if (whole_tiles || (Sums::voxels_per_step == 1 ? z < shape.size_z : z <= mirror_z)) {
            atomicAdd(voxels + z * slice_voxels, scale * column.sums[step * Sums::voxels_per_step]);
        }
        if constexpr (Sums::voxels_per_step == 2) {
            if (whole_tiles || z < mirror_z) {
                atomicAdd(voxels + mirror_z * slice_voxels, scale * column.sums[2 * step + 1]);
            }
        }
    }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(block_threads, blocks_per_multiprocessor)
    backproject(BackprojectionShape shape_argument, const __grid_constant__ ViewBatch batch,
                const __grid_constant__ TensorMap map, const unsigned* __restrict__ panels,
                const IndexSpan* __restrict__ visible, const float* __restrict__ peak, float gain,
                float* __restrict__ volume) {
    const BackprojectionShape shape = known(shape_argument);
    if (blockIdx.z < batch.first_layer) {  // An offset to blockIdx.z instead costs the main loop 9%, through registers.
        return;
    }
    extern __shared__ __align__(128) unsigned ring_words[];
    __shared__ Patch patches[max_batch_views];
    __shared__ TileView locals[max_batch_views];

    // A warp covers 8 x 4 columns. Its shadow is then narrow enough that a pitch of 16 mod 32 avoids bank conflicts.
    const int warp = threadIdx.x / 32;
    const int x = blockIdx.x * tile_x + warp % (tile_x / 8) * 8 + threadIdx.x % 8;
    const auto y_of = [&](int column) -> int {
        return blockIdx.y * tile_y + column * (tile_y / columns_per_thread) + warp / (tile_x / 8) * 4 +
               threadIdx.x % 32 / 8;
    };
    const auto is_visible = [&](int column) {
        return y_of(column) < shape.size_y && visible[y_of(column)].contains(x);
    };

    bool any_visible = false;
    const float local_x = lesser(x, shape.size_x - 1) % tile_x;
    float local_y[columns_per_thread];
    for (int column = 0; column < columns_per_thread; ++column) {
        any_visible |= is_visible(column);
        local_y[column] = lesser(y_of(column), shape.size_y - 1) % tile_y;
    }
    const int count = list_views(shape, batch, patches, locals);
    if (!__any_sync(~0U, __syncthreads_or(any_visible)) || count == 0) {
        return;
    }

    const PatchRing ring{{shape, patches, count, panels, &map, shared_address(ring_words)}};
    ring.start();
    Sums sums[columns_per_thread];
    int stage = 0;
#pragma unroll 1
    for (int turn = 0; turn < count;) {
#pragma unroll 1
        for (const int end = lesser(turn + Sums::views_between_settling, count); turn < end; ++turn) {
            const TileView view = locals[turn];
            ColumnWalk walks[columns_per_thread];
#pragma unroll
            for (int column = 0; column < columns_per_thread; ++column) {
                walks[column] =
                    view.walk(local_x, local_y[column], ring.source.stage_address(stage), shape.patch_pitch);
            }
            ring.acquire(turn, stage);
#pragma unroll
            for (int column = 0; column < columns_per_thread; ++column) {
                sums[column].add(walks[column]);
            }
            ring.release(turn, stage);
            stage = stage == stages - 1 ? 0 : stage + 1;
        }
#pragma unroll
        for (int column = 0; column < columns_per_thread; ++column) {
            sums[column].settle();
        }
    }

    const float scale = Sums::scale / panel_scale(*peak, gain);
#pragma unroll
    for (int column = 0; column < columns_per_thread; ++column) {
        if (is_visible(column)) {
            add_to_volume(shape, sums[column], scale, volume + y_of(column) * shape.size_x + x);
        }
    }
}
