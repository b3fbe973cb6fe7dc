#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "core/volume.h"
#include "kernels/bands_math.h"
#include "kernels/cuda/gpu.h"

namespace conetrack {

/// A ring of page-locked slots. All host threads fill or empty slots while the GPU copies others.
/// Items are views or slices; a piece is as many of them as one copy carries.
class Staging {
public:
    struct Piece {
        int first;
        int count;
    };
    using ItemWork = std::function<void(int item, std::span<std::byte> bytes)>;

    Staging(Gpu& gpu, std::size_t largest_item_bytes);

    /// Calls `fill` on many threads, then `send` in order, which must queue the piece's copy on `stream`.
    /// No piece crosses a multiple of `group`.
    void upload(const Stream& stream, int items, std::size_t item_bytes, int group, const ItemWork& fill,
                const std::function<void(Piece, std::span<const std::byte>)>& send);

    /// Gives consecutive slices on the GPU to a sink, as those of `slices`. Returns when it has them.
    void download(const Stream& stream, CUdeviceptr from, Bands slices, std::size_t slice_bytes, VolumeSink& sink);

private:
    struct Transfer {
        Piece piece;
        std::span<std::byte> bytes;
        const Event* copied;
    };
    using Step = std::function<void(const Transfer&)>;

    void run(int items, std::size_t item_bytes, int group, const Step& before, const ItemWork& work, const Step& after);

    Gpu* gpu_;
    std::size_t slot_bytes_;
    std::vector<Event> copied_;
    std::span<std::byte> memory_;
};

}  // namespace conetrack
