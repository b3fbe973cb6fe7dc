#pragma once

#include "gui/widgets/page.h"

namespace conetrack {

Page* start_page(Session& session);

}  // namespace conetrack
