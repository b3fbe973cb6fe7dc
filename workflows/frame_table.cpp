#include "workflows/frame_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "datasets/number_table.h"

namespace conetrack {

std::map<std::string, std::vector<double>> read_frame_table(const std::filesystem::path& file) {
    auto table = read_number_table(file, {"frame", "target", "time_s", "x_px", "y_px", "si_mm", "si_px", "phase"});
    if (table.contains("target") && std::ranges::count(table.at("target"), 0) != std::ssize(table.at("target"))) {
        throw FileError(file, "has several targets; track the one to use on its own");
    }
    if (!table.contains("frame")) {
        return table;
    }
    const std::vector<double> frames = table.at("frame");
    std::vector<bool> is_listed(frames.size());
    for (std::size_t row = 0; row < frames.size(); ++row) {
        const double frame = frames[row];
        const bool is_index = frame >= 0 && frame < static_cast<double>(frames.size()) && frame == std::floor(frame);
        if (!is_index || is_listed[static_cast<std::size_t>(frame)]) {
            throw FileError(file, fmt::format("must list the frames 0 to {} once each, but row {} has {}",
                                              frames.size() - 1, row + 1, frame));
        }
        is_listed[static_cast<std::size_t>(frame)] = true;
    }
    for (auto& [name, column] : table) {
        const std::vector<double> listed = column;
        for (std::size_t row = 0; row < frames.size(); ++row) {
            column[static_cast<std::size_t>(frames[row])] = listed[row];
        }
    }
    return table;
}

void check_frame_count(const std::filesystem::path& file, std::size_t frames, int views) {
    if (std::cmp_not_equal(frames, views)) {
        throw FileError(file, fmt::format("has {} frames, but the scan has {} views", frames, views));
    }
}

std::string time_written(const std::filesystem::path& file) {
    std::error_code reported_by_the_read;
    return std::to_string(std::filesystem::last_write_time(file, reported_by_the_read).time_since_epoch().count());
}

}  // namespace conetrack
