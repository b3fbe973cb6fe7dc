#pragma once

#include <nanobind/ndarray.h>

#include <memory>
#include <utility>

#include "core/image.h"
#include "core/volume.h"

// Between Python's arrays, Geometry and Grid, and the library's own values.

namespace conetrack {

namespace nb = nanobind;

/// On the host or on a GPU, in float32 or uint16.
using Stack = nb::ndarray<nb::ro, nb::ndim<3>, nb::c_contig>;
using Voxels = nb::ndarray<const float, nb::ndim<3>, nb::c_contig>;
using Result = nb::ndarray<float, nb::ndim<3>, nb::c_contig>;
using Picture = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

// These copy nothing, so the array must outlive the result. They need no GIL.

std::unique_ptr<ProjectionSource> source_of(const Stack& stack);

/// Throws SettingError unless the array has the grid's shape.
std::unique_ptr<VolumeStore> store_of(const Result& array, const Grid& grid);
std::unique_ptr<const VolumeSource> source_of(const Voxels& array, const Grid& grid);

Image image_of(const Picture& picture);

ScanGeometry geometry_of(nb::handle geometry);
Grid grid_of(nb::handle grid);

// The arguments of the Python classes.
nb::tuple fields_of(const ScanGeometry& geometry);
nb::tuple fields_of(const Grid& grid);

/// A NumPy array that takes over `owner`, whose memory `values` are in.
template <class Value, class Owner>
nb::object array_owning(Owner owner, Value* values, std::initializer_list<std::size_t> shape) {
    const nb::capsule keeper(new Owner(std::move(owner)),
                             [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
    return nb::ndarray<nb::numpy, Value>(values, shape, keeper).cast();
}

/// The arguments of Python's Volume. It moves the values.
nb::tuple fields_of(Volume volume);

}  // namespace conetrack
