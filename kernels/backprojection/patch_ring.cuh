#pragma once

// A ring of patches in shared memory, which is filled some views ahead of the one being added. Both forms offer:
// `start` once, then `acquire` and `release` around each patch, in turn. Every thread of the block calls all three.
#include "kernels/backprojection/backprojection_math.h"
#include "kernels/cuda/async_copy.cuh"
#include "specialisation.h"

namespace conetrack {

constexpr int block_threads = tile_x * tile_y / columns_per_thread;
constexpr int words_per_copy = 4;

/// The part of a stored panel that a tile sees.
struct alignas(16) Patch {
    int view;
    int column;
    int row;
    short rows;
    short copies_per_row;
};

struct PatchSource {
    BackprojectionShape shape;
    const Patch* patches;
    int count;
    const unsigned* panels;
    const TensorMap* map;
    unsigned first_byte;

    unsigned stage_bytes() const { return 4 * shape.patch_pitch * shape.patch_rows; }
    unsigned stage_address(int stage) const { return first_byte + stage * stage_bytes(); }
};

/// All threads copy, and meet at a barrier for each view.
struct ThreadCopyRing {
    PatchSource source;

    void start() const {
        for (int turn = 0; turn < stages - 1; ++turn) {
            fetch(turn, turn);
        }
    }

    void acquire(int turn, int stage) const {
        wait_for_copy_groups<stages - 2>();
        __syncthreads();
        fetch(turn + stages - 1, stage == 0 ? stages - 1 : stage - 1);
    }

    void release(int /*turn*/, int /*stage*/) const {}

private:
    void fetch(int turn, int stage) const {
        if (turn < source.count) {
            copy_patch(source.patches[turn], stage);
        }
        close_copy_group();
    }

    void copy_patch(const Patch patch, int stage) const {
        const BackprojectionShape& shape = source.shape;
        // Small whole numbers divide exactly this way, in a fraction of an integer division's time.
        const float inverse = __fdividef(1, patch.copies_per_row);
        const int rows_per_pass = (block_threads + 0.5F) * inverse;
        const int first_row = (threadIdx.x + 0.5F) * inverse;
        const int across = (threadIdx.x - first_row * patch.copies_per_row) * words_per_copy;
        if (first_row >= rows_per_pass) {
            return;
        }
        const int readable_rows = within(patch.column + across, shape.stored_columns) ? shape.stored_rows : 0;
        int row = patch.row + first_row;
        const unsigned* from =
            source.panels + (static_cast<long long>(patch.view * shape.stored_rows + row) * shape.stored_columns +
                             patch.column + across);
        unsigned to = source.stage_address(stage) + 4 * (first_row * shape.patch_pitch + across);
#pragma unroll 1
        for (; row < patch.row + patch.rows; row += rows_per_pass) {
            start_copy(to, from, within(row, readable_rows));
            from += rows_per_pass * shape.stored_columns;
            to += 4 * rows_per_pass * shape.patch_pitch;
        }
    }
};

/// The copy engine of sm_90 and later does the copying. Warps never wait for each other: the last one to finish with
/// a stage has it filled again.
struct BoxCopyRing {
    PatchSource source;

    void start() const {
        if (threadIdx.x < stages) {
            state().filled[threadIdx.x].initialise();
            state().finished_warps[threadIdx.x] = 0;
        }
        __syncthreads();
        if (threadIdx.x < stages) {
            fetch(threadIdx.x, threadIdx.x);
        }
        __syncwarp();
    }

    void acquire(int turn, int stage) const { state().filled[stage].wait(unsigned(turn) / stages % 2); }

    void release(int turn, int stage) const {
        constexpr unsigned last = block_threads / 32 - 1;
        __syncwarp();
        if (threadIdx.x % 32 == 0) {
            unsigned finished;
            asm volatile("atom.acq_rel.cta.shared.inc.u32 %0, [%1], %2;"
                         : "=r"(finished)
                         : "r"(shared_address(&state().finished_warps[stage])), "n"(last)
                         : "memory");
            if (finished == last) {
                fetch(turn + stages, stage);
            }
        }
        __syncwarp();
    }

private:
    struct State {
        ArrivalBarrier filled[stages];
        unsigned finished_warps[stages];
    };

    static State& state() {
        __shared__ State shared;
        return shared;
    }

    void fetch(int turn, int stage) const {
        if (turn >= source.count) {
            return;
        }
        const Patch patch = source.patches[turn];
        ArrivalBarrier& filled = state().filled[stage];
        filled.announce(source.stage_bytes());
        filled.start_box_copy(source.stage_address(stage), *source.map, patch.column, patch.row, patch.view);
    }
};

template <bool boxes>
struct RingFor {
    using Type = ThreadCopyRing;
};
template <>
struct RingFor<true> {
    using Type = BoxCopyRing;
};
using PatchRing = RingFor<box_copies != 0>::Type;

}  // namespace conetrack
