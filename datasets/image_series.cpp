#include "datasets/image_series.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>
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
        const std::string stem = lower_case(file.stem());
        NumberedFile numbered{.numbers = {}, .path = file};
        for (std::sregex_iterator match(stem.begin(), stem.end(), number), end; match != end; ++match) {
            const char* digits = stem.data() + match->position();
            std::from_chars(digits, digits + match->length(), numbered.numbers.emplace_back());
        }
        groups[std::regex_replace(stem, number, "#") + lower_case(file.extension()).substr(0, 4)].push_back(
            std::move(numbered));
    }
    return groups;
}

std::optional<std::size_t> changing_field(const Series& series) {
    const auto& first = series.front().numbers;
    const auto place = std::ranges::mismatch(first, series.back().numbers).in1;
    const bool is_in_all =
        std::ranges::all_of(series, [&](const auto& file) { return file.numbers.size() == first.size(); });
    return place == first.end() || !is_in_all ? std::nullopt : std::optional<std::size_t>(place - first.begin());
}

/// If the number mostly rises by one step, any other step is a lost or doubled file.
std::string find_irregularity(const Series& series, std::size_t field) {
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

std::vector<fs::path> list_entries(const fs::path& folder, bool folders) {
    std::error_code failure;
    std::vector<fs::path> paths;
    for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, failure)) {
        if (std::error_code broken_link;
            !entry.path().filename().string().starts_with('.') && entry.is_directory(broken_link) == folders) {
            paths.push_back(folder / entry.path().filename());
        }
    }
    if (failure) {
        throw FileError(folder, failure.message());
    }
    std::ranges::sort(paths);
    return paths;
}

bool is_prefix_and_number(const fs::path& file, const std::string& prefix) {
    const std::string stem = lower_case(file.stem());
    return !prefix.empty() && stem.size() > prefix.size() && stem.starts_with(lower_case(prefix)) &&
           stem.find_first_not_of("0123456789", prefix.size()) == std::string::npos;
}

}  // namespace

std::vector<fs::path> list_files(const fs::path& folder) {
    return list_entries(folder, false);
}

std::vector<fs::path> list_files(const fs::path& folder, std::initializer_list<std::string_view> endings) {
    std::vector<fs::path> files = list_files(folder);
    std::erase_if(files, [&](const fs::path& file) { return !has_ending(file, endings); });
    return files;
}

std::vector<fs::path> list_images(const fs::path& folder) {
    return list_files(folder, {".png", ".tif", ".tiff", ".xim", ".hnd", ".his"});
}

std::vector<fs::path> list_stacks(const fs::path& folder) {
    return list_files(folder, {".mha", ".mhd", ".nrrd", ".nhdr", ".nii", ".nii.gz"});
}

std::vector<fs::path> list_folders(const fs::path& folder) {
    return list_entries(folder, true);
}

fs::path find_file(const fs::path& folder, std::string_view name) {
    for (const fs::path& file : list_files(folder)) {
        if (lower_case(file.filename()) == name) {
            return file;
        }
    }
    return {};
}

fs::path folder_of(const fs::path& path) {
    std::error_code absent;
    return fs::is_directory(path, absent) ? path : path.parent_path();
}

bool is_named_like_calibration(const fs::path& file) {
    static const std::regex words(
        "(^|[^a-z])(flat|dark|white|blank|gain|air|filter|di|io|ff|df)(s|field|bowtie)?([^a-z]|$)");
    return std::regex_search(lower_case(file.stem()), words);
}

ImageSeries find_image_series(const fs::path& folder, const std::string& prefix) {
    auto groups = group_by_pattern(list_images(folder));
    if (groups.empty()) {
        return {};
    }
    // Sets of different standing do not compete, however large they are.
    const auto standing = [&](const Series& group) {
        constexpr std::size_t most_calibration_images = 128;
        const fs::path& file = group.front().path;
        if (is_prefix_and_number(file, prefix)) {
            return 2;
        }
        return group.size() > (is_named_like_calibration(file) ? most_calibration_images : 15) ? 1 : 0;
    };
    auto& [pattern, largest] = *std::ranges::max_element(
        groups, {}, [&](const auto& group) { return std::pair(standing(group.second), group.second.size()); });
    std::ranges::sort(largest);
    ImageSeries series;
    for (const auto& [other_pattern, group] : groups) {
        if (other_pattern != pattern && standing(group) == standing(largest) && group.size() > 1 &&
            2 * group.size() > largest.size()) {
            throw FileError(
                folder,
                fmt::format("holds two series of images, {} named {} and {} named {}; keep each in a folder of its own",
                            largest.size(), pattern, group.size(), other_pattern));
        }
        for (const NumberedFile& file : group) {
            (other_pattern == pattern ? series.files : series.left_out).push_back(file.path);
        }
    }
    if (const auto field = changing_field(largest)) {
        series.irregularity = find_irregularity(largest, *field);
        for (const NumberedFile& file : largest) {
            series.numbers.push_back(static_cast<double>(file.numbers[*field]));
        }
    }
    return series;
}

}  // namespace conetrack
