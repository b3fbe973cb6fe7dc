#include "kernels/correlation/cuda_correlator.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/numbers.h"
#include "kernels/cpu/parallel.h"

namespace conetrack {
namespace {

std::size_t template_bytes(const CorrelationSizes& sizes) {
    return sizeof(float) * sizes.templates * sizes.pattern.pixels();
}

/// The most that a mask can need is a block for every other pixel.
std::size_t template_and_mask_bytes(const CorrelationSizes& sizes) {
    return template_bytes(sizes) + sizeof(MaskBlock) * sizes.pattern.rows * divide_up(sizes.pattern.columns, 2);
}

Launch launch_over(std::size_t threads, int block_threads, int layers) {
    return {.blocks = {static_cast<int>(divide_up<std::size_t>(threads, block_threads)), layers, 1},
            .threads = block_threads};
}

int threads_for(int items) {
    return std::clamp(round_up(items / 4, 32), 64, 1024);
}

/// To whole numbers of two signed bytes; returns their unit. Each rounding error passes to the next pixel, so a
/// template still sums to exactly 0 and a window's level cannot leak into its score.
float quantise(std::span<float> values) {
    const float unit = Eigen::Map<Eigen::ArrayXf>(values.data(), std::ssize(values)).abs().maxCoeff() / 32000;
    double exact = 0;
    double whole = 0;
    for (float& value : values) {
        exact += double{value} / unit;
        value = static_cast<float>(std::rint(exact) - whole);
        whole += value;
    }
    return unit;
}

}  // namespace

CudaCorrelator::CudaCorrelator(Gpu& gpu, const CorrelationSizes& sizes, ProductPlan plan, CorrelationReport report)
    : Correlator(sizes),
      gpu_(&gpu),
      plan_(std::move(plan)),
      report_(std::move(report)),
      pack_(gpu.kernel(plan_.spec, "pack")),
      measure_(pack_.sibling("measure")),
      prepare_(pack_.sibling("prepare")),
      normalise_(pack_.sibling("normalise")),
      multiply_(pack_.sibling("multiply")),
      finish_(pack_.sibling("finish")),
      host_templates_(gpu.driver(), sizeof(TemplateFacts) + template_and_mask_bytes(sizes)),
      host_windows_(gpu.driver(), sizeof(float) * plan_.batch * sizes.window.pixels()),
      host_peaks_(gpu.driver(), sizeof(PeakScores) * plan_.batch * sizes.templates),
      templates_(gpu.allocate(host_templates_.bytes().size())),
      packed_(gpu.allocate(sizeof(float) * plan_.packed_words)),
      windows_(gpu.allocate(host_windows_.bytes().size())),
      levels_(gpu.allocate(2 * sizeof(float) * plan_.batch)),
      prepared_(gpu.allocate(plan_.batch * plan_.prepared_bytes)),
      row_sums_(gpu.allocate(2 * sizeof(double) * plan_.batch * sizes.window.pixels())),
      inverse_norms_(gpu.allocate(sizeof(float) * plan_.batch * sizes.map().pixels())),
      measured_(gpu.driver()),
      normalised_(gpu.driver()),
      transformed_(gpu.driver()),
      started_(gpu.driver(), true),
      ended_(gpu.driver(), true),
      stream_(gpu.driver()) {
    const CorrelationShape& shape = plan_.shape;
    const bool is_fft = plan_.form == CorrelationForm::fft;
    if (is_fft) {
        template_fft_.emplace(FftShape::of_images(shape.padded_columns, shape.padded_rows, shape.pairs()));
        window_fft_.emplace(FftShape::of_images(shape.padded_columns, shape.padded_rows, plan_.batch));
    }
    const auto plan_if_fft = [&](const FftShape& lines) { return is_fft ? std::make_unique<FftPlan>(lines) : nullptr; };
    const int maps = plan_.chunk * shape.pairs();
    for (int lane = 0; lane < plan_.lanes; ++lane) {
        lanes_.push_back({.products = gpu.allocate(plan_.chunk * plan_.product_bytes),
                          .columns = plan_if_fft(FftShape::of_columns(shape.padded_rows, maps * shape.padded_columns)),
                          .rows = plan_if_fft(FftShape::of_rows(shape.padded_columns, maps * shape.shifts_y())),
                          .done = Event(gpu.driver()),
                          .stream = Stream(gpu.driver())});
    }
}

CorrelationReport CudaCorrelator::report() const {
    return report_;
}

void CudaCorrelator::load_templates(const TemplateSet& templates) {
    gpu_->bind();
    stream_.finish();
    const std::span values = host_templates_.as<float>().subspan(sizeof(TemplateFacts) / sizeof(float),
                                                                 sizes().templates * sizes().pattern.pixels());
    auto next = values.begin();
    for (const Image& image : templates.images()) {
        next = std::copy_n(image.data(), image.size(), next);
    }
    std::fill(next, values.end(), 0);
    const float fft_scale = template_fft_ ? 1 / static_cast<float>(plan_.shape.padded_pixels()) : 1;
    host_templates_.as<TemplateFacts>().front() = {
        .counted_pixels = templates.counted_pixels(),
        .product_scale = plan_.form == CorrelationForm::tensor ? quantise(values) : fft_scale,
        .mask_blocks = static_cast<int>(templates.mask().size())};
    const auto mask = std::as_bytes(std::span(templates.mask()));
    const std::size_t mask_start = sizeof(TemplateFacts) + values.size_bytes();
    std::ranges::copy(mask, host_templates_.bytes().subspan(mask_start).begin());

    stream_.upload(host_templates_.bytes().first(mask_start + mask.size()), templates_.address());
    stream_.launch(pack_, launch_over(plan_.packed_words, 256, 1), plan_.shape,
                   templates_.address() + sizeof(TemplateFacts), plan_.packed_words, packed_.address());
    if (template_fft_) {
        // The inverse transform of real data is the conjugate spectrum, which correlation needs.
        template_fft_->inverse(stream_, packed_.address());
    }
}

void CudaCorrelator::launch_chunk(const Lane& lane, int first, int windows, bool wants_maps) const {
    const CorrelationShape& shape = plan_.shape;
    const ProductChunk chunk{.windows = windows, .capacity = plan_.chunk, .splits = plan_.splits};
    const CUdeviceptr products = lane.products.address();
    lane.stream.launch(multiply_, plan_.multiply_launch(windows), shape, chunk,
                       prepared_.address() + first * plan_.prepared_bytes, packed_.address(), products);
    if (lane.columns) {
        lane.columns->inverse(lane.stream, products);
        lane.rows->inverse(lane.stream, products);
    }
    lane.stream.wait_for(normalised_);
    const std::size_t first_shift_bytes = sizeof(float) * first * shape.shifts();
    const int threads = threads_for(shape.shifts() * std::min(plan_.splits, 4));
    lane.stream.launch(finish_, {.blocks = {template_count(), windows, 1}, .threads = threads}, shape, chunk, products,
                       templates_.address(), inverse_norms_.address() + first_shift_bytes,
                       wants_maps ? host_maps_.address() + shape.templates * first_shift_bytes : CUdeviceptr{},
                       host_peaks_.address() + sizeof(PeakScores) * first * shape.templates);
}

// The norms are found beside the products, which need them only at the end.
void CudaCorrelator::launch(int windows, bool wants_maps) const {
    const CorrelationShape& shape = plan_.shape;
    stream_.launch(measure_, {.blocks = {windows, 1, 1}, .threads = threads_for(shape.padded_pixels())}, shape,
                   windows_.address(), levels_.address());
    stream_.launch(prepare_, launch_over(std::size_t{32} * shape.padded_rows, 128, windows), shape, windows_.address(),
                   levels_.address(), prepared_.address(), row_sums_.address());
    stream_.record(measured_);
    const std::size_t bands = divide_up(shape.shifts_y(), shift_band);
    stream_.launch(normalise_, launch_over(bands * shape.shifts_x(), 64, windows), shape, row_sums_.address(),
                   templates_.address() + sizeof(TemplateFacts) + template_bytes(sizes()), templates_.address(),
                   inverse_norms_.address());
    stream_.record(normalised_);

    const Stream& first_lane = lanes_.front().stream;
    first_lane.wait_for(measured_);
    if (window_fft_) {
        window_fft_->forward(first_lane, prepared_.address());
    }
    first_lane.record(transformed_);
    for (int index = 0; index < plan_.lanes; ++index) {
        const Lane& lane = lanes_[index];
        lane.stream.wait_for(transformed_);
        for (int first = index * plan_.chunk; first < windows; first += plan_.lanes * plan_.chunk) {
            launch_chunk(lane, first, std::min(plan_.chunk, windows - first), wants_maps);
        }
        lane.stream.record(lane.done);
        stream_.wait_for(lane.done);
    }
}

void CudaCorrelator::run(std::span<const Image> windows, bool wants_maps,
                         const std::function<void(int, int)>& collect) {
    report_.kernel_seconds = 0;
    const std::size_t pixels = sizes().window.pixels();
    const bool timed = plan_.batch > 1;  // Events would add to one window's latency.
    for (int first = 0; first < std::ssize(windows); first += plan_.batch) {
        const int count = std::min(plan_.batch, static_cast<int>(windows.size()) - first);
        for_each_index(count, [&](int index) {
            std::copy_n(windows[first + index].data(), pixels, &host_windows_.as<float>()[index * pixels]);
        });
        gpu_->bind();
        Owned<CUgraphExec>& graph = graphs_[{count, template_count(), wants_maps}];
        if (!graph) {
            graph = stream_.capture([&] { launch(count, wants_maps); });
        }
        stream_.upload(host_windows_.bytes().first(sizeof(float) * count * pixels), windows_.address());
        if (timed) {
            stream_.record(started_);
        }
        stream_.replay(graph);
        if (timed) {
            stream_.record(ended_);
            report_.kernel_seconds += ended_.seconds_since(started_);
        }
        stream_.finish();
        collect(first, count);
    }
}

void CudaCorrelator::compute_scores(std::span<const Image> windows, const MapsObserver& take) {
    const PanelSize map = sizes().map();
    if (host_maps_.bytes().empty()) {
        gpu_->bind();
        host_maps_ = PinnedBuffer(gpu_->driver(), sizeof(float) * plan_.batch * sizes().templates * map.pixels());
    }
    run(windows, true, [&](int first, int count) {
        for_each_index(count, [&](int window) {
            std::vector<Image> maps(template_count());
            for (int index = 0; index < template_count(); ++index) {
                const std::size_t start = map.pixels() * (window * sizes().templates + index);
                maps[index] = Eigen::Map<const Image>(&host_maps_.as<float>()[start], map.rows, map.columns);
            }
            take(first + window, maps);
        });
    });
}

void CudaCorrelator::compute_peaks(std::span<const Image> windows, std::span<std::optional<Peak>> peaks) {
    run(windows, false, [&](int first, int count) {
        auto next = peaks.subspan(std::size_t{1} * first * template_count()).begin();
        for (std::size_t window = 0; std::cmp_less(window, count); ++window) {
            for (const PeakScores& scores :
                 host_peaks_.as<PeakScores>().subspan(window * sizes().templates, template_count())) {
                *next++ = scores.at == no_match ? std::nullopt : std::optional(refine_peak(scores, sizes().map()));
            }
        }
    });
}

}  // namespace conetrack
