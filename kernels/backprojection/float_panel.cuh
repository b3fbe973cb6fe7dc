#pragma once

#include "kernels/backprojection/backprojection_math.h"

namespace conetrack {

/// One column of voxels' way through a float32 panel in global memory.
class PanelLine {
public:
    PanelLine(const float* __restrict__ panels, const BackprojectionShape& shape, int index, const UprightView& view,
              int x, int y, int first_z)
        : panel_(panels + size_t(index) * shape.stored_rows * shape.stored_columns),
          columns_(shape.stored_columns),
          rows_(shape.stored_rows) {
        const float relative_depth = view.depth(x, y);
        shadow_ = view.shadow(x, y, first_z, 1 / relative_depth);
        seen_ = relative_depth > min_relative_depth && shadow_.column > -1 && shadow_.column < columns_;
        left_ = __float2int_rd(shadow_.column);
    }

    bool is_seen() const { return seen_; }

    /// What the voxel `step` slices on receives.
    float at(int step) const {
        const float row = clamped<float>(shadow_.first_row + 1 + step * shadow_.row_step, 0, rows_);
        const int lower = __float2int_rd(row);
        return shadow_.weight * (across(lower) + (row - lower) * (across(lower + 1) - across(lower)));
    }

private:
    float pixel(int column, int row) const {
        return within(column, columns_) && within(row, rows_) ? __ldg(panel_ + row * columns_ + column) : 0;
    }
    float across(int row) const {
        const float part = shadow_.column - left_;
        return (1 - part) * pixel(left_, row) + part * pixel(left_ + 1, row);
    }

    const float* panel_;
    int columns_;
    int rows_;
    ColumnShadow shadow_;
    bool seen_;
    int left_;
};

}  // namespace conetrack
