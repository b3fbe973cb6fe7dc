#pragma once

// Two half-precision numbers in one register. Inline PTX, so that kernels compile with no CUDA headers at hand.
struct HalfPair {
    unsigned bits;

    static HalfPair of(float low, float high) {
        HalfPair pair;
#if __CUDA_ARCH__ >= 800
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair.bits) : "f"(high), "f"(low));
#else
        asm("{.reg .f16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h};}"
            : "=r"(pair.bits)
            : "f"(low), "f"(high));
#endif
        return pair;
    }

    /// Both halves set to one of them. The assembler folds this into the instruction that uses it.
    HalfPair spread(bool high) const {
        HalfPair pair;
        if (high) {
            asm("{.reg .f16 l, h; mov.b32 {l, h}, %1; mov.b32 %0, {h, h};}" : "=r"(pair.bits) : "r"(bits));
        } else {
            asm("{.reg .f16 l, h; mov.b32 {l, h}, %1; mov.b32 %0, {l, l};}" : "=r"(pair.bits) : "r"(bits));
        }
        return pair;
    }

    float2 widened() const {
        float2 value;
        asm("{.reg .f16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h;}"
            : "=f"(value.x), "=f"(value.y)
            : "r"(bits));
        return value;
    }
};

inline HalfPair operator*(HalfPair a, HalfPair b) {
    asm("mul.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
    return a;
}

inline HalfPair multiply_add(HalfPair a, HalfPair b, HalfPair c) {
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(a.bits) : "r"(b.bits), "r"(c.bits));
    return a;
}
