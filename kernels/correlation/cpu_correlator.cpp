#include "kernels/correlation/cpu_correlator.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/numbers.h"
#include "kernels/cpu/fftw_plan.h"

namespace conetrack {
namespace {

using Doubles = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Floats = hwy::AlignedVector<float>;
using Rows = Eigen::Map<Image, 0, Eigen::OuterStride<>>;

/// What both forms share. The window loses its mean first, and its sums are float64, so brightness costs no precision.
class NormalisingCorrelator : public Correlator {
public:
    NormalisingCorrelator(TemplateSet templates, PanelSize window)
        : templates_(std::move(templates)),
          window_(window),
          shifts_x_(window.columns - templates_.columns() + 1),
          shifts_y_(window.rows - templates_.rows() + 1),
          maps_(templates_.count()) {}

    const std::vector<Image>& scores(const Image& window) final {
        if (window.cols() != window_.columns || window.rows() != window_.rows) {
            throw SettingError("the window is not of the size that the correlator was made for");
        }
        const double mean = window.cast<double>().mean();
        const Image centred =
            std::isfinite(mean) ? Image(window - static_cast<float>(mean)) : Image::Zero(window.rows(), window.cols());
        const Image scales = inverse_norms(centred);
        const Image floors = (scales == 0).select(Image::Constant(shifts_y_, shifts_x_, no_match), 0);
        prepare(centred);
        for (int index = 0; index < templates_.count(); ++index) {
            maps_[index] = (products(index) * scales).min(1).max(-1) + floors;
        }
        return maps_;
    }

protected:
    virtual void prepare(const Image& centred) = 0;
    virtual Rows products(int template_index) = 0;

    [[nodiscard]] const TemplateSet& templates() const { return templates_; }
    [[nodiscard]] int shifts_x() const { return shifts_x_; }
    [[nodiscard]] int shifts_y() const { return shifts_y_; }

private:
    /// Sums of `values` under the template at each shift.
    [[nodiscard]] Doubles window_sums(Doubles values) const {
        const bool whole = templates_.mask_runs().empty();
        if (whole) {  // Collapse the template's height first, which leaves one run for each row of shifts.
            for (Eigen::Index row = values.rows() - 2; row >= 0; --row) {
                values.row(row) += values.row(row + 1);
            }
            for (Eigen::Index row = 0; row + 1 < shifts_y_; ++row) {
                values.row(row) -= values.row(row + templates_.rows());
            }
        }
        Doubles before(whole ? shifts_y_ : values.rows(), values.cols() + 1);
        for (Eigen::Index row = 0; row < before.rows(); ++row) {
            before(row, 0) = 0;
            std::partial_sum(&values(row, 0), &values(row, 0) + values.cols(), &before(row, 1));
        }
        Doubles sums = Doubles::Zero(shifts_y_, shifts_x_);
        for (const auto& run : whole
                                   ? std::vector<TemplateSet::Run>{{.row = 0, .first = 0, .end = templates_.columns()}}
                                   : templates_.mask_runs()) {
            sums += before.block(run.row, run.end, shifts_y_, shifts_x_) -
                    before.block(run.row, run.first, shifts_y_, shifts_x_);
        }
        return sums;
    }

    /// 0 where the contrast is lost in the rounding of the float32 products.
    [[nodiscard]] Image inverse_norms(const Image& centred) const {
        const double pixels = templates_.counted_pixels();
        const Doubles energy =
            window_sums(centred.cast<double>().square()) - window_sums(centred.cast<double>()).square() / pixels;
        const double least = std::max(1e-11 * pixels * std::pow(centred.abs().maxCoeff(), 2), 1e-30);
        return (energy > least).select(energy.rsqrt(), 0).cast<float>();
    }

    TemplateSet templates_;
    PanelSize window_;
    int shifts_x_;
    int shifts_y_;
    std::vector<Image> maps_;
};

class DirectCorrelator final : public NormalisingCorrelator {
public:
    DirectCorrelator(SimdTarget target, TemplateSet set, PanelSize window)
        : NormalisingCorrelator(std::move(set), window), target_(target) {
        constexpr int group = DirectProducts::group;
        const int groups = divide_up(templates().count(), group);
        const int pitch = round_up(templates().columns(), DirectProducts::row_alignment);
        const int window_pitch = window.columns + DirectProducts::row_alignment + group;
        packed_.resize(std::size_t{group} * groups * templates().rows() * pitch);
        window_.resize(static_cast<std::size_t>(window_pitch) * window.rows);
        sums_.resize(std::size_t{group} * groups * shifts_y() * round_up(shifts_x(), group));
        for (std::ptrdiff_t index = 0; index < templates().count(); ++index) {
            float* const first = packed_.data() + (index / group * group * templates().rows() + index % group) * pitch;
            Rows(first, templates().rows(), templates().columns(), {std::ptrdiff_t{group} * pitch}) =
                templates().images()[index];
        }
        job_ = {.templates = packed_.data(),
                .template_groups = groups,
                .template_rows = templates().rows(),
                .template_columns = templates().columns(),
                .template_pitch = pitch,
                .window = window_.data(),
                .window_pitch = window_pitch,
                .shifts_x = shifts_x(),
                .shifts_y = shifts_y(),
                .sums = sums_.data()};
    }

protected:
    void prepare(const Image& centred) override {
        Rows(window_.data(), centred.rows(), centred.cols(), {job_.window_pitch}) = centred;
        sum_products(target_, job_);
    }

