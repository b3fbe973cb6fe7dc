#include "python/values.h"

#include <fmt/ranges.h>
#include <nanobind/stl/array.h>

#include <algorithm>
#include <vector>

#include "core/error.h"
#include "core/limits.h"
#include "kernels/cuda/gpu_arrays.h"

namespace conetrack {
namespace {

template <class Array>
bool is_on_gpu(const Array& array) {
    const int kind = array.device_type();
    if (kind != nb::device::cuda::value && kind != nb::device::cuda_managed::value && kind != nb::device::cpu::value &&
        kind != nb::device::cuda_host::value) {
        throw SettingError("arrays must be on the host or on an NVIDIA GPU");
    }
    return kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value;
}

template <class Array>
std::unique_ptr<VolumeStore> store_on(const Array& array, std::span<float> values, const Grid& grid) {
    const std::array shape{array.shape(0), array.shape(1), array.shape(2)};
    const std::array wanted{grid.size[2], grid.size[1], grid.size[0]};
    if (!std::ranges::equal(shape, wanted, [](std::size_t a, int b) { return std::cmp_equal(a, b); })) {
        throw SettingError(fmt::format("an array has the shape ({}), where ({}) is needed", fmt::join(shape, ", "),
                                       fmt::join(wanted, ", ")));
    }
    if (is_on_gpu(array)) {
        return std::make_unique<GpuVolume>(grid, GpuArray(array.device_id(), values.data()));
    }
    return std::make_unique<VolumeView>(grid, values);
}

using Triplet = std::array<double, 3>;

}  // namespace

std::unique_ptr<ProjectionSource> source_of(const Stack& stack) {
    const auto side = [&](int axis) { return static_cast<std::int64_t>(stack.shape(axis)); };
    check_scan_size(side(2), side(1), side(0));
    const bool has_counts = stack.dtype() == nb::dtype<std::uint16_t>();
    if (!has_counts && stack.dtype() != nb::dtype<float>()) {
        throw SettingError("images must be float32 or uint16");
    }
    const StackShape shape{.panel = {.columns = static_cast<int>(side(2)), .rows = static_cast<int>(side(1))},
                           .views = static_cast<int>(side(0)),
                           .pixel_type = has_counts ? PixelType::uint16 : PixelType::float32};
    if (is_on_gpu(stack)) {
        return std::make_unique<GpuArraySource>(shape, GpuArray(stack.device_id(), stack.data()));
    }
    return std::make_unique<ArraySource>(shape.panel, shape.pixel_type,
                                         std::span(static_cast<const std::byte*>(stack.data()), stack.nbytes()));
}

std::unique_ptr<VolumeStore> store_of(const Result& array, const Grid& grid) {
    return store_on(array, {array.data(), array.size()}, grid);
}

std::unique_ptr<const VolumeSource> source_of(const Voxels& array, const Grid& grid) {
    // NOLINTNEXTLINE(*-const-cast): the result only reads.
    return store_on(array, {const_cast<float*>(array.data()), array.size()}, grid);
}

Image image_of(const Picture& picture) {
    return Eigen::Map<const Image>(picture.data(), static_cast<Eigen::Index>(picture.shape(0)),
                                   static_cast<Eigen::Index>(picture.shape(1)));
}

ScanGeometry geometry_of(nb::handle geometry) {
    const auto [columns, rows] = nb::cast<std::array<int, 2>>(geometry.attr("panel"));
    const auto vectors =
        nb::cast<nb::ndarray<const double, nb::shape<-1, 12>, nb::c_contig, nb::device::cpu>>(geometry.attr("vectors"));
    ScanGeometry result{.panel = {.columns = columns, .rows = rows}, .views = {}};
    result.views.reserve(vectors.shape(0));
    for (std::size_t view = 0; view < vectors.shape(0); ++view) {
        result.views.push_back(view_of(ConeVector(&vectors(view, 0)), result.panel));
    }
    result.validate();
    return result;
}

Grid grid_of(nb::handle grid) {
    const auto axes = nb::cast<std::array<Triplet, 3>>(grid.attr("axes"));
    Grid result{.size = nb::cast<std::array<int, 3>>(grid.attr("size")),
                .spacing_mm = Vector3(nb::cast<Triplet>(grid.attr("spacing")).data()),
                .origin_mm = Vector3(nb::cast<Triplet>(grid.attr("origin")).data())};
    result.direction << Vector3(axes[0].data()), Vector3(axes[1].data()), Vector3(axes[2].data());
    result.validate();
    return result;
}

nb::tuple fields_of(const ScanGeometry& geometry) {
    std::vector<double> numbers;
    for (const ViewGeometry& view : geometry.views) {
        std::ranges::copy(cone_vector_of(view, geometry.panel), std::back_inserter(numbers));
    }
    double* const first = numbers.data();
    return nb::make_tuple(array_owning(std::move(numbers), first, {geometry.views.size(), 12}),
                          nb::make_tuple(geometry.panel.columns, geometry.panel.rows));
}

nb::tuple fields_of(const Grid& grid) {
    const auto tuple_of = [](const auto& three) { return nb::make_tuple(three[0], three[1], three[2]); };
    const auto axis = [&](int index) { return tuple_of(grid.direction.col(index)); };
    return nb::make_tuple(tuple_of(grid.size), tuple_of(grid.spacing_mm), tuple_of(grid.origin_mm),
                          nb::make_tuple(axis(0), axis(1), axis(2)));
}

nb::tuple fields_of(Volume volume) {
    const Grid grid = volume.grid();
    const auto side = [&](int axis) { return static_cast<std::size_t>(grid.size.at(axis)); };
    float* const first = volume.values().data();
    return nb::make_tuple(array_owning(std::move(volume), first, {side(2), side(1), side(0)}), fields_of(grid));
}

}  // namespace conetrack
