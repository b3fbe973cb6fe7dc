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
    std::span<const std::byte> plain;
    bool is_last = false;
    std::string packed{};
    uLong checksum = 0;
};

/// Blocks that end on a byte can be joined. Floats hardly ever repeat except in runs, so only runs are looked for.
Block compressed(Block block) {
    z_stream stream{};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_RLE) != Z_OK) {
        throw std::bad_alloc();
    }
    constexpr int flush_bytes = 16;
    block.packed.resize(deflateBound(&stream, block.plain.size()) + flush_bytes);
    stream.next_in = reinterpret_cast<const Bytef*>(block.plain.data());
    stream.avail_in = block.plain.size();
    stream.next_out = reinterpret_cast<Bytef*>(block.packed.data());
    stream.avail_out = block.packed.size();
    block.checksum = crc32(0, stream.next_in, stream.avail_in);
    deflate(&stream, block.is_last ? Z_FINISH : Z_SYNC_FLUSH);
    block.packed.resize(stream.total_out);
    deflateEnd(&stream);
    return block;
}

}  // namespace

bool write_gzip(const std::filesystem::path& file, std::span<const std::byte> header, std::span<const std::byte> body) {
    constexpr std::size_t block_bytes = 1U << 20U;
    std::ofstream stream(file, std::ios::binary);
    constexpr std::array<char, 10> signature{'\x1F', '\x8B', Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
    stream.write(signature.data(), signature.size());
    std::array<std::uint32_t, 2> checksum_and_length{};
    int failure = stream ? 0 : errno;
    const auto cut = [&](tbb::flow_control& control) {
        std::span<const std::byte>& rest = header.empty() ? body : header;
        if (rest.empty()) {
            control.stop();
        }
        const auto plain = rest.first(std::min(rest.size(), block_bytes));
        rest = rest.subspan(plain.size());
        return Block{.plain = plain, .is_last = body.empty()};
    };
    const auto append = [&](const Block& block) {
        auto& [checksum, length] = checksum_and_length;
        checksum = crc32_combine(checksum, block.checksum, std::ssize(block.plain));
        length += block.plain.size();
        if (!(stream << block.packed) && failure == 0) {
            failure = errno;
        }
    };
    tbb::parallel_pipeline(std::size_t{2} * tbb::this_task_arena::max_concurrency(),
                           tbb::make_filter<void, Block>(tbb::filter_mode::serial_in_order, cut) &
                               tbb::make_filter<Block, Block>(tbb::filter_mode::parallel, &compressed) &
                               tbb::make_filter<Block, void>(tbb::filter_mode::serial_in_order, append));
    stream.write(reinterpret_cast<const char*>(checksum_and_length.data()), sizeof(checksum_and_length));
    stream.close();
    errno = failure != 0 ? failure : errno;
    return !stream.fail();
}

}  // namespace conetrack
