#include "datasets/gzip_writer.h"

#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <new>
#include <string>

namespace conetrack {
namespace {

struct Block {
    std::string packed;
    std::size_t plain_bytes = 0;
    uLong checksum = 0;
};

/// Blocks that end on a byte can be joined. Floats hardly ever repeat except in runs, so only runs are looked for.
Block compressed(std::span<const std::byte> plain, bool is_last) {
    Block block{.packed = {}, .plain_bytes = plain.size()};
    z_stream stream{};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_RLE) != Z_OK) {
        throw std::bad_alloc();
    }
    constexpr int flush_bytes = 16;
    block.packed.resize(deflateBound(&stream, plain.size()) + flush_bytes);
    stream.next_in = reinterpret_cast<const Bytef*>(plain.data());
    stream.avail_in = plain.size();
    stream.next_out = reinterpret_cast<Bytef*>(block.packed.data());
    stream.avail_out = block.packed.size();
    block.checksum = crc32(0, stream.next_in, stream.avail_in);
    deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);
    block.packed.resize(stream.total_out);
    deflateEnd(&stream);
    return block;
}

}  // namespace

void write_gzip(const PendingFile& file, std::string_view header, std::size_t pieces, const PieceReader& read) {
    std::ofstream stream(file.path(), std::ios::binary);
    const auto check = [&] {
        if (!stream) {
            throw_unwritable(file.destination(), errno);
        }
    };
    constexpr std::array<char, 10> signature{'\x1F', '\x8B', Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
    stream.write(signature.data(), signature.size());
    std::array<std::uint32_t, 2> checksum_and_length{};
    std::size_t next = 0;
    const auto count_off = [&](tbb::flow_control& control) {
        if (next == pieces) {
            control.stop();
        }
        return next++;
    };
    const auto compress = [&](std::size_t piece) {
        Eigen::ArrayXf room;
        return compressed(read(piece, room), piece + 1 == pieces);
    };
    const auto append = [&](const Block& block) {
        auto& [checksum, length] = checksum_and_length;
        checksum = crc32_combine(checksum, block.checksum, static_cast<z_off_t>(block.plain_bytes));
        length += block.plain_bytes;
        stream << block.packed;
        check();
    };
    append(compressed(std::as_bytes(std::span(header)), false));
    tbb::parallel_pipeline(std::size_t{2} * tbb::this_task_arena::max_concurrency(),
                           tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, count_off) &
                               tbb::make_filter<std::size_t, Block>(tbb::filter_mode::parallel, compress) &
                               tbb::make_filter<Block, void>(tbb::filter_mode::serial_in_order, append));
    stream.write(reinterpret_cast<const char*>(checksum_and_length.data()), sizeof(checksum_and_length));
    stream.close();
    check();
}

}  // namespace conetrack
