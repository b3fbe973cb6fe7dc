#pragma once

#include <filesystem>
#include <string>

namespace conetrack {

/// A library opened at run time, so that the program starts fast and runs where it is missing.
/// It stays loaded: NVIDIA's libraries keep threads and exit handlers.
class SharedLibrary {
public:
    /// Throws DeviceError if it cannot be loaded.
    explicit SharedLibrary(std::string name);

    template <class Function>
    [[nodiscard]] Function symbol(const char* name) const {
        return reinterpret_cast<Function>(address_of(name));
    }

    [[nodiscard]] std::filesystem::path folder() const;

private:
    [[nodiscard]] void* address_of(const char* symbol_name) const;

    std::string name_;
    void* handle_;
};

}  // namespace conetrack

#define CONETRACK_QUOTED(text) #text

/// Declares a member that points to the function of the same name in the member `library`. CUDA's own macros turn
/// the name into its versioned symbol, such as cuMemAlloc_v2, before it is quoted.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CONETRACK_SYMBOL(name) decltype(&::name) name = library.symbol<decltype(&::name)>(CONETRACK_QUOTED(name))
