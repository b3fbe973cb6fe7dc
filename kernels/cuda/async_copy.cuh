#pragma once

// Copies from global to shared memory that run behind the arithmetic. Shared addresses are 32-bit offsets.

inline unsigned shared_address(const void* pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Copies 16 bytes, or writes 16 zeros without reading if `inside` is false. Before sm_80 it is a plain copy.
inline void start_copy(unsigned shared, const void* global, bool inside) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(global), "r"(inside ? 16 : 0));
#else
    *static_cast<uint4*>(__cvta_shared_to_generic(shared)) =
        inside ? __ldg(static_cast<const uint4*>(global)) : uint4{};
#endif
}

inline void close_copy_group() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;");
#endif
}

template <int still_pending>
void wait_for_copy_groups() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(still_pending) : "memory");
#endif
}

// From sm_90 on, one thread can have a box of a tensor copied, with zeros for what lies outside it.

/// The driver's CUtensorMap.
struct alignas(64) TensorMap {
    unsigned long long opaque[16];
};

/// Flips its phase each time the bytes that were announced have arrived.
struct ArrivalBarrier {
    unsigned long long state;

    void initialise() {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(this)));
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }

    void announce(unsigned bytes) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                     : "memory");
    }

    void start_box_copy(unsigned shared, const TensorMap& map, int x, int y, int z) {
        asm volatile(
            "cp.async.bulk.tensor.3d.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];" ::
                "r"(shared),
            "l"(&map), "r"(x), "r"(y), "r"(z), "r"(shared_address(this))
            : "memory");
    }

    void wait(unsigned phase) {
        asm volatile(
            "{.reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again;}" ::
                "r"(shared_address(this)),
            "r"(phase)
            : "memory");
    }
};
