#include "datasets/stored_bytes.h"

#include <fmt/format.h>
#include <zlib.h>

#include <memory>

#include "core/error.h"

namespace conetrack {

void read_stored_bytes(const std::filesystem::path& file, std::size_t offset, std::span<std::byte> bytes) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzopen(file.c_str(), "rb"), gzclose);
    if (!stream) {
        throw FileError(file, "cannot be opened for reading");
    }
    gzdirect(stream.get());  // Once it has seen that a file is plain, zlib seeks in it instead of reading through.
    gzseek(stream.get(), static_cast<z_off_t>(offset), SEEK_SET);
    if (gzfread(bytes.data(), 1, bytes.size(), stream.get()) != bytes.size()) {
        throw FileError(
            file, fmt::format("is cut short or damaged: its header promises at least {} bytes", offset + bytes.size()));
    }
    int status = Z_OK;
    gzgetc(stream.get());  // Reaches the checksum, if that is next.
    if (gzerror(stream.get(), &status); status != Z_OK) {
        throw FileError(file, "is cut short or damaged: it does not decompress");
    }
}

}  // namespace conetrack
