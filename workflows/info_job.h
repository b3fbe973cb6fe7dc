#pragma once

#include <string>
#include <utility>
#include <vector>

#include "workflows/job.h"

namespace conetrack {

using Facts = std::vector<std::pair<std::string, std::string>>;

/// Describes a scan, a volume or a geometry file, which `settings.scan` names.
Facts describe_file(const ScanSettings& settings, const JobListener& listener);

}  // namespace conetrack
