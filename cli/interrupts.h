#pragma once

#include <stop_token>

namespace conetrack {

/// Turns SIGINT, SIGTERM and SIGHUP into a request to stop, so that a job unwinds and removes its partial files.
/// Call it before any thread starts.
std::stop_token stop_on_interrupt();

}  // namespace conetrack
