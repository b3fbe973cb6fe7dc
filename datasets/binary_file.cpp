#include "datasets/binary_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/error.h"

namespace conetrack {

// Without O_NONBLOCK, opening a named pipe would wait for ever.
BinaryFile::BinaryFile(std::filesystem::path file)
    : file_(std::move(file)), descriptor_(open(file_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) {
        throw FileError(file_, "cannot be opened as a file: " + std::generic_category().message(errno));
    }
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor_);
        throw FileError(file_, "cannot be opened as a file");
    }
    size_ = status.st_size;
}

BinaryFile::~BinaryFile() {
    close(descriptor_);
}

void BinaryFile::check_holds(std::size_t offset, std::size_t count) const {
    if (offset > size_ || count > size_ - offset) {
        throw FileError(file_, fmt::format("is cut short or damaged: it has {} bytes, and needs at least {}", size_,
                                           offset + count));
    }
}

void BinaryFile::read(std::size_t offset, std::span<std::byte> bytes) const {
    check_holds(offset, bytes.size());
    while (!bytes.empty()) {
        const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count <= 0) {
            throw FileError(file_, count == 0 ? "changed while it was being read"
                                              : "cannot be read: " + std::generic_category().message(errno));
        }
        bytes = bytes.subspan(count);
        offset += count;
    }
}

bool BinaryFile::is_zero(std::size_t offset, std::size_t count) const {
    for (std::size_t piece = 256; count > 0; piece = 1U << 20U) {
        const std::vector part = bytes(offset, std::min(piece, count));
        if (std::ranges::any_of(part, [](std::byte value) { return value != std::byte{}; })) {
            return false;
        }
        offset += part.size();
        count -= part.size();
    }
    return true;
}

std::vector<std::byte> BinaryFile::bytes(std::size_t offset, std::size_t count, std::size_t spare) const {
    check_holds(offset, count);
    std::vector<std::byte> result(count + spare);
    read(offset, std::span(result).first(count));
    return result;
}

}  // namespace conetrack
