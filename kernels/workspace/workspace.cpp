#include "kernels/workspace/workspace.h"

#include <algorithm>
#include <stdexcept>

namespace conetrack {

StencilCall Workspace::checked_call(const AnyStencil& stencil, std::span<const Field> fields) {
    const FieldSize& size = fields.front().size();
    if (!std::ranges::all_of(fields, [&](const Field& field) { return field.size() == size; })) {
        throw std::invalid_argument("a stencil's fields must have one size");
    }
    StencilCall call{.stencil = stencil,
                     .shape = {.size_x = size[0], .size_y = size[1], .size_z = size[2]},
                     .fields = {.result = stencil.writes ? fields.front().data() : nullptr, .arguments = {}}};
    const std::span arguments(call.fields.arguments);
    std::ranges::transform(fields.last(stencil.arguments), arguments.begin(), &Field::data);
    for (int read = 0; read < stencil.arguments; ++read) {
        bool is_written = arguments[read] == call.fields.result;
        for (int other = 0; other < stencil.arguments; ++other) {
            is_written = is_written || (stencil.updates.at(other) && arguments[other] == arguments[read]);
        }
        if (is_written && stencil.radii.at(read) > 0) {
            throw std::invalid_argument("a stencil cannot write a field whose neighbours it reads");
        }
    }
    return call;
}

}  // namespace conetrack
