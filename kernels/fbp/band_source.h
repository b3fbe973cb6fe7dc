#pragma once

#include <vector>

#include "kernels/fbp/fbp_plan.h"

namespace conetrack {

/// Some rows of every view, with their calibration. They count as in RowFilterPlan, but stay as they are stored.
/// The plan and the source must outlive it.
class BandSource final : public ProjectionSource {
public:
    BandSource(const FbpPlan& plan, const ProjectionSource& whole, Bands rows);

    /// Of the calibration and the rings that go with this many pixels of a view.
    static std::size_t calibration_bytes(const FbpPlan& plan, std::size_t pixels);

    [[nodiscard]] StackShape shape() const override { return shape_; }
    void read_view(int view, std::span<std::byte> pixels) const override;

    /// Rows behind a collimator may all be unusable, so the whole view decides.
    void check_usable(int view, std::size_t unusable_pixels) const override;

    [[nodiscard]] const PixelCalibration& calibration() const { return calibration_; }
    [[nodiscard]] const CorrectionPlan& correction() const { return correction_; }

private:
    void copy_columns(std::span<const std::byte> images, std::size_t pixel_bytes, std::span<std::byte> cut) const;
    [[nodiscard]] std::vector<float> cut(const std::vector<float>& images) const;

    const FbpPlan* plan_;
    const ProjectionSource* whole_;
    std::vector<RowRange> ranges_;  ///< Of stored rows, or of columns if the plan transposes.
    StackShape shape_;
    PixelCalibration calibration_;
    CorrectionPlan correction_;
};

}  // namespace conetrack
