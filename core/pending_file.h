#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace conetrack {

/// A file that is written aside and appears under its name only when it is complete.
///
/// It is written into a hidden folder beside the destination, under its final name, so that a format with a header
/// and a data file (.mhd, .nhdr) refers to the right names. Without `commit`, nothing is left behind.
class PendingFile {
public:
    enum class Kind : std::uint8_t {
        file,
        folder,  ///< It replaces the destination with all that this holds.
    };

    /// Throws FileError at once if the destination cannot be written.
    explicit PendingFile(std::filesystem::path destination, Kind kind = Kind::file);
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;
    ~PendingFile();

    [[nodiscard]] const std::filesystem::path& destination() const { return destination_; }

    /// Where to write.
    [[nodiscard]] std::filesystem::path path() const { return folder_ / destination_.filename(); }

    void write(std::string_view content) const;

    /// One file of a folder. Several threads may call it at once.
    void write_within(const std::filesystem::path& name, std::string_view content) const;

    void commit() const;

private:
    void commit_folder() const;

    std::filesystem::path destination_;
    std::filesystem::path folder_;
};

/// Throws FileError, with the system's words for that errno.
[[noreturn]] void throw_unwritable(const std::filesystem::path& file, int error_number);

/// Replaces `destination` with `content` in one step.
void write_file(const std::filesystem::path& destination, std::string_view content);

}  // namespace conetrack
