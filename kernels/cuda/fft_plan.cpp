#include "kernels/cuda/fft_plan.h"

#include <cufft.h>
#include <fmt/format.h>

#include <bit>

#include "core/error.h"

namespace conetrack {
namespace {

void check(cufftResult result) {
    if (result == CUFFT_ALLOC_FAILED) {
        throw DeviceError("the GPU has no memory left for cuFFT");
    }
    if (result != CUFFT_SUCCESS) {
        throw DeviceError(fmt::format("cuFFT failed with code {}", static_cast<int>(result)));
    }
}

}  // namespace

struct FftPlan::Cufft {
    SharedLibrary library{fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR)};
    CONETRACK_SYMBOL(cufftPlan1d);
    CONETRACK_SYMBOL(cufftDestroy);
    CONETRACK_SYMBOL(cufftSetStream);
    CONETRACK_SYMBOL(cufftExecC2C);
};

FftPlan::FftPlan(int length, int count) : cufft_(std::make_unique<Cufft>()), length_(length), count_(count) {
    check(cufft_->cufftPlan1d(&plan_, length, CUFFT_C2C, count));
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
