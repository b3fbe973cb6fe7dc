#include "datasets/image_series.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <regex>

#include "core/error.h"
#include "datasets/file_names.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

struct NumberedFile {
    std::vector<long double> numbers;  ///< Wide enough for a time stamp in nanoseconds.
    fs::path path;

    auto operator<=>(const NumberedFile&) const = default;
};
using Series = std::vector<NumberedFile>;

std::map<std::string, Series> group_by_pattern(const std::vector<fs::path>& files) {
    const std::regex number(R"(\d+(\.\d+)?)");
    std::map<std::string, Series> groups;
    for (const fs::path& file : files) {
        if (!has_ending(file, {".png", ".tif", ".tiff"})) {
            continue;
        }
        const std::string stem = lower_case(file.stem());
        NumberedFile numbered{.numbers = {}, .path = file};
        for (std::sregex_iterator match(stem.begin(), stem.end(), number), end; match != end; ++match) {
            const char* digits = stem.data() + match->position();
            std::from_chars(digits, digits + match->length(), numbered.numbers.emplace_back());
        }
        groups[std::regex_replace(stem, number, "#") + (has_ending(file, {".png"}) ? ".png" : ".tif")].push_back(
            std::move(numbered));
    }
    return groups;
}

/// Looks at the first number that changes. If it mostly rises by one step, any other step is a lost or doubled file.
std::string find_irregularity(const Series& series) {
    const auto& first = series.front().numbers;
    const auto field =
        static_cast<std::size_t>(std::ranges::mismatch(first, series.back().numbers).in1 - first.begin());
    if (field == first.size()) {
        return {};
    }
    std::vector<long double> steps;
    for (std::size_t k = 1; k < series.size(); ++k) {
        steps.push_back(series[k].numbers[field] - series[k - 1].numbers[field]);
    }
    std::vector<long double> sorted = steps;
    std::ranges::sort(sorted);
    const long double usual = sorted[(sorted.size() - 1) / 2];
    // Angles in names are rounded, so their steps vary a little.
    const auto odd =
        std::ranges::find_if(steps, [usual](long double step) { return std::abs(step - usual) > 0.6 * usual; });
    if (usual == 0 || odd == steps.end()) {
        return {};
    }
    const auto before = series.begin() + (odd - steps.begin());
    return fmt::format(
        fmt::runtime(*odd > usual ? "an image is missing between {} and {}" : "{} and {} have the same number"),
        before[0].path.filename().string(), before[1].path.filename().string());
}

}  // namespace

std::vector<fs::path> list_files(const fs::path& folder) {
    std::error_code failure;
    std::vector<fs::path> files;
    for (const auto& entry : fs::directory_iterator(folder, failure)) {
        if (std::error_code broken_link;
            !entry.path().filename().string().starts_with('.') && !entry.is_directory(broken_link)) {
            files.push_back(entry.path());
        }
    }
    if (failure) {
        throw FileError(folder, failure.message());
    }
    std::ranges::sort(files);
    return files;
}

ImageSeries find_image_series(const fs::path& folder) {
    auto groups = group_by_pattern(list_files(folder));
    if (groups.empty()) {
        return {};
    }
    auto& [pattern, largest] =
        *std::ranges::max_element(groups, {}, [](const auto& group) { return group.second.size(); });
    std::ranges::sort(largest);
    ImageSeries series{.files = {}, .left_out = {}, .irregularity = find_irregularity(largest)};
    for (const auto& [other_pattern, group] : groups) {
        if (other_pattern != pattern && group.size() > 1 && 2 * group.size() > largest.size()) {
            throw FileError(
                folder,
                fmt::format("holds two series of images, {} named {} and {} named {}; keep each in a folder of its own",
                            largest.size(), pattern, group.size(), other_pattern));
        }
        for (const NumberedFile& file : group) {
            (other_pattern == pattern ? series.files : series.left_out).push_back(file.path);
        }
    }
    return series;
}

}  // namespace conetrack
