#pragma once

// Copies from global to shared memory that run behind the arithmetic. Before sm_80 they are plain copies.

/// Copies 16 bytes, or writes 16 zeros without reading if `inside` is false.
inline void start_copy(void* shared, const void* global, bool inside) {
#if __CUDA_ARCH__ >= 800
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(global), "r"(inside ? 16 : 0));
#else
    *static_cast<uint4*>(shared) = inside ? __ldg(static_cast<const uint4*>(global)) : uint4{};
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
