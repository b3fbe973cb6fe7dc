#pragma once

#include "cli/console.h"

namespace CLI {
class App;
}

namespace conetrack {

/// Each command runs when `app` has parsed its arguments.
void add_commands(CLI::App& app, Console& console);

}  // namespace conetrack
