#include "kernels/projection/cuda_projector.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/numbers.h"
#include "kernels/cuda/gpu_arrays.h"
#include "kernels/cuda/staging.h"
#include "kernels/cuda/trial.h"

namespace conetrack {
namespace {

constexpr int slices_at_once = 32;
constexpr std::size_t batch_bytes = 128U << 20U;

class NoiseVolume final : public VolumeSource {
public:
    explicit NoiseVolume(Grid grid) : grid_(std::move(grid)) {}

    [[nodiscard]] const Grid& grid() const override { return grid_; }
    [[nodiscard]] std::span<const float> read(std::size_t first, std::span<float> room) const override {
        std::ranges::copy(noise(room.size(), static_cast<int>(first / grid_.slice_voxels())), room.begin());
        return room;
    }

private:
    Grid grid_;
};

DeviceBuffer upload_volume(Gpu& gpu, const ProjectionPlan& plan, const Kernel& kernel, const VolumeSource& source,
                           const Progress& progress) {
    const ProjectionShape& shape = plan.shape;
    DeviceBuffer volume = gpu.allocate(plan.volume_bytes());
    const DeviceBuffer slices = gpu.allocate(slices_at_once * plan.slice_bytes());
    const Kernel stand_up = kernel.sibling("stand_up");
    Staging staging(gpu, plan.slice_bytes());
    const Stream stream(gpu.driver());
    stream.zero(volume.address(), plan.volume_bytes());
    const auto take = [&](int first, int count) {
        stream.launch(stand_up, {.blocks = {divide_up(shape.size_x, 8), shape.size_y, 1}, .threads = 256}, shape,
                      slices.address(), first, count, volume.address());
    };
    const auto read = [&](int z, std::span<std::byte> bytes) {
        const std::span room(reinterpret_cast<float*>(bytes.data()), bytes.size() / sizeof(float));
        if (const auto values = source.read_slice(z, room); values.data() != room.data()) {
            std::ranges::copy(values, room.begin());
        }
    };
    const auto send = [&](Staging::Piece piece, std::span<const std::byte> bytes) {
        progress.throw_if_cancelled();
        const int place = piece.first % slices_at_once;
        stream.upload(bytes, slices.address() + place * plan.slice_bytes());
        if (place + piece.count == slices_at_once || piece.first + piece.count == shape.size_z) {
            take(piece.first - place, place + piece.count);
        }
    };
    if (const auto* on_gpu = dynamic_cast<const GpuVolume*>(&source)) {
        for (int first = 0; first < shape.size_z; first += slices_at_once) {
            const int count = std::min(slices_at_once, shape.size_z - first);
            stream.copy(on_gpu->array().address() + first * plan.slice_bytes(), slices.address(),
                        count * plan.slice_bytes());
            take(first, count);
        }
    } else {
        staging.upload(stream, shape.size_z, plan.slice_bytes(), slices_at_once, read, send);
    }
    stream.finish();
    return volume;
}

}  // namespace

ProjectionPlan::ProjectionPlan(const Grid& grid, const ScanGeometry& geometry)
    : spacing_mm(triple_of<float>(grid.spacing_mm)) {
    const ViewGeometry first = in_voxels(geometry.views.front(), grid);
    const bool turned = std::abs(first.column_step_mm.z()) > std::abs(first.row_step_mm.z());
    const auto [columns, rows] = geometry.panel;
    shape = {.size_x = grid.size[0],
             .size_y = grid.size[1],
             .size_z = grid.size[2],
             .lines = turned ? rows : columns,
             .line_pixels = turned ? columns : rows,
             .line_stride = turned ? columns : 1,
             .pixel_stride = turned ? 1 : columns};
    for (const ViewGeometry& view : geometry.views) {
        ViewGeometry indexed = in_voxels(view, grid);
        if (turned) {
            std::swap(indexed.column_step_mm, indexed.row_step_mm);
        }
        upright = upright && has_upright_columns(indexed, {.columns = shape.lines, .rows = shape.line_pixels});
        views.push_back({.source = triple_of<float>(indexed.source_mm),
                         .first_ray = triple_of<float>(indexed.first_pixel_mm - indexed.source_mm),
                         .line_step = triple_of<float>(indexed.column_step_mm),
                         .pixel_step = triple_of<float>(indexed.row_step_mm)});
    }
    const auto fitting = static_cast<int>(std::max<std::size_t>(batch_bytes / view_bytes(), 1));
    batch_views = divide_up(geometry.view_count(), divide_up(geometry.view_count(), fitting));
}

SearchSpace ProjectionPlan::search_space() const {
    return {.kernel = upright ? "projection" : "projection, tilted panel",
            .problem = {shape.size_x, shape.size_y, shape.size_z, shape.lines, shape.line_pixels},
            .candidates = combinations({{"block_lines", {4, 8, 16}}, {"rays_a_thread", {1, 2, 4, 8}}}),
            .default_choice = {{"block_lines", 8}, {"rays_a_thread", 4}}};
}

KernelSpec ProjectionPlan::spec(const Parameters& parameters) const {
    KernelSpec spec{
        .source = "kernels/projection/projection.cu", .constants = parameters, .shape = shape_fields(shape)};
    spec.constants["upright"] = upright ? 1 : 0;
    return spec;
}

Launch ProjectionPlan::launch(const Parameters& parameters, int view_count) const {
    const int lines = parameters.at("block_lines");
    return {.blocks = {view_count, divide_up(shape.lines, lines),
                       divide_up(shape.line_pixels, 32 * parameters.at("rays_a_thread"))},
            .threads = 32 * lines};
}

std::size_t ProjectionPlan::gpu_bytes() const {
    return volume_bytes() + slices_at_once * slice_bytes() + 2 * view_bytes() * batch_views;
}

ProjectionReport project_on_gpu(Gpu& gpu, const TuningStore& tuning, const ProjectionPlan& plan,
                                const VolumeSource& volume, VolumeSink& stack, const Progress& progress) {
    progress.report("Projecting", 0);
    const Choice choice = tuning.choose(plan.search_space());
    const Kernel kernel = gpu.kernel(plan.spec(choice.parameters), "project");
    const std::array images{gpu.allocate(plan.batch_views * plan.view_bytes()),
                            gpu.allocate(plan.batch_views * plan.view_bytes())};
    const DeviceBuffer views = gpu.upload(plan.views);
    const DeviceBuffer voxels = upload_volume(gpu, plan, kernel, volume, progress);
    Staging staging(gpu, plan.view_bytes());
    std::vector<std::pair<Event, Event>> timings;
    const Stream copies(gpu.driver());
    const Stream work(gpu.driver());

    const auto view_count = static_cast<int>(plan.views.size());
    const auto count_from = [&](int first) { return std::min(plan.batch_views, view_count - first); };
    const auto images_from = [&](int first) { return images.at(first / plan.batch_views % 2).address(); };
    const auto start = [&](int first) {
        const auto& [begun, ended] = timings.emplace_back(Event(gpu.driver(), true), Event(gpu.driver(), true));
        work.record(begun);
        work.launch(kernel, plan.launch(choice.parameters, count_from(first)), plan.shape,
                    views.address() + first * sizeof(VoxelView), plan.spacing_mm, voxels.address(), images_from(first));
        work.record(ended);
    };
    start(0);
    for (int first = 0; first < view_count; first += plan.batch_views) {
        copies.wait_for(timings.back().second);
        if (first + plan.batch_views < view_count) {
            start(first + plan.batch_views);
        }
        staging.download(copies, images_from(first), {.first = first, .count = count_from(first)}, plan.view_bytes(),
                         stack);
        progress.report("Projecting", static_cast<double>(first + count_from(first)) / view_count);
    }
    ProjectionReport report{.variant = fmt::format("{}, {}, {}", plan.upright ? "upright" : "tilted",
                                                   describe(choice.origin), describe(choice.parameters))};
    for (const auto& [begun, ended] : timings) {
        report.kernel_seconds += ended.seconds_since(begun);
    }
    return report;
}

TuningResult tune_gpu_projection(Gpu& gpu, const ProjectionPlan& plan, const Progress& progress) {
    const SearchSpace space = plan.search_space();
    const NoiseVolume volume({.size = {plan.shape.size_x, plan.shape.size_y, plan.shape.size_z}});
    const DeviceBuffer voxels =
        upload_volume(gpu, plan, gpu.kernel(plan.spec(space.default_choice), "project"), volume, progress);
    const DeviceBuffer views = gpu.upload(plan.views);
    const std::size_t bytes = plan.batch_views * plan.view_bytes();
    const DeviceBuffer images = gpu.allocate(bytes);
    const Stream stream(gpu.driver());
    const auto run = [&](const Parameters& parameters) {
        const Kernel kernel = gpu.kernel(plan.spec(parameters), "project");
        return time_kernels(gpu, stream, images, bytes, [&] {
            stream.launch(kernel, plan.launch(parameters, plan.batch_views), plan.shape, views.address(),
                          plan.spacing_mm, voxels.address(), images.address());
        });
    };
    return search(space,
                  {.build = [&](const Parameters& parameters) { gpu.prepare(plan.spec(parameters)); },
                   .run = run,
                   .reference = run(space.default_choice).output,
                   .tolerance = 1e-3},
                  progress);
}

}  // namespace conetrack
