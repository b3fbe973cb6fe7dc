#pragma once

#include <cstddef>

#include "core/buffer.h"
#include "kernels/correction/cpu_correction.h"
#include "kernels/line_integrals/line_integrals.h"

namespace conetrack {

/// One thread's way from a source to corrected line integrals. Its arguments must outlive it.
class CpuViewReader {
public:
    /// `overread` floats follow the view.
    CpuViewReader(SimdTarget target, const PixelCalibration& calibration, const CorrectionPlan& correction,
                  const ProjectionSource& source, int overread)
        : target_(target),
          calibration_(&calibration),
          source_(&source),
          raw_(source.shape().view_bytes()),
          line_integrals_(source.shape().panel.pixels() + overread),
          correction_(target, correction) {}

    /// Returns how many pixels were repaired.
    std::size_t read(int view) {
        source_->read_view(view, raw_.span());
        const std::size_t repaired =
            to_line_integrals(target_, *calibration_, source_->shape(), view, raw_.data(), line_integrals_.span());
        source_->check_usable(view, repaired);
        correction_.run(line_integrals_.span());
        return repaired;
    }

    [[nodiscard]] const float* line_integrals() const { return line_integrals_.data(); }

private:
    SimdTarget target_;
    const PixelCalibration* calibration_;
    const ProjectionSource* source_;
    Buffer<std::byte> raw_;
    Buffer<float> line_integrals_;
    CpuCorrection correction_;
};

}  // namespace conetrack
