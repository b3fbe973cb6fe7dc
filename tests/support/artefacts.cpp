#include "tests/support/artefacts.h"

#include <oneapi/tbb/parallel_for.h>

#include <cmath>
#include <random>

#include "core/image.h"
#include "core/numbers.h"

namespace conetrack {

std::vector<float> with_noise(std::vector<float> stack, double photons, std::uint32_t seed) {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    for (float& value : stack) {
        value += static_cast<float>(normal(random) / std::sqrt(photons * std::exp(-value)));
    }
    return stack;
}

std::vector<float> with_rings(std::vector<float> stack, PanelSize panel, RingKind kind, std::uint32_t seed) {
    std::mt19937 random(seed);
    std::normal_distribution<float> normal;
    std::vector<float> errors(kind == RingKind::every_pixel ? panel.pixels() : panel.columns);
    for (float& error : errors) {
        const float size = random() % 20 == 0 ? 0.04F : 0;
        error = (kind == RingKind::some_columns ? size : 0.01F) * normal(random);
    }
    for (std::size_t index = 0; index < stack.size(); ++index) {
        stack[index] += errors[index % errors.size()];
    }
    return stack;
}

std::vector<float> with_hardening(std::vector<float> stack) {
    for (float& value : stack) {
        value = static_cast<float>(
            -std::log(0.25 * std::exp(-1.4 * value) + 0.35 * std::exp(-0.96 * value) + 0.4 * std::exp(-0.785 * value)));
    }
    return stack;
}

std::vector<float> with_scatter(std::vector<float> stack, const ScanGeometry& geometry,
                                const std::vector<ScatterKernel>& kernels, const std::vector<double>& air) {
    const PanelSize panel = geometry.panel;
    const double pitch_mm = geometry.views[0].column_step_mm.norm();
    const auto blur = [&](int size, double width_mm) -> Eigen::MatrixXd {
        return Eigen::MatrixXd::NullaryExpr(size, size, [&](Eigen::Index a, Eigen::Index b) {
            const double apart = static_cast<double>(a - b) * pitch_mm / width_mm;
            return std::exp(-apart * apart / 2) * pitch_mm / width_mm / std::sqrt(2 * pi);
        });
    };
    Eigen::ArrayXXd beam = Eigen::ArrayXXd::Ones(panel.rows, panel.columns);
    for (int column = 0; column < std::ssize(air); ++column) {
        beam.col(column) = air[column];
    }
    std::vector<std::array<Eigen::MatrixXd, 2>> blurs;
    blurs.reserve(kernels.size());
    for (const ScatterKernel& kernel : kernels) {
        blurs.push_back({blur(panel.rows, kernel.width_mm), blur(panel.columns, kernel.width_mm)});
    }
    tbb::parallel_for(0, geometry.view_count(), [&](int view) {
        Eigen::Map<Image> image(&stack[view * panel.pixels()], panel.rows, panel.columns);
        const Eigen::ArrayXXd primary = beam * (-image.cast<double>()).exp();
        Eigen::ArrayXXd total = primary;
        Eigen::ArrayXXd flat = beam;
        for (std::size_t k = 0; k < kernels.size(); ++k) {
            const auto& [down, across] = blurs[k];
            total += (down * (primary * (kernels[k].share * image.cast<double>() + kernels[k].glare)).matrix() * across)
                         .array();
            flat += kernels[k].glare * (down * beam.matrix() * across).array();
        }
        image = (flat / total).log().cast<float>();
    });
    return stack;
}

}  // namespace conetrack
