#pragma once

#include <memory>
#include <optional>

#include "recon/preview.h"
#include "workflows/scan.h"

namespace conetrack {

/// A scan that stays open while its settings change. Each step redoes only what the change touches, and needs the
/// steps above it to have passed for the same settings. It serves one thread at a time.
class PreviewJob {
public:
    const ImageStack& open(const ReconSettings& settings, const JobListener& listener);
    const Scan& place(const ReconSettings& settings, const JobListener& listener);
    Preview& load(const ReconSettings& settings, const JobListener& listener);

    [[nodiscard]] const Device& device() const { return *device_; }

private:
    std::filesystem::path opened_;
    ImageStack stack_;
    ScanSettings placed_for_;
    std::optional<Scan> scan_;
    ComputeSettings device_for_;
    std::unique_ptr<Device> device_;
    PixelSettings calibrated_for_;
    std::unique_ptr<Preview> preview_;
};

}  // namespace conetrack
