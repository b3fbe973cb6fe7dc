#include "datasets/frames/frame.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/limits.h"

namespace conetrack {

PanelSize frame_size(const BinaryFile& file, std::int64_t columns, std::int64_t rows) {
    if (columns == 0 || rows == 0) {
        return {};
    }
    try {
        check_scan_size(columns, rows, 1);
    } catch (const LimitError& error) {
        throw FileError(file.path(), error.what());
    }
    return {.columns = static_cast<int>(columns), .rows = static_cast<int>(rows)};
}

void check_same_size(const std::filesystem::path& file, PanelSize found, PanelSize expected) {
    if (found != expected) {
        throw FileError(file, fmt::format("is {} x {} pixels, but the projections are {} x {}", found.columns,
                                          found.rows, expected.columns, expected.rows));
    }
}

}  // namespace conetrack
