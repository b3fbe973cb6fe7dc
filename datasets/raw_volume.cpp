#include "datasets/raw_volume.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "core/error.h"
#include "core/memory.h"
#include "core/pending_file.h"

namespace conetrack {
namespace {

/// A lock makes NFS write just these bytes, and not the whole pages round them. Where there are no locks, as on some
/// parallel file systems, none is needed.
void lock_bytes(int descriptor, int type, std::size_t offset, std::size_t count) {
    struct flock range{};
    range.l_type = static_cast<short>(type);
    range.l_start = static_cast<off_t>(offset);
    range.l_len = static_cast<off_t>(count);
    fcntl(descriptor, F_OFD_SETLKW, &range);
}

}  // namespace

void VoxelPlace::reserve(std::size_t bytes) const {
    // Asking for too much would first fill the disk, for every other program too.
    std::error_code unknown;
    if (const auto room = std::filesystem::space(file.parent_path(), unknown);
        room.capacity != 0 && bytes > room.available) {
        throw FileError(output, fmt::format("cannot be written: it needs {} on the disk, which has {}",
                                            memory_text(static_cast<double>(bytes)),
                                            memory_text(static_cast<double>(room.available))));
    }
    const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    const auto size = static_cast<off_t>(offset + bytes);
    const bool has_room = descriptor >= 0 && (fallocate(descriptor, 0, 0, size) == 0 ||
                                              (errno == EOPNOTSUPP && ftruncate(descriptor, size) == 0));
    const int cause = errno;
    close(descriptor);
    if (!has_room) {
        throw_unwritable(output, cause);
    }
}

RawVolume::RawVolume(Grid grid, VoxelPlace place, bool is_shared)
    : grid_(std::move(grid)),
      place_(std::move(place)),
      is_shared_(is_shared),
      descriptor_(open(place_.file.c_str(), O_RDWR | O_CLOEXEC)) {
    if (descriptor_ < 0 && errno == ENOENT && is_shared) {
        throw FileError(place_.output, "must be in a folder that the machines of all ranks share");
    }
    if (descriptor_ < 0) {
        throw_unwritable(place_.output, errno);
    }
}

RawVolume::~RawVolume() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

std::span<const float> RawVolume::read(std::size_t first, std::span<float> room) const {
    const std::size_t end = place_.offset + first * sizeof(float) + room.size_bytes();
    for (auto rest = std::as_writable_bytes(room); !rest.empty();) {
        const ssize_t count = pread(descriptor_, rest.data(), rest.size(), static_cast<off_t>(end - rest.size()));
        if (count <= 0) {
            throw_unwritable(place_.output, count == 0 ? EIO : errno);
        }
        rest = rest.subspan(count);
    }
    return room;
}

void RawVolume::write(std::size_t first, std::span<const float> values) {
    const std::size_t start = place_.offset + first * sizeof(float);
    const std::size_t end = start + values.size_bytes();
    if (is_shared_) {
        lock_bytes(descriptor_, F_WRLCK, start, end - start);
    }
    for (auto rest = std::as_bytes(values); !rest.empty();) {
        const ssize_t count = pwrite(descriptor_, rest.data(), rest.size(), static_cast<off_t>(end - rest.size()));
        if (count < 0) {
            throw_unwritable(place_.output, errno);
        }
        rest = rest.subspan(count);
    }
    if (is_shared_) {
        lock_bytes(descriptor_, F_UNLCK, start, end - start);
    }
}

void RawVolume::close() {
    if (::close(std::exchange(descriptor_, -1)) != 0) {
        throw_unwritable(place_.output, errno);
    }
}

}  // namespace conetrack
