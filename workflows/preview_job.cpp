#include "workflows/preview_job.h"

namespace conetrack {

Preview& PreviewJob::load(const PreparedScan& prepared, const JobListener& listener) {
    const ComputeSettings& compute = prepared.settings.compute;
    if (!device_ || !same_settings(device_for_, compute)) {
        preview_.reset();
        device_ = announce(open_device(device_options(compute)), listener);
        device_for_ = compute;
    }
    if (!preview_ || calibration_ != prepared.calibration) {
        preview_.reset();
        preview_ = std::make_unique<Preview>(*device_, *preparation_.stack().source, prepared.calibration->pixels);
        calibration_ = prepared.calibration;
    }
    return *preview_;
}

}  // namespace conetrack
