#pragma once

#include "kernels/shared_math.h"

// A stencil is a struct of settings with a const call operator, which sees one voxel. Each argument is a field:
//     Neighbours<r>   read, with all within r voxels; past the field's faces the outermost voxels repeat
//     float           read
//     float&          updated in place
// A float result goes to one more field, and a Sum is added up over all voxels.

// NOLINTBEGIN(*-avoid-c-arrays): NVRTC has no std::array.
namespace conetrack {

struct Sum {
    float term;
};

/// x is the index that runs fastest in memory.
template <int radius>
struct Neighbours {
    static constexpr int side = 2 * radius + 1;

#ifdef __CUDACC_RTC__
    float values[side][side][side];  // The compiler keeps those that the stencil reads, in registers.

    float operator()(int x, int y, int z) const { return values[z + radius][y + radius][x + radius]; }
#else
    struct Rows {
        const float* starts[side][side];
    };
    Rows rows;
    int index;
    int last;
    bool is_near_end;  // A constant once inlined, so the middle of a row has no tests.

    float operator()(int x, int y, int z) const {
        const float* const row = rows.starts[z + radius][y + radius];
        const float value = row[long{index} + x];
        if (!is_near_end || x == 0) {
            return value;
        }
        // In bits, because the compiler would turn a choice into branches, and then not vectorise.
        const int outside = (x < 0 ? index + x : last - index - x) >> 31;
        const int outermost = __builtin_bit_cast(int, row[x < 0 ? 0 : last]);
        return __builtin_bit_cast(float, (outermost & outside) | (__builtin_bit_cast(int, value) & ~outside));
    }
#endif
};

template <class Argument>
inline constexpr int radius_of = 0;
template <int radius>
inline constexpr int radius_of<Neighbours<radius>> = radius;

template <class A, class B>
inline constexpr bool is_same_type = false;
template <class A>
inline constexpr bool is_same_type<A, A> = true;

template <int... index>
struct Indices {};

template <int count, int... index>
constexpr auto indices_below() {
    if constexpr (count == 0) {
        return Indices<index...>();
    } else {
        return indices_below<count - 1, count - 1, index...>();
    }
}

constexpr int max_stencil_arguments = 7;

/// What the generators read off a stencil's call operator.
template <class Result, class... Arguments>
struct Signature {
    static constexpr bool writes = is_same_type<Result, float>;
    static constexpr bool sums = is_same_type<Result, Sum>;
    static constexpr int arguments = sizeof...(Arguments);
    static constexpr int radii[max_stencil_arguments] = {radius_of<Arguments>...};
    static constexpr bool updates[max_stencil_arguments] = {is_same_type<Arguments, float&>...};
    static constexpr int radius = [] {
        int largest = 0;
        ((largest = greater(largest, radius_of<Arguments>)), ...);
        return largest;
    }();
};

template <class Result, class Stencil, class... Arguments>
Signature<Result, Arguments...> signature_of(Result (Stencil::*)(Arguments...) const);

template <class Stencil>
using SignatureOf = decltype(signature_of(&Stencil::operator()));

struct StencilShape {
    int size_x;
    int size_y;
    int size_z;
};

struct StencilFields {
    float* result;
    float* arguments[max_stencil_arguments];
};

/// How a GPU's thread comes by the voxels round its own.
enum class Halo : unsigned char {
    cached,    ///< It loads them itself, through the first-level cache.
    shuffled,  ///< Along x, it takes them from its neighbours' registers.
    shared,    ///< Its block copies each plane of its tile to shared memory, ahead of use.
};

}  // namespace conetrack
// NOLINTEND(*-avoid-c-arrays)
