#pragma once

#include <vector>

#include "kernels/workspace/workspace.h"

namespace conetrack {

inline Field field_of(Workspace& space, const FieldSize& size, const std::vector<float>& values) {
    Field field = space.allocate(size);
    space.upload(values, field);
    return field;
}

inline std::vector<float> values_of(Workspace& space, const Field& field) {
    Volume volume({.size = field.size()});
    space.download(field, volume);
    return {volume.values().begin(), volume.values().end()};
}

inline std::vector<float> noise_for(const FieldSize& size, unsigned seed) {
    return noise(Field(size, nullptr).count(), seed);
}

}  // namespace conetrack
