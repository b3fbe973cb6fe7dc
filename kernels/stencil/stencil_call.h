#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <string_view>

#include "kernels/stencil/stencil_list_math.h"

namespace conetrack {

/// A stencil with its settings, without its type.
struct AnyStencil {
    int index = 0;  ///< In Stencils.
    std::string_view name;
    int radius = 0;
    int arguments = 0;
    bool writes = false;
    bool sums = false;
    std::array<int, max_stencil_arguments> radii{};
    std::array<bool, max_stencil_arguments> updates{};
    alignas(float) std::array<std::byte, 128> settings{};

    template <class Stencil>
    explicit AnyStencil(const Stencil& stencil)
        : index(index_in<Stencil>(Stencils())),
          radius(SignatureOf<Stencil>::radius),
          arguments(SignatureOf<Stencil>::arguments),
          writes(SignatureOf<Stencil>::writes),
          sums(SignatureOf<Stencil>::sums),
          radii(std::to_array(SignatureOf<Stencil>::radii)),
          updates(std::to_array(SignatureOf<Stencil>::updates)) {
        static_assert(sizeof(stencil) <= sizeof(settings));
        std::memcpy(settings.data(), &stencil, sizeof(stencil));
        if constexpr (SignatureOf<Stencil>::radius > 0) {
            name = Stencil::name;
        }
    }
};

struct StencilCall {
    AnyStencil stencil;
    StencilShape shape;
    StencilFields fields;

    [[nodiscard]] std::size_t voxels() const {
        return static_cast<std::size_t>(shape.size_x) * shape.size_y * shape.size_z;
    }
};

}  // namespace conetrack
