#include "kernels/correlation/cpu_correlator.h"

#include <hwy/aligned_allocator.h>
#include <oneapi/tbb/enumerable_thread_specific.h>

#include <algorithm>

#include "core/numbers.h"
#include "kernels/correlation/correlation_simd.h"
#include "kernels/cpu/fftw_plan.h"
#include "kernels/cpu/parallel.h"

namespace conetrack {
namespace {

using Floats = hwy::AlignedVector<float>;
using Rows = Eigen::Map<Image, 0, Eigen::OuterStride<>>;

/// One thread's memory.
struct Workspace {
    Image scaled;
    Eigen::ArrayXXd row_sums;  ///< A column for each row of the window: its values and squares before each pixel.
    Image inverse_norms;
    Floats prepared;
    Floats products;
    Floats transformed;
    std::vector<Image> maps;
};

/// What both forms share. The window loses its mean first, and its sums are float64, so brightness costs no precision.
class NormalisingCorrelator : public Correlator {
protected:
    NormalisingCorrelator(SimdTarget target, const CorrelationSizes& sizes) : Correlator(sizes), target_(target) {}

    [[nodiscard]] SimdTarget target() const { return target_; }

    /// `products` has the given steps along x and y.
    void store_scores(const float* products, int step, int pitch, Workspace& space, int pattern) const {
        const auto [columns, rows] = sizes().map();
        space.maps[pattern].resize(rows, columns);
        normalise_products(target_, {.products = products,
                                     .step = step,
                                     .pitch = pitch,
                                     .inverse_norms = space.inverse_norms.data(),
                                     .columns = columns,
                                     .rows = rows,
                                     .scores = space.maps[pattern].data()});
    }

private:
    virtual void pack(const std::vector<Image>& templates) = 0;

    /// From `scaled` to `maps`.
    virtual void multiply(Workspace& space) const = 0;

    void load_templates(const TemplateSet& templates) final {
        mask_ = templates.mask();
        counted_pixels_ = templates.counted_pixels();
        pack(templates.images());
    }

    void compute_scores(std::span<const Image> windows, const MapsObserver& take) final {
        for_each_index(static_cast<int>(windows.size()), [&](int index) {
            Workspace& space = workspaces_.local();
            const Image& window = windows[index];
            // Sums from the first pixel keep the mean's precision on a bright window.
            const float mean = window(0, 0) + (window - window(0, 0)).mean();
            const float scale = window_scale(mean, window.minCoeff(), window.maxCoeff());
            if (scale > 0) {
                space.scaled = (window - mean) * scale;
            } else {
                space.scaled.setZero(window.rows(), window.cols());
            }
            find_norms(space);
            space.maps.resize(template_count());
            multiply(space);
            take(index, space.maps);
        });
    }

    void compute_peaks(std::span<const Image> windows, std::span<std::optional<Peak>> peaks) final {
        compute_scores(windows, [&](int window, std::span<const Image> maps) {
            std::ranges::transform(maps, peaks.subspan(window * maps.size()).begin(), highest_peak);
        });
    }

    void find_norms(Workspace& space) const {
        const Image& window = space.scaled;
        space.row_sums.resize(2 * (window.cols() + 1), window.rows());
        for (Eigen::Index row = 0; row < window.rows(); ++row) {
            Eigen::Array2d before = Eigen::Array2d::Zero();
            space.row_sums.block<2, 1>(0, row) = before;
            for (Eigen::Index column = 0; column < window.cols(); ++column) {
                const double value = window(row, column);
                space.row_sums.block<2, 1>(2 * column + 2, row) = before += Eigen::Array2d(value, value * value);
            }
        }
        const PanelSize map = sizes().map();
        Eigen::ArrayXXd sums = Eigen::ArrayXXd::Zero(Eigen::Index{2} * map.columns, map.rows);
        Eigen::ArrayXd running(sums.rows());
        for (const MaskBlock& block : mask_) {
            const auto under = [&](int row) {
                const auto line = space.row_sums.col(block.y + row);
                return line.segment(Eigen::Index{2} * (block.x + block.columns), sums.rows()) -
                       line.segment(Eigen::Index{2} * block.x, sums.rows());
            };
            running.setZero();
            for (int row = 0; row + 1 < block.rows; ++row) {
                running += under(row);
            }
            for (int y = 0; y < map.rows; ++y) {
                running += under(y + block.rows - 1);
                sums.col(y) += running;
                running -= under(y);
            }
        }
        space.inverse_norms.resize(map.rows, map.columns);
        invert_norms(target_, sums.data(), counted_pixels_, pixels_of(space.inverse_norms));
    }

