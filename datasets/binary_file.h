#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

namespace conetrack {

/// Reads parts of a file. Whatever lies past its end is a FileError.
class BinaryFile {
public:
    explicit BinaryFile(std::filesystem::path file);
    BinaryFile(const BinaryFile&) = delete;
    BinaryFile& operator=(const BinaryFile&) = delete;
    ~BinaryFile();

    [[nodiscard]] const std::filesystem::path& path() const { return file_; }
    [[nodiscard]] std::size_t size() const { return size_; }

    void read(std::size_t offset, std::span<std::byte> bytes) const;

    /// Checks the count before it allocates. `spare` zeros follow the bytes.
    [[nodiscard]] std::vector<std::byte> bytes(std::size_t offset, std::size_t count, std::size_t spare = 0) const;

    template <class Value>
    [[nodiscard]] Value at(std::size_t offset) const {
        Value value{};
        read(offset, std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }

    /// Quick unless the bytes start with many zeros.
    [[nodiscard]] bool is_zero(std::size_t offset, std::size_t count) const;

    void check_holds(std::size_t offset, std::size_t count) const;

private:
    std::filesystem::path file_;
    std::size_t size_ = 0;
    int descriptor_ = -1;
};

}  // namespace conetrack
