#pragma once

#include <functional>

#include "kernels/cuda/gpu.h"
#include "kernels/specialiser/tuner.h"

namespace conetrack {

/// With `noise`, which repeats at a length that no tile or row divides.
void fill_with_noise(const Stream& stream, const DeviceBuffer& buffer, std::size_t bytes, unsigned seed);

/// Clears `output`, samples what one call of `launch` leaves in it, and takes the best time of three more.
Trial time_kernels(const Gpu& gpu, const Stream& stream, const DeviceBuffer& output, std::size_t bytes,
                   const std::function<void()>& launch);

}  // namespace conetrack
