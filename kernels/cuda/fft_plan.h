#pragma once

#include <memory>

#include "kernels/cuda/stream.h"

namespace conetrack {

/// A batch of unnormalised complex transforms in place, by cuFFT.
class FftPlan {
public:
    FftPlan(int length, int count);
    FftPlan(const FftPlan&) = delete;
    FftPlan& operator=(const FftPlan&) = delete;
    ~FftPlan();

    [[nodiscard]] bool is_for(int length, int count) const { return length == length_ && count == count_; }
    void forward(const Stream& stream, CUdeviceptr data) const;
    void inverse(const Stream& stream, CUdeviceptr data) const;

private:
    struct Cufft;

    void transform(const Stream& stream, CUdeviceptr data, int direction) const;

    std::unique_ptr<Cufft> cufft_;
    int length_;
    int count_;
    int plan_ = 0;
};

}  // namespace conetrack