    SimdTarget target_;
    std::vector<MaskBlock> mask_;
    double counted_pixels_ = 0;
    tbb::enumerable_thread_specific<Workspace> workspaces_;
};

class DirectCorrelator final : public NormalisingCorrelator {
public:
    DirectCorrelator(SimdTarget target, const CorrelationSizes& sizes)
        : NormalisingCorrelator(target, sizes),
          pitch_(round_up(sizes.pattern.columns, DirectProducts::row_alignment)) {}

    [[nodiscard]] CorrelationReport report() const override { return {.variant = "direct"}; }

private:
    static constexpr int group = DirectProducts::group;

    void pack(const std::vector<Image>& templates) override {
        const auto [columns, rows] = sizes().pattern;
        packed_.assign(std::size_t{1} * round_up(template_count(), group) * rows * pitch_, 0);
        for (std::ptrdiff_t index = 0; index < template_count(); ++index) {
            float* const first = packed_.data() + (index / group * group * rows + index % group) * pitch_;
            Rows(first, rows, columns, {std::ptrdiff_t{group} * pitch_}) = templates[index];
        }
    }

    void multiply(Workspace& space) const override {
        const auto [columns, rows] = sizes().window;
        const PanelSize map = sizes().map();
        const int window_pitch = columns + DirectProducts::row_alignment + group;
        const int map_pitch = round_up(map.columns, group);
        const std::size_t map_floats = std::size_t{1} * map_pitch * map.rows;
        space.prepared.resize(std::size_t{1} * window_pitch * rows);
        space.products.resize(round_up(template_count(), group) * map_floats);
        Rows(space.prepared.data(), rows, columns, {window_pitch}) = space.scaled;
        sum_products(target(), {.templates = packed_.data(),
                                .template_groups = divide_up(template_count(), group),
                                .template_rows = sizes().pattern.rows,
                                .template_columns = sizes().pattern.columns,
                                .template_pitch = pitch_,
                                .window = space.prepared.data(),
                                .window_pitch = window_pitch,
                                .shifts_x = map.columns,
                                .shifts_y = map.rows,
                                .sums = space.products.data()});
        for (int index = 0; index < template_count(); ++index) {
            store_scores(&space.products[index * map_floats], 1, map_pitch, space, index);
        }
    }

    int pitch_;
    Floats packed_;
};

/// Shifts never wrap round, so the transform need be no larger than the window. Two templates are the real and
/// imaginary parts of one transform, and only the columns that are shifts are transformed back.
class FftCorrelator final : public NormalisingCorrelator {
public:
    FftCorrelator(SimdTarget target, const CorrelationSizes& sizes)
        : NormalisingCorrelator(target, sizes),
          padded_{.columns = fast_fft_length(sizes.window.columns), .rows = fast_fft_length(sizes.window.rows)},
          pitch_(padded_.columns + 4),  // A power of two would put a whole column in one set of the cache.
          floats_(std::size_t{2} * pitch_ * padded_.rows),
          along_rows_(plan(padded_.columns, 1, padded_.rows, pitch_)),
          down_columns_(plan(padded_.rows, pitch_, padded_.columns, 1)),
          down_shifts_(plan(padded_.rows, pitch_, round_up(sizes.map().columns, 4), 1)) {}

