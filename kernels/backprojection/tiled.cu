// A block keeps a tile of voxels in registers for a whole batch of views. For each view, the patch of the panel that
// the tile sees is copied into shared memory while earlier views are being added.
#include "kernels/backprojection/column_update.cuh"
#include "kernels/cuda/async_copy.cuh"

using namespace conetrack;

namespace {

using Update = ColumnUpdate<SampleLayout{layout}>;
constexpr int steps = depth / Update::voxels_per_step;
constexpr int block_threads = tile_x * tile_y / columns_per_thread;
constexpr int words_per_copy = 4;

/// A view's patch in the stored panel. It has no rows if the tile's shadow misses the panel.
struct alignas(8) Patch {
    int column;
    short row;
    unsigned char rows;
    unsigned char copies_per_row;
};

ColumnShadow stored_shadow(const UprightView& view, float x, float y) {
    float inverse_depth;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse_depth) : "f"(view.depth(x, y)));
    ColumnShadow shadow = view.shadow(x, y, blockIdx.z * steps, inverse_depth);
    shadow.first_row += 1 + Update::row_rounding;
    return shadow;
}

Patch find_patch(const BackprojectionShape& shape, const UprightView& view) {
    constexpr float rounding_px = 0.03F;
    float left = 1e9F, right = -1e9F, low = 1e9F, high = -1e9F;
    for (int corner = 0; corner < 4; ++corner) {
        const int x = lesser<int>(blockIdx.x * tile_x + corner % 2 * (tile_x - 1), shape.size_x - 1);
        const int y = lesser<int>(blockIdx.y * tile_y + corner / 2 * (tile_y - 1), shape.size_y - 1);
        const ColumnShadow shadow = stored_shadow(view, x, y);
        left = fminf(left, shadow.column - rounding_px);
        right = fmaxf(right, shadow.column + rounding_px);
        low = fminf(low, shadow.first_row - rounding_px);
        high = fmaxf(high, shadow.first_row + (steps - 1) * shadow.row_step + rounding_px);
    }
    if (right < -1 || left >= shape.stored_columns || high < 0 || low >= shape.stored_rows) {
        return {};
    }
    const int column = __float2int_rd(left) & -words_per_copy;
    const int row = __float2int_rd(low);
    return {column, static_cast<short>(row), static_cast<unsigned char>(__float2int_rd(high) - row + Update::rows_read),
            static_cast<unsigned char>((__float2int_rd(right) + 1 - column) / words_per_copy + 1)};
}

void start_patch_copy(const BackprojectionShape& shape, Patch patch, const unsigned* panel, unsigned* shared) {
    const unsigned copies_per_row = shape.patch_pitch / words_per_copy;
    const int rows_per_pass = block_threads / copies_per_row;
    const int copy = threadIdx.x % copies_per_row;
    const int first_row = threadIdx.x / copies_per_row;
    if (copy >= patch.copies_per_row || first_row >= rows_per_pass) {
        return;
    }
    const int column = patch.column + copy * words_per_copy;
    const int row = patch.row + first_row;
    const int readable_rows = within(column, shape.stored_columns) ? shape.stored_rows : 0;
    const unsigned* from = panel + (row * shape.stored_columns + column);
    unsigned* to = shared + threadIdx.x * words_per_copy;
#pragma unroll
    for (int down = 0; down < shape.patch_rows; down += rows_per_pass) {
        if (down < patch.rows - first_row) {
            start_copy(to + down * shape.patch_pitch, from + down * shape.stored_columns,
                       within(row + down, readable_rows));
        }
    }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(block_threads, blocks_per_multiprocessor)
    backproject(BackprojectionShape shape_argument, const __grid_constant__ ViewBatch batch,
                const unsigned* __restrict__ panels, const VisibleSpan* __restrict__ visible,
                const float* __restrict__ peak, float gain, float* __restrict__ volume) {
    const BackprojectionShape shape = known(shape_argument);
    extern __shared__ __align__(128) unsigned shared[];
    __shared__ Patch patches[max_batch_views];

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

    for (int view = threadIdx.x; view < batch.count; view += block_threads) {
        patches[view] = find_patch(shape, batch.views[view]);
    }
    bool any_visible = false;
    float column_y[columns_per_thread];
    for (int column = 0; column < columns_per_thread; ++column) {
        any_visible |= is_visible(column);
        column_y[column] = lesser(y_of(column), shape.size_y - 1);
    }
    if (!__syncthreads_or(any_visible)) {
        return;
    }
    const float column_x = lesser(x, shape.size_x - 1);

    const int patch_words = shape.patch_pitch * shape.patch_rows;
    const auto fetch = [&](int view, int first_word) {
        if (view < batch.count) {
            start_patch_copy(shape, patches[view], panels + size_t(view) * (shape.stored_rows * shape.stored_columns),
                             shared + first_word);
        }
        close_copy_group();
    };
    for (int view = 0; view < stages - 1; ++view) {
        fetch(view, view * patch_words);
    }

    float sums[columns_per_thread][depth] = {};
    int free_stage = (stages - 1) * patch_words;
    int stage = 0;
#pragma unroll 1
    for (int view = 0; view < batch.count; ++view) {
        // Worked out ahead of the barrier, so that loads can start right behind it.
        const Patch patch = patches[view];
        ColumnWalk walks[columns_per_thread];
#pragma unroll
        for (int column = 0; column < columns_per_thread; ++column) {
            const ColumnShadow shadow = stored_shadow(batch.views[view], column_x, column_y[column]);
            const float left = floorf(shadow.column);
            const float right_weight = (shadow.column - left) * shadow.weight;
            walks[column] = {reinterpret_cast<const char*>(shared),
                             4U * (stage + __float2int_rd(shadow.column) - patch.column),
                             4U * shape.patch_pitch,
                             __float2int_rn(shadow.first_row * 65536) - patch.row * 65536U,
                             __float2uint_rn(shadow.row_step * 65536),
                             shadow.weight - right_weight,
                             right_weight};
        }
        wait_for_copy_groups<stages - 2>();
        __syncthreads();
        fetch(view + stages - 1, free_stage);
        if (patch.rows != 0) {
#pragma unroll
            for (int column = 0; column < columns_per_thread; ++column) {
                Update::add(walks[column], sums[column]);
            }
        }
        free_stage = stage;
        stage = stage == (stages - 1) * patch_words ? 0 : stage + patch_words;
    }

    const float scale = Update::sum_scale / panel_scale(*peak, gain);
    const size_t slice_voxels = size_t(shape.size_x) * shape.size_y;
#pragma unroll
    for (int column = 0; column < columns_per_thread; ++column) {
        if (!is_visible(column)) {
            continue;
        }
        // Each voxel has one owner. The atomic only saves waiting for its old value.
        float* const voxels = volume + y_of(column) * shape.size_x + x;
#pragma unroll
        for (int step = 0; step < steps; ++step) {
            const int z = blockIdx.z * steps + step;
            const int mirror_z = shape.size_z - 1 - z;
            if (Update::voxels_per_step == 1 ? z < shape.size_z : z <= mirror_z) {
                atomicAdd(voxels + z * slice_voxels, scale * sums[column][step * Update::voxels_per_step]);
            }
            if constexpr (Update::voxels_per_step == 2) {
                if (z < mirror_z) {
                    atomicAdd(voxels + mirror_z * slice_voxels, scale * sums[column][2 * step + 1]);
                }
            }
        }
    }
}
