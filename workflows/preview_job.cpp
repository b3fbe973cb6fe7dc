#include "workflows/preview_job.h"

#include "workflows/recon_job.h"
#include "workflows/settings_list.h"

namespace conetrack {

const ImageStack& PreviewJob::open(const ReconSettings& settings, const JobListener& listener) {
    if (!stack_.source || opened_ != settings.input.scan) {
        preview_.reset();
        scan_.reset();
        stack_ = open_projections(settings.input, listener);
        opened_ = settings.input.scan;
    }
    return stack_;
}

const Scan& PreviewJob::place(const ReconSettings& settings, const JobListener& listener) {
    check_settings(settings);
    placed_for_.axis_offset = settings.input.axis_offset;
    placed_for_.axis_tilt = settings.input.axis_tilt;
    scan_ = scan_ && same_settings(placed_for_, settings.input) ? realigned(*scan_, settings.input, listener)
                                                                : with_geometry(stack_, settings.input, listener);
    placed_for_ = settings.input;
    return *scan_;
}

Preview& PreviewJob::load(const ReconSettings& settings, const JobListener& listener) {
    if (!device_ || !same_settings(device_for_, settings.compute)) {
        preview_.reset();
        device_ = announce(open_device(device_options(settings.compute)), listener);
        device_for_ = settings.compute;
    }
    if (scan_ && (!preview_ || !same_settings(calibrated_for_, settings.pixels))) {
        preview_.reset();
        const Calibration calibration = device_->with_threads([&] { return calibrate(settings, *scan_, listener); });
        preview_ = std::make_unique<Preview>(*device_, *stack_.source, calibration.pixels);
        calibrated_for_ = settings.pixels;
    }
    return *preview_;
}

}  // namespace conetrack