    Rows products(int template_index) override {
        const std::ptrdiff_t pitch = round_up(shifts_x(), DirectProducts::group);
        return {sums_.data() + pitch * shifts_y() * template_index, shifts_y(), shifts_x(), {pitch}};
    }

private:
    SimdTarget target_;
    Floats packed_;
    Floats window_;
    Floats sums_;
    DirectProducts job_{};
};

/// Shifts never wrap round, so the transform need be no larger than the window.
class FftCorrelator final : public NormalisingCorrelator {
public:
    FftCorrelator(TemplateSet set, PanelSize window)
        : NormalisingCorrelator(std::move(set), window),
          rows_(fast_fft_length(window.rows)),
          columns_(fast_fft_length(window.columns)),
          bins_(std::ptrdiff_t{rows_} * (columns_ / 2 + 1)),
          image_(static_cast<std::size_t>(rows_) * columns_),
          spectrum_(2 * bins_),
          forward_(make_fftw_plan(fftwf_plan_dft_r2c_2d, rows_, columns_, image_.data(), as_complex(spectrum_.data()))),
          inverse_(
              make_fftw_plan(fftwf_plan_dft_c2r_2d, rows_, columns_, as_complex(spectrum_.data()), image_.data())) {
        for (const Image& image : templates().images()) {
            template_spectra_.emplace_back(transform(image).conjugate() / static_cast<float>(image_.size()));
        }
    }

protected:
    void prepare(const Image& centred) override { window_spectrum_ = transform(centred); }

    Rows products(int template_index) override {
        spectrum() = window_spectrum_ * template_spectra_[template_index];
        fftwf_execute(inverse_.get());
        return {image_.data(), shifts_y(), shifts_x(), {columns_}};
    }

private:
    Eigen::Map<Eigen::ArrayXcf> spectrum() { return {reinterpret_cast<std::complex<float>*>(spectrum_.data()), bins_}; }

    Eigen::Map<Eigen::ArrayXcf> transform(const Image& image) {
        std::ranges::fill(image_, 0);
        Rows(image_.data(), image.rows(), image.cols(), {columns_}) = image;
        fftwf_execute(forward_.get());
        return spectrum();
    }

    int rows_;
    int columns_;
    std::ptrdiff_t bins_;
    Floats image_;
    Floats spectrum_;
    FftwPlan forward_;
    FftwPlan inverse_;
    Eigen::ArrayXcf window_spectrum_;
    std::vector<Eigen::ArrayXcf> template_spectra_;
};

bool is_direct_faster(SimdTarget target, const TemplateSet& templates, PanelSize window) {
    const int lanes = target == SimdTarget::avx512 ? 16 : 8;
    const double shifts = (window.columns - templates.columns() + 1.0) * (window.rows - templates.rows() + 1.0);
    const double vector_products = round_up(templates.count(), DirectProducts::group) * shifts *
                                   (templates.rows() * divide_up(templates.columns(), lanes) + 8);
    const double points = 1.0 * fast_fft_length(window.columns) * fast_fft_length(window.rows);
    // A transform takes about as long for each point as this many vector products.
    constexpr double products_a_point = 11;
    return vector_products < products_a_point * (templates.count() + 1) * points;
}

}  // namespace

std::unique_ptr<Correlator> make_cpu_correlator(SimdTarget target, TemplateSet templates, PanelSize window,
                                                CorrelationForm form) {
    if (window.columns < templates.columns() || window.rows < templates.rows()) {
        throw SettingError("the search window is smaller than the template");
    }
    if (form == CorrelationForm::direct ||
        (form == CorrelationForm::fastest && is_direct_faster(target, templates, window))) {
        return std::make_unique<DirectCorrelator>(target, std::move(templates), window);
    }
    return std::make_unique<FftCorrelator>(std::move(templates), window);
}

}  // namespace conetrack
