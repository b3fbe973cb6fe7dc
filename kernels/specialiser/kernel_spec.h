#pragma once

#include <array>
#include <bit>
#include <map>
#include <string>
#include <vector>

namespace conetrack {

using Parameters = std::map<std::string, int>;

/// One variant of a CUDA source. The source sees it as the header "specialisation.h".
struct KernelSpec {
    std::string source;

    /// Each becomes a `constexpr int`: tile shapes and the like, which size arrays of registers.
    Parameters constants{};

    /// The fields of the kernel's shape argument. `known(argument)` returns them as constants; with none here it
    /// returns the argument, which gives the generic form.
    std::vector<int> shape{};

    [[nodiscard]] KernelSpec generic() const { return {.source = source, .constants = constants, .shape = {}}; }
};

/// `Shape` is a struct of ints.
template <class Shape>
std::vector<int> shape_fields(const Shape& shape) {
    const auto fields = std::bit_cast<std::array<int, sizeof(Shape) / sizeof(int)>>(shape);
    return {fields.begin(), fields.end()};
}

}  // namespace conetrack
