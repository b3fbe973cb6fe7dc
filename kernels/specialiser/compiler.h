#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "kernels/specialiser/kernel_spec.h"

namespace conetrack {

struct CompiledKernel {
    std::string image;  ///< A cubin, or PTX for a GPU newer than NVRTC.
    std::string log;    ///< Includes the assembler's count of registers and spills.
};

/// NVRTC, which is loaded by the first compilation and needs no GPU. Safe to call from several threads.
class Compiler {
public:
    Compiler();
    ~Compiler();

    /// `architecture` is 90 for sm_90.
    [[nodiscard]] CompiledKernel compile(const KernelSpec& spec, int architecture) const;

    /// Differs whenever the result of `compile` could. It does not load NVRTC, which takes 25 ms.
    [[nodiscard]] std::string key(const KernelSpec& spec, int architecture) const;

private:
    struct Nvrtc;

    std::string sources_digest_;
    mutable std::mutex loading_;
    mutable std::unique_ptr<Nvrtc> nvrtc_;
};

}  // namespace conetrack
