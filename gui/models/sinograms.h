#pragma once

#include <vector>

#include "core/image.h"
#include "core/progress.h"

namespace conetrack {

/// For some evenly spaced lines across the rotation axis, that line of every view. Long scans and wide panels are
/// sampled.
struct Sinograms {
    bool of_columns = false;
    std::vector<int> lines;     ///< Rows of the panel, or its columns.
    std::vector<Image> images;  ///< A row for each view.

    static Sinograms read(const ProjectionSource& views, bool of_columns, const Progress& progress);
};

}  // namespace conetrack
