#pragma once

#include <span>

namespace conetrack {

struct SourceFile {
    const char* name;  ///< As #include spells it.
    const char* text;
};

/// Every CUDA source and shared header. The build generates the definition.
std::span<const SourceFile> embedded_sources();

}  // namespace conetrack
