#include "kernels/specialiser/compiler.h"

#include <cuda.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"
#include "core/shared_library.h"
#include "kernels/specialiser/digest.h"
#include "kernels/specialiser/embedded_sources.h"

namespace conetrack {
namespace {

constexpr std::array options{"--std=c++20",          "--device-as-default-execution-space",
                             "--generate-line-info", "--prec-div=false",
                             "--prec-sqrt=false",    "--ptxas-options=--verbose"};

std::string specialisation_header(const KernelSpec& spec) {
    std::string text = "#pragma once\n";
    for (const auto& [name, value] : spec.constants) {
        text += fmt::format("[[maybe_unused]] constexpr int {} = {};\n", name, value);
    }
    const std::string shape = spec.shape.empty() ? "argument" : fmt::format("Shape{{{}}}", fmt::join(spec.shape, ", "));
    return text +
           fmt::format("template <class Shape> constexpr Shape known(const Shape& argument) {{ return {}; }}\n", shape);
}

}  // namespace

struct Compiler::Nvrtc {
    SharedLibrary library{fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000)};
    CONETRACK_SYMBOL(nvrtcVersion);
    CONETRACK_SYMBOL(nvrtcGetErrorString);
    CONETRACK_SYMBOL(nvrtcGetNumSupportedArchs);
    CONETRACK_SYMBOL(nvrtcGetSupportedArchs);
    CONETRACK_SYMBOL(nvrtcCreateProgram);
    CONETRACK_SYMBOL(nvrtcDestroyProgram);
    CONETRACK_SYMBOL(nvrtcCompileProgram);
    CONETRACK_SYMBOL(nvrtcGetProgramLogSize);
    CONETRACK_SYMBOL(nvrtcGetProgramLog);
    CONETRACK_SYMBOL(nvrtcGetCUBINSize);
    CONETRACK_SYMBOL(nvrtcGetCUBIN);
    CONETRACK_SYMBOL(nvrtcGetPTXSize);
    CONETRACK_SYMBOL(nvrtcGetPTX);
    std::vector<int> architectures;

    Nvrtc() {
        int major = 0;
        int minor = 0;
        check(nvrtcVersion(&major, &minor));
        // NVRTC opens this by bare name, which fails outside the system's folders unless it is loaded already.
        const SharedLibrary builtins(library.folder() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
        int count = 0;
        check(nvrtcGetNumSupportedArchs(&count));
        architectures.resize(count);
        check(nvrtcGetSupportedArchs(architectures.data()));
    }

    void check(nvrtcResult result) const {
        if (result != NVRTC_SUCCESS) {
            throw DeviceError(fmt::format("NVRTC failed: {}", nvrtcGetErrorString(result)));
        }
    }

    template <class GetSize, class Get>
    std::string fetch(nvrtcProgram program, GetSize get_size, Get get) const {
        std::size_t size = 0;
        check(get_size(program, &size));
        std::string bytes(size, '\0');
        check(get(program, bytes.data()));
        return bytes;
    }
};

Compiler::Compiler() {
    std::string everything;
    for (const SourceFile& file : embedded_sources()) {
        everything.append(file.name).append(file.text);
    }
    sources_digest_ = digest(everything);
}

Compiler::~Compiler() = default;

std::string Compiler::key(const KernelSpec& spec, int architecture) const {
    return digest(fmt::format("{} {} {} sm_{} CUDA {} {}", sources_digest_, spec.source, specialisation_header(spec),
                              architecture, CUDA_VERSION, fmt::join(options, " ")));
}

CompiledKernel Compiler::compile(const KernelSpec& spec, int architecture) const {
    if (const std::scoped_lock lock(loading_); !nvrtc_) {
        nvrtc_ = std::make_unique<Nvrtc>();
    }
    const Nvrtc& nvrtc = *nvrtc_;

    const std::string specialisation = specialisation_header(spec);
    std::vector<const char*> names{"specialisation.h"};
    std::vector<const char*> texts{specialisation.c_str()};
    for (const SourceFile& file : embedded_sources()) {
        names.push_back(file.name);
        texts.push_back(file.text);
    }
    nvrtcProgram program = nullptr;
    nvrtc.check(nvrtc.nvrtcCreateProgram(&program, fmt::format("#include \"{}\"\n", spec.source).c_str(), "kernel.cu",
                                         static_cast<int>(names.size()), texts.data(), names.data()));
    const std::shared_ptr<void> owner(program, [&](void*) { nvrtc.nvrtcDestroyProgram(&program); });

    // NVRTC lists architectures in rising order. For one that it lacks, the driver finishes the nearest older PTX.
    const auto newer = std::ranges::upper_bound(nvrtc.architectures, architecture);
    if (newer == nvrtc.architectures.begin()) {
        throw DeviceError(fmt::format("NVRTC cannot compile for sm_{}", architecture));
    }
    const bool native = *std::prev(newer) == architecture;
    const std::string target = fmt::format("--gpu-architecture={}_{}", native ? "sm" : "compute", *std::prev(newer));
    std::vector<const char*> arguments(options.begin(), options.end());
    arguments.push_back(target.c_str());

    const nvrtcResult result = nvrtc.nvrtcCompileProgram(program, static_cast<int>(arguments.size()), arguments.data());
    std::string log = nvrtc.fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog);
    log.pop_back();  // The terminator.
    if (result != NVRTC_SUCCESS) {
        throw DeviceError(
            fmt::format("{} does not compile: {}\n{}", spec.source, nvrtc.nvrtcGetErrorString(result), log));
    }
    return {.image = native ? nvrtc.fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)
                            : nvrtc.fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX),
            .log = std::move(log)};
}

}  // namespace conetrack
