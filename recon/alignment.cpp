#include "recon/alignment.h"

#include "core/numbers.h"
#include "recon/orbit.h"

namespace conetrack {
namespace {

void reverse(ScanGeometry& geometry) {
    const Orbit orbit = fit_orbit(geometry);
    const double first_rad = orbit.angle_rad(geometry.views.front().source_mm);
    for (ViewGeometry& view : geometry.views) {
        const Matrix3 turn(Eigen::AngleAxisd(2 * (first_rad - orbit.angle_rad(view.source_mm)), orbit.axis()));
        const Vector3 shift_mm = orbit.centre_mm - turn * orbit.centre_mm;
        view = view.transformed(turn);
        view.source_mm += shift_mm;
        view.first_pixel_mm += shift_mm;
    }
}

}  // namespace

int StatedGeometry::index_across_axis() const {
    geometry.validate();
    return axis_lies_along_rows(geometry.views.front(), fit_orbit(geometry)) ? 1 : 0;
}

Eigen::Affine2d StatedGeometry::stated_from_stored(const AxisCorrection& correction, int index_across) const {
    const ViewGeometry& view = geometry.views.front();
    const Vector2 pitch_mm(view.column_step_mm.norm(), view.row_step_mm.norm());
    const Matrix2 turn = pitch_mm.cwiseInverse().asDiagonal() *
                         Eigen::Rotation2Dd(radians(correction.tilt_deg)).toRotationMatrix() * pitch_mm.asDiagonal();
    return Eigen::Translation2d(pivot_px) * turn *
           Eigen::Translation2d(-pivot_px - correction.offset_px * Vector2::Unit(index_across));
}

ScanGeometry StatedGeometry::corrected(const AxisCorrection& correction) const {
    ScanGeometry result = geometry;
    if (correction.offset_px != 0 || correction.tilt_deg != 0) {
        const Eigen::Affine2d map = stated_from_stored(correction, index_across_axis());
        for (ViewGeometry& view : result.views) {
            view = view.resampled(map.translation(), map.linear());
        }
    }
    if (correction.reverse) {
        reverse(result);
    }
    return result;
}

}  // namespace conetrack
