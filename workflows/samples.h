#pragma once

#include "workflows/identify.h"

namespace conetrack {

enum class Sample : std::uint8_t { scan, fixed_sequence, rotating_sequence };

/// Simulates it in the cache folder, unless it is there already.
Work sample_work(Sample sample, const JobListener& listener);

}  // namespace conetrack
