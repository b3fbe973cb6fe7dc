#include "kernels/cuda/staging.h"

#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "core/numbers.h"
#include "kernels/cuda/gpu_arrays.h"

namespace conetrack {
namespace {

/// Below this, a copy's fixed cost shows.
constexpr std::size_t min_slot_bytes = 2U << 20U;

}  // namespace

Staging::Staging(Gpu& gpu, std::size_t largest_item_bytes)
    : gpu_(&gpu), slot_bytes_(round_up(std::max(largest_item_bytes, min_slot_bytes), std::size_t{4096})) {
    const std::size_t wanted = tbb::this_task_arena::max_concurrency() + 8;
    const std::size_t slots = std::clamp(gpu.staging_bytes() / slot_bytes_, std::size_t{2}, wanted);
    memory_ = gpu.pinned(slots * slot_bytes_);
    for (std::size_t slot = 0; slot < slots; ++slot) {
        copied_.emplace_back(gpu.driver());
    }
}

// Pieces leave the pipeline in order and no more are in it than there are slots, so a slot's last user has always
// left before the next one enters.
void Staging::run(int items, std::size_t item_bytes, int group, const Step& before, const ItemWork& work,
                  const Step& after) {
    int next_item = 0;
    std::size_t pieces = 0;
    const auto start = [&](tbb::flow_control& control) {
        if (next_item == items) {
            control.stop();
            return Transfer{};
        }
        const int count =
            std::min({static_cast<int>(slot_bytes_ / item_bytes), items - next_item, group - next_item % group});
        const std::size_t slot = pieces++ % copied_.size();
        const Transfer transfer{.piece = {.first = next_item, .count = count},
                                .bytes = memory_.subspan(slot * slot_bytes_, count * item_bytes),
                                .copied = &copied_[slot]};
        next_item += count;
        gpu_->bind();
        before(transfer);
        return transfer;
    };
    const auto handle = [&](Transfer transfer) {
        gpu_->bind();
        transfer.copied->wait();
        for (int k = 0; k < transfer.piece.count; ++k) {
            work(transfer.piece.first + k, transfer.bytes.subspan(k * item_bytes, item_bytes));
        }
        return transfer;
    };
    const auto finish = [&](Transfer transfer) {
        gpu_->bind();
        after(transfer);
    };
    tbb::parallel_pipeline(copied_.size(),
                           tbb::make_filter<void, Transfer>(tbb::filter_mode::serial_in_order, start) &
                               tbb::make_filter<Transfer, Transfer>(tbb::filter_mode::parallel, handle) &
                               tbb::make_filter<Transfer, void>(tbb::filter_mode::serial_in_order, finish));
}

void Staging::upload(const Stream& stream, int items, std::size_t item_bytes, int group, const ItemWork& fill,
                     const std::function<void(Piece, std::span<const std::byte>)>& send) {
    run(
        items, item_bytes, group, [](const Transfer&) {}, fill,
        [&](const Transfer& transfer) {
            send(transfer.piece, transfer.bytes);
            stream.record(*transfer.copied);
        });
}

void Staging::download(const Stream& stream, CUdeviceptr from, Bands slices, std::size_t slice_bytes,
                       VolumeSink& sink) {
    if (const auto* volume = dynamic_cast<const GpuVolume*>(&sink)) {
        const int half = divide_up(slices.count, 2);
        for (const auto& [first, count] : {std::pair(0, half), std::pair(half, slices.count - half)}) {
            stream.copy(from + first * slice_bytes, volume->array().address() + slices.place(first) * slice_bytes,
                        count * slice_bytes);
        }
        stream.finish();
        return;
    }
    const auto fetch = [&](const Transfer& transfer) {
        stream.download(from + transfer.piece.first * slice_bytes, transfer.bytes);
        stream.record(*transfer.copied);
    };
    const auto take = [&](int index, std::span<std::byte> bytes) {
        sink.write_slice(slices.place(index),
                         {reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)});
    };
    run(slices.count, slice_bytes, slices.count, fetch, take, [](const Transfer&) {});
}

}  // namespace conetrack
