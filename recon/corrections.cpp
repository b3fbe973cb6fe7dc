#include "recon/corrections.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/numbers.h"

namespace conetrack {
namespace {

int cell_side_px(PanelSize panel) {
    return divide_up(std::max(panel.columns, panel.rows), most_cells_a_side);
}

/// The share of a Gaussian that falls on each cell. What falls beside the panel is lost, and a collimated beam sends
/// nothing from there.
std::vector<float> gaussian_taps(int count, double sigma_cells) {
    std::vector<float> taps(count);
    for (int distance = 0; distance < count; ++distance) {
        const double scale = 1 / (std::numbers::sqrt2 * sigma_cells);
        taps[distance] =
            static_cast<float>((std::erf((distance + 0.5) * scale) - std::erf((distance - 0.5) * scale)) / 2);
    }
    return taps;
}

ScatterPlan plan_scatter(const Corrections& corrections, const ScanGeometry& geometry) {
    const auto [columns, rows] = geometry.panel;
    const int side = cell_side_px(geometry.panel);
    const PanelSize cells{.columns = divide_up(columns, side), .rows = divide_up(rows, side)};
    const double width_mm = corrections.scatter_width_mm.value_or(usual_scatter_width_mm(geometry));
    const ViewGeometry& view = geometry.views.front();
    ScatterPlan plan{.cell_px = side,
                     .cells = cells,
                     .strengths = {.scatter = static_cast<float>(corrections.scatter),
                                   .glare = static_cast<float>(corrections.glare)},
                     .column_taps = gaussian_taps(cells.columns, width_mm / (side * view.column_step_mm.norm())),
                     .row_taps = gaussian_taps(cells.rows, width_mm / (side * view.row_step_mm.norm())),
                     .emission = {},
                     .sensitivity = {}};
    const auto place = [side](int cell, int pixels, Eigen::Index samples) {
        return static_cast<float>((cell + 0.5) * side / pixels * static_cast<double>(samples) - 0.5);
    };
    const auto share_on_panel = [side](int cell, int pixels) { return std::min(1.0 * pixels / side - cell, 1.0); };
    const Image* const beam = corrections.beam.get();
    for (int y = 0; y < cells.rows; ++y) {
        for (int x = 0; x < cells.columns; ++x) {
            const float level =
                beam != nullptr
                    ? std::exp(bilinear(*beam, place(x, columns, beam->cols()), place(y, rows, beam->rows())))
                    : 1;
            plan.emission.push_back(static_cast<float>(level * share_on_panel(x, columns) * share_on_panel(y, rows)));
            plan.sensitivity.push_back(1 / level);
        }
    }
    return plan;
}

}  // namespace

double panel_extent_mm(const ScanGeometry& geometry) {
    const ViewGeometry& view = geometry.views.front();
    return std::max(geometry.panel.columns * view.column_step_mm.norm(), geometry.panel.rows * view.row_step_mm.norm());
}

std::shared_ptr<const Image> beam_profile(const PixelCalibration& calibration, PanelSize panel) {
    const int side = cell_side_px(panel);
    if (!calibration.take_log || calibration.offset.empty() || std::min(panel.columns, panel.rows) < 2 * side) {
        return nullptr;
    }
    const Eigen::Map<const Image> air(calibration.offset.data(), panel.rows, panel.columns);
    const Image shares = binned_image(air.isFinite().cast<float>(), side);
    const Image levels = binned_image(air.isFinite().select(air, 0), side) / shares;
    const float top = levels.maxCoeff<Eigen::PropagateNumbers>();
    constexpr float darkest = -7;  // Behind the collimator's blades.
    return std::make_shared<const Image>((shares > 0).select((levels - top).max(darkest), darkest));
}

CorrectionPlan plan_correction(const Corrections& corrections, const ScanGeometry& geometry, int binning) {
    CorrectionPlan plan{.panel = geometry.panel,
                        .rings = {},
                        .scatter = corrections.has_scatter() ? plan_scatter(corrections, geometry) : ScatterPlan(),
                        .hardening = static_cast<float>(corrections.hardening)};
    if (corrections.rings) {
        const Image rings = binned_image(*corrections.rings, binning);
        if (size_of(rings) != geometry.panel) {
            throw SettingError("the rings were found on a panel of another size");
        }
        plan.rings.assign(rings.data(), rings.data() + rings.size());
    }
    return plan;
}

}  // namespace conetrack
