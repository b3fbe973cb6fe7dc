#pragma once

#include <memory>
#include <vector>

#include "kernels/cuda/stream.h"

namespace conetrack {

struct FftShape {
    std::vector<int> lengths;  ///< Slowest first.
    int step = 1;
    int distance = 0;  ///< Between transforms.
    int count = 0;

    static FftShape of_rows(int columns, int rows) { return {{columns}, 1, columns, rows}; }
    static FftShape of_columns(int rows, int columns) { return {{rows}, columns, 1, columns}; }
    static FftShape of_images(int columns, int rows, int count) { return {{rows, columns}, 1, columns * rows, count}; }

    bool operator==(const FftShape&) const = default;
};

/// A batch of unnormalised complex transforms in place, by cuFFT.
class FftPlan {
public:
    explicit FftPlan(FftShape shape);
    FftPlan(const FftPlan&) = delete;
    FftPlan& operator=(const FftPlan&) = delete;
    ~FftPlan();

    [[nodiscard]] const FftShape& shape() const { return shape_; }
    void forward(const Stream& stream, CUdeviceptr data) const;
    void inverse(const Stream& stream, CUdeviceptr data) const;

private:
    struct Cufft;

    void transform(const Stream& stream, CUdeviceptr data, int direction) const;

    std::unique_ptr<Cufft> cufft_;
    FftShape shape_;
    int plan_ = 0;
};

}  // namespace conetrack
