#include "core/pending_file.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "core/error.h"

namespace conetrack {

namespace fs = std::filesystem;

void throw_unwritable(const fs::path& file, int error_number) {
    throw FileError(file, "cannot be written: " + std::generic_category().message(error_number));
}

namespace {

void write_to(const fs::path& file, std::string_view content, const fs::path& destination) {
    std::ofstream stream(file, std::ios::binary);
    stream << content;
    stream.close();
    if (!stream) {
        throw_unwritable(destination, errno);
    }
}

}  // namespace

PendingFile::PendingFile(fs::path destination, Kind kind) : destination_(std::move(destination)) {
    std::error_code unreadable;
    if (!destination_.has_filename() || (kind == Kind::file && fs::is_directory(destination_, unreadable))) {
        throw_unwritable(destination_, EISDIR);
    }
    std::string pattern = destination_.parent_path() / ".conetrack-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
        throw_unwritable(destination_, errno);
    }
    folder_ = pattern;
    if (kind == Kind::folder) {
        fs::create_directory(path());
    }
}

PendingFile::~PendingFile() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
}

void PendingFile::write(std::string_view content) const {
    write_to(path(), content, destination_);
}

void PendingFile::write_within(const fs::path& name, std::string_view content) const {
    write_to(path() / name, content, destination_);
}

void PendingFile::commit_folder() const {
    if (renameat2(AT_FDCWD, path().c_str(), AT_FDCWD, destination_.c_str(), RENAME_EXCHANGE) == 0) {
        return;
    }
    // There is no earlier folder, or the file system cannot exchange two in one step, as on NFS.
    const fs::path earlier = path().concat(".earlier");
    std::error_code ignored;
    fs::rename(destination_, earlier, ignored);
    std::error_code failure;
    fs::rename(path(), destination_, failure);
    if (failure) {
        fs::rename(earlier, destination_, ignored);
        throw_unwritable(destination_, failure.value());
    }
}

void PendingFile::commit() const {
    if (fs::is_directory(path())) {
        commit_folder();
        return;
    }
    std::vector<fs::path> files(fs::directory_iterator(folder_), fs::directory_iterator{});
    // The header goes last, so that it never names data that is not there yet.
    std::erase(files, path());
    files.push_back(path());
    for (const fs::path& file : files) {
        std::error_code failure;
        fs::rename(file, destination_.parent_path() / file.filename(), failure);
        if (failure) {
            throw_unwritable(destination_, failure.value());
        }
    }
}

void write_file(const fs::path& destination, std::string_view content) {
    const PendingFile file(destination);
    file.write(content);
    file.commit();
}

}  // namespace conetrack
