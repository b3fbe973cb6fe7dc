#pragma once

#include "workflows/job.h"

namespace conetrack {

/// Describes a scan, a volume or a geometry file, which `settings.scan` names.
Facts describe_file(const ScanSettings& settings, const JobListener& listener);

}  // namespace conetrack