    [[nodiscard]] CorrelationReport report() const override { return {.variant = "FFT"}; }

private:
    using Part = Eigen::Map<Image, 0, Eigen::Stride<Eigen::Dynamic, 2>>;

    [[nodiscard]] FftwPlan plan(int length, int step, int count, int distance) const {
        Floats from(floats_);
        Floats to(floats_);
        return make_fftw_plan(fftwf_plan_many_dft, 1, &length, count, as_complex(from.data()), nullptr, step, distance,
                              as_complex(to.data()), nullptr, step, distance, FFTW_BACKWARD);
    }

    /// In place, with `scratch` between the passes.
    void transform(Floats& values, Floats& scratch, const FftwPlan& down) const {
        scratch.resize(floats_);
        fftwf_execute_dft(along_rows_.get(), as_complex(values.data()), as_complex(scratch.data()));
        fftwf_execute_dft(down.get(), as_complex(scratch.data()), as_complex(values.data()));
    }

    [[nodiscard]] Part part_of(float* first, PanelSize size) const {
        return {first, size.rows, size.columns, {Eigen::Index{2} * pitch_, 2}};
    }

    void pack(const std::vector<Image>& templates) override {
        spectra_.resize(divide_up(template_count(), 2));
        for (int index = 0; index < template_count(); index += 2) {
            Floats& pair = spectra_[index / 2];
            pair.assign(floats_, 0);
            for (int part = 0; part < std::min(2, template_count() - index); ++part) {
                part_of(&pair[part], sizes().pattern) = templates[index + part] / static_cast<float>(padded_.pixels());
            }
            transform(pair, scratch_, down_columns_);
        }
    }

    // For real data, the conjugate of the backward transform is the forward one. So one direction serves throughout.
    void multiply(Workspace& space) const override {
        space.prepared.assign(floats_, 0);
        space.products.resize(floats_);
        part_of(space.prepared.data(), sizes().window) = space.scaled;
        transform(space.prepared, space.transformed, down_columns_);
        for (int index = 0; index < template_count(); index += 2) {
            multiply_conjugate(target(), space.prepared.data(), spectra_[index / 2].data(), space.products);
            transform(space.products, space.transformed, down_shifts_);
            for (int part = 0; part < std::min(2, template_count() - index); ++part) {
                store_scores(&space.products[part], 2, 2 * pitch_, space, index + part);
            }
        }
    }

    PanelSize padded_;
    int pitch_;
    std::size_t floats_;
    FftwPlan along_rows_;
    FftwPlan down_columns_;
    FftwPlan down_shifts_;
    std::vector<Floats> spectra_;
    Floats scratch_;
};

/// By a count of operations, so that a run on the CPU can be repeated bit for bit.
bool is_direct_faster(SimdTarget target, const CorrelationSizes& sizes) {
    const int lanes = target == SimdTarget::avx512 ? 16 : 8;
    const double vector_products = round_up(sizes.templates, DirectProducts::group) *
                                   static_cast<double>(sizes.map().pixels()) *
                                   (sizes.pattern.rows * divide_up(sizes.pattern.columns, lanes) + 8);
    const double points = 1.0 * fast_fft_length(sizes.window.columns) * fast_fft_length(sizes.window.rows);
    // A transform takes about as long for each point as this many vector products.
    constexpr double products_a_point = 9;
    return vector_products < products_a_point * (divide_up(sizes.templates, 2) + 1) * points;
}

}  // namespace

std::unique_ptr<Correlator> make_cpu_correlator(SimdTarget target, const CorrelationSizes& sizes,
                                                CorrelationForm form) {
    if (form == CorrelationForm::fft || (form == CorrelationForm::fastest && !is_direct_faster(target, sizes))) {
        return std::make_unique<FftCorrelator>(target, sizes);
    }
    return std::make_unique<DirectCorrelator>(target, sizes);
}

}  // namespace conetrack
