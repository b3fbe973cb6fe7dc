#include "kernels/row_filter/cpu_row_filter.h"

#include <algorithm>
#include <cstring>

#include "core/numbers.h"
#include "kernels/row_filter/row_filter_simd.h"

namespace conetrack {
namespace {

/// Sixteen rows of one column fill a cache line of the column-major result.
constexpr int block_rows = 16;

FftwPlan plan_fft(int length, float* from, float* to, int sign) {
    return make_fftw_plan(fftwf_plan_dft_1d, length, as_complex(from), as_complex(to), sign);
}

}  // namespace

CpuRowFilter::CpuRowFilter(SimdTarget target, const RowFilterPlan& plan)
    : target_(target),
      plan_(&plan),
      // The spare cache line keeps a block's rows in different cache sets.
      pair_floats_(round_up(2 * (plan.fft_length() + overread), 32) + 16),
      transposed_(plan.transposed ? plan.read_pixels() + overread : 0),
      upright_(plan.resample ? plan.upright_pixels() + overread : 0),
      block_(pair_floats_ * block_rows / 2),
      spectrum_(pair_floats_),
      numerators_(plan.panel.columns + overread, 0),
      reaches_(plan.panel.columns + overread, 1),
      forward_(plan_fft(plan.fft_length(), block_.data(), spectrum_.data(), FFTW_FORWARD)),
      inverse_(plan_fft(plan.fft_length(), spectrum_.data(), block_.data(), FFTW_BACKWARD)) {
    for (const float gain : plan.response) {
        paired_response_.insert(paired_response_.end(), 2, gain);
    }
}

OrientedImage CpuRowFilter::make_upright(const float* stored, const ViewWeights& view) {
    const int columns = plan_->panel.columns;
    const int rows = plan_->read.count;
    auto image = OrientedImage::of(stored, columns, rows, plan_->transposed, plan_->flipped);
    if (plan_->transposed) {
        for (int first_column = 0; first_column < columns; first_column += 8) {
            for (int row = 0; row < rows; ++row) {
                for (int column = first_column; column < std::min(first_column + 8, columns); ++column) {
                    transposed_.data()[row * columns + column] = image.at(column, row);
                }
            }
        }
        image = OrientedImage::of(transposed_.data(), columns, rows, false, false);
    }
    const Bands filtered = plan_->filtered;
    if (plan_->resample) {
        resample_image(target_, image, view.real_from_upright.from_rows(filtered.first, plan_->read.first),
                       filtered.count, upright_.data());
        return OrientedImage::of(upright_.data(), columns, filtered.count, false, false);
    }
    image.first_pixel = image.address(0, plan_->read.index(filtered.first));
    image.rows = filtered.count;
    return image;
}

void CpuRowFilter::pad_rows(const OrientedImage& image, const ViewWeights& view, int first_row, float* pair) const {
    const std::ptrdiff_t columns = image.columns;
    const std::ptrdiff_t length = plan_->fft_length();
    std::fill(pair + 2 * columns, pair + 2 * length, 0.0F);
    if (!plan_->extend) {
        return;
    }
    for (int part = 0; part < 2; ++part) {
        const int row = std::min(first_row + part, image.rows - 1);
        const auto extend = [&](int edge_column, float* origin, std::ptrdiff_t step) {
            const float edge = pair[2 * edge_column + part];
            if (edge == 0) {
                return;
            }
            const EdgeFade fade = EdgeFade::of(image, view.axis_column, row, edge_column);
            for (int beyond = 1; beyond <= static_cast<int>(fade.length_px); ++beyond) {
                origin[beyond * step] = edge * fade.at(static_cast<float>(beyond));
            }
        };
        extend(image.columns - 1, pair + 2 * (columns - 1) + part, 2);
        extend(0, pair + 2 * length + part, -2);
    }
}

void CpuRowFilter::store_block(int first_row, ColumnPanels& panels, int slot) const {
    const int rows = std::min(block_rows, plan_->filtered.count - first_row);
    for (int column = 0; column < plan_->filtered_columns; ++column) {
        const int position = column + plan_->first_column;
        const float* from =
            block_.data() + 2 * std::ptrdiff_t{position < 0 ? position + plan_->fft_length() : position};
        float* to = panels.column(slot, column) + first_row;
        if (rows == block_rows) {
            for (std::size_t pair = 0; pair < block_rows / 2; ++pair) {
                std::memcpy(to + 2 * pair, from + pair * pair_floats_, 2 * sizeof(float));
            }
        } else {
            for (int row = 0; row < rows; ++row) {
                to[row] = from[row / 2 * pair_floats_ + row % 2];
            }
        }
    }
}

void CpuRowFilter::run(int view, const float* line_integrals, ColumnPanels& panels, int slot) {
    ViewWeights weights = plan_->views[view];
    weights.first_height_mm = weights.height_mm(plan_->filtered.first);
    const OrientedImage image = make_upright(line_integrals, weights);
    for (int column = 0; column < image.columns; ++column) {
        const ColumnWeight weight = ColumnWeight::of(weights, plan_->redundancy, column);
        numerators_[column] = weight.numerator;
        reaches_[column] = weight.reach_squared_mm2;
    }
    for (int first_row = 0; first_row < image.rows; first_row += block_rows) {
        float* pair = block_.data();
        for (int row = first_row; row < std::min(first_row + block_rows, image.rows); row += 2, pair += pair_floats_) {
            weigh_row_pair(target_, image, weights, row, numerators_.data(), reaches_.data(), pair);
            pad_rows(image, weights, row, pair);
            fftwf_execute_dft(forward_.get(), as_complex(pair), as_complex(spectrum_.data()));
            multiply(target_, paired_response_, spectrum_.data());
            fftwf_execute_dft(inverse_.get(), as_complex(spectrum_.data()), as_complex(pair));
        }
        store_block(first_row, panels, slot);
    }
}

}  // namespace conetrack
