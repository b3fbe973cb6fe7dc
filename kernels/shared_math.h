#pragma once

// Headers named *_math.h are compiled by the host compiler and by NVRTC, which has these C functions built in and
// no standard library.
#ifndef __CUDACC_RTC__
#include <cmath>
#endif

namespace conetrack {

template <class T>
constexpr T lesser(T a, T b) {
    return a < b ? a : b;
}

template <class T>
constexpr T greater(T a, T b) {
    return a < b ? b : a;
}

template <class T>
constexpr T clamped(T value, T low, T high) {
    return lesser(greater(value, low), high);
}

/// Clamped to [0, 1].
inline float saturated(float value) {
#ifdef __CUDACC_RTC__
    return __saturatef(value);
#else
    return clamped(value, 0.0F, 1.0F);
#endif
}

inline float inverse_root(float value) {
#ifdef __CUDACC_RTC__
    return rsqrtf(value);
#else
    return 1 / sqrtf(value);
#endif
}

/// Whether 0 <= index < count.
constexpr bool within(int index, int count) {
    return static_cast<unsigned>(index) < static_cast<unsigned>(count);
}

/// The indices from `first` to before `end`.
struct IndexSpan {
    int first;
    int end;

    [[nodiscard]] bool contains(int index) const { return index >= first && index < end; }
};

}  // namespace conetrack
