#include "kernels/cuda/fft_plan.h"

#include <cufft.h>
#include <fmt/format.h>

#include <bit>
#include <utility>

#include "core/error.h"

namespace conetrack {
namespace {

void check(cufftResult result) {
    if (result == CUFFT_ALLOC_FAILED) {
        throw OutOfMemory("the GPU has no memory left for cuFFT");
    }
    if (result != CUFFT_SUCCESS) {
        throw DeviceError(fmt::format("cuFFT failed with code {}", static_cast<int>(result)));
    }
}

}  // namespace

struct FftPlan::Cufft {
    SharedLibrary library{fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR)};
    CONETRACK_SYMBOL(cufftPlanMany);
    CONETRACK_SYMBOL(cufftDestroy);
    CONETRACK_SYMBOL(cufftSetStream);
    CONETRACK_SYMBOL(cufftExecC2C);
};

FftPlan::FftPlan(FftShape shape) : cufft_(std::make_unique<Cufft>()), shape_(std::move(shape)) {
    int* const lengths = shape_.lengths.data();
    int* const layout = shape_.step == 1 ? nullptr : lengths;  // Null is cuFFT's plain layout.
    const std::scoped_lock lock(code_loading());
    check(cufft_->cufftPlanMany(&plan_, static_cast<int>(shape_.lengths.size()), lengths, layout, shape_.step,
                                shape_.distance, layout, shape_.step, shape_.distance, CUFFT_C2C, shape_.count));
}

FftPlan::~FftPlan() {
    cufft_->cufftDestroy(plan_);
}

void FftPlan::forward(const Stream& stream, CUdeviceptr data) const {
    transform(stream, data, CUFFT_FORWARD);
}

void FftPlan::inverse(const Stream& stream, CUdeviceptr data) const {
    transform(stream, data, CUFFT_INVERSE);
}

void FftPlan::transform(const Stream& stream, CUdeviceptr data, int direction) const {
    auto* values = std::bit_cast<cufftComplex*>(data);
    check(cufft_->cufftSetStream(plan_, stream.handle()));
    check(cufft_->cufftExecC2C(plan_, values, values, direction));
}

}  // namespace conetrack
