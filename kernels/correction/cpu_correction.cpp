#include "kernels/correction/cpu_correction.h"

#include <algorithm>
#include <vector>

#include "kernels/image/image_simd.h"

namespace conetrack {
namespace {

Eigen::MatrixXf blur_matrix(const std::vector<float>& taps) {
    return Eigen::MatrixXf::NullaryExpr(std::ssize(taps), std::ssize(taps),
                                        [&](Eigen::Index a, Eigen::Index b) { return taps[std::abs(a - b)]; });
}

Eigen::Map<const Image> as_image(const std::vector<float>& values, PanelSize size) {
    return {values.data(), size.rows, size.columns};
}

}  // namespace

CpuCorrection::CpuCorrection(SimdTarget target, const CorrectionPlan& plan)
    : target_(target),
      plan_(&plan),
      column_blur_(blur_matrix(plan.scatter.column_taps)),
      row_blur_(blur_matrix(plan.scatter.row_taps)) {}

Image CpuCorrection::estimate_scatter(const Eigen::Map<Image>& line_integrals) const {
    const ScatterPlan& plan = plan_->scatter;
    const auto [columns, rows] = plan_->panel;
    std::vector<CellMeans> means;
    means.reserve(plan.cells.pixels());
    for (int y = 0; y < plan.cells.rows; ++y) {
        const int height = std::min(plan.cell_px, rows - y * plan.cell_px);
        Image sums = Image::Zero(2, columns);
        for (int row = y * plan.cell_px; row < y * plan.cell_px + height; ++row) {
            sums.row(0) += transmission_.row(row);
            sums.row(1) += transmission_.row(row) * line_integrals.row(row);
        }
        for (int x = 0; x < plan.cells.columns; ++x) {
            const int left = x * plan.cell_px;
            const int width = std::min(plan.cell_px, columns - left);
            const Eigen::Array2f mean = sums.middleCols(left, width).rowwise().mean() / static_cast<float>(height);
            means.push_back(CellMeans::of(mean[0], mean[1]));
        }
    }
    Image scatter = Image::Zero(plan.cells.rows, plan.cells.columns);
    Image sent = scatter;
    for (int iteration = 0; iteration < scatter_iterations; ++iteration) {
        for (Eigen::Index cell = 0; cell < sent.size(); ++cell) {
            sent(cell) = plan.emission[cell] * means[cell].sent(scatter(cell), plan.strengths);
        }
        const Image received =
            (row_blur_ * sent.matrix() * column_blur_).array() * as_image(plan.sensitivity, plan.cells);
        scatter = scatter.binaryExpr(received, &next_scatter);
    }
    return scatter;
}

void CpuCorrection::remove_scatter(Eigen::Map<Image>& line_integrals) {
    const ScatterPlan& plan = plan_->scatter;
    const auto [columns, rows] = plan_->panel;
    const std::span values(line_integrals.data(), plan_->panel.pixels());
    std::ranges::transform(values, values.begin(), [](float value) { return bounded_line_integral(value); });
    transmission_ = line_integrals;
    to_transmission(target_, pixels_of(transmission_));

    const Image cells = estimate_scatter(line_integrals);
    const float gain = plan.strengths.air_gain();
    Image widened(plan.cells.rows, columns);
    for (int column = 0; column < columns; ++column) {
        const auto place = BetweenCells::of(column, plan.cell_px, plan.cells.columns);
        widened.col(column) = place.mix(cells.col(place.first), cells.col(place.second));
    }
    for (int row = 0; row < rows; ++row) {
        const auto place = BetweenCells::of(row, plan.cell_px, plan.cells.rows);
        const float* const above = &widened(place.first, 0);
        const float* const below = &widened(place.second, 0);
        const float* const measured = &transmission_(row, 0);
        const std::span out(&line_integrals(row, 0), columns);
        for (int column = 0; column < columns; ++column) {
            out[column] = gain * primary_of(measured[column], place.mix(above[column], below[column]));
        }
        to_attenuation(target_, 1e-30F, out);
    }
}

void CpuCorrection::run(std::span<float> line_integrals) {
    Eigen::Map<Image> image(line_integrals.data(), plan_->panel.rows, plan_->panel.columns);
    if (!plan_->rings.empty()) {
        image -= as_image(plan_->rings, plan_->panel);
    }
    if (plan_->scatter.cell_px != 0) {
        remove_scatter(image);
    }
    if (const float hardening = plan_->hardening; hardening != 0) {
        for (float& value : line_integrals.first(image.size())) {
            value = hardened(value, hardening);
        }
    }
}

}  // namespace conetrack
