#pragma once

#include <nanobind/nanobind.h>

#include "workflows/settings_list.h"

// Each adds its functions to conetrack._core, and its lists of settings to `keywords`.

namespace conetrack {

void bind_arrays(nanobind::module_& core, nanobind::dict& keywords);
void bind_files(nanobind::module_& core, nanobind::dict& keywords);
void bind_tracking(nanobind::module_& core, nanobind::dict& keywords);

/// Each one's keyword, type and help.
nanobind::list describe(const std::vector<Setting>& settings);

}  // namespace conetrack
