#include "kernels/specialiser/kernel_cache.h"

#include <algorithm>
#include <fstream>
#include <functional>
#include <sstream>
#include <tuple>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/pending_file.h"
#include "kernels/specialiser/digest.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view extension = ".kernel";

/// The checksum covers the key too, so an entry under the wrong name is a miss.
std::string header(const std::string& key, std::string_view image) {
    return "conetrack kernel 1 " + digest(key + digest(image));
}

}  // namespace

KernelCache::KernelCache(fs::path folder, std::uintmax_t limit_bytes)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

fs::path KernelCache::file_of(const std::string& key) const {
    return (folder_ / key).concat(extension);
}

std::optional<std::string> KernelCache::find(const std::string& key) const {
    if (folder_.empty()) {
        return std::nullopt;
    }
    std::ifstream file(file_of(key), std::ios::binary);
    std::string first_line;
    std::ostringstream image;
    if (!std::getline(file, first_line) || !(image << file.rdbuf()) || first_line != header(key, image.view())) {
        return std::nullopt;
    }
    std::error_code read_only;
    fs::last_write_time(file_of(key), fs::file_time_type::clock::now(), read_only);
    return std::move(image).str();
}

void KernelCache::store(const std::string& key, std::string_view image) const {
    if (folder_.empty()) {
        return;
    }
    try {
        fs::create_directories(folder_);
        write_file(file_of(key), header(key, image).append("\n").append(image));
        trim();
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the kernel is just compiled again next time.
    }
}

void KernelCache::trim() const {
    std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
    for (const auto& entry : fs::directory_iterator(folder_)) {
        if (entry.path().extension() == extension) {
            entries.emplace_back(entry.last_write_time(), entry.file_size(), entry.path());
        }
    }
    std::ranges::sort(entries, std::greater());
    std::uintmax_t total = 0;
    for (const auto& [time, bytes, file] : entries) {
        total += bytes;
        if (total > limit_bytes_) {
            fs::remove(file);
        }
    }
}

}  // namespace conetrack
