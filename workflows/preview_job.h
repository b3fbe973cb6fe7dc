#pragma once

#include <memory>
#include <utility>

#include "recon/preview.h"
#include "workflows/kept_device.h"
#include "workflows/preparation.h"

namespace conetrack {

/// A scan that stays open, and on its device, while its settings change. It serves one thread at a time.
class PreviewJob {
public:
    explicit PreviewJob(ImageStack stack) : preparation_(std::move(stack)) {}

    [[nodiscard]] Preparation& preparation() { return preparation_; }

    /// Reads the scan again only for another device or calibration.
    Preview& load(const PreparedScan& prepared, const JobListener& listener);

    [[nodiscard]] const Device& device() const { return device_.last(); }

private:
    Preparation preparation_;
    KeptDevice device_;
    std::shared_ptr<const Calibration> calibration_;
    std::unique_ptr<Preview> preview_;
};

}  // namespace conetrack
