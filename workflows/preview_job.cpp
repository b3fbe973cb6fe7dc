#include "workflows/preview_job.h"

namespace conetrack {

Preview& PreviewJob::load(const PreparedScan& prepared, const JobListener& listener) {
    const ComputeSettings& compute = prepared.settings.compute;
    if (!preview_ || !device_.suits(compute) || calibration_ != prepared.calibration) {
        preview_.reset();
        preview_ = std::make_unique<Preview>(device_.open(compute, listener), *preparation_.stack().source,
                                             prepared.calibration->pixels);
        calibration_ = prepared.calibration;
    }
    return *preview_;
}

}  // namespace conetrack
