#include "gui/models/volume_model.h"

#include <algorithm>
#include <utility>

#include "gui/models/text.h"
#include "gui/models/worker.h"

namespace conetrack {

VolumeModel::~VolumeModel() {
    Worker::discard(std::move(volume_));
}

void VolumeModel::show(std::shared_ptr<const ShownVolume> volume, const ValueScale& scale) {
    Worker::discard(std::exchange(volume_, std::move(volume)));
    grid_ = volume_->volume.grid();
    scale_ = scale;
    take(Slices::of(volume_->volume, nearest_voxel(grid_, cursor_mm_.allFinite() ? cursor_mm_ : grid_.centre_mm())),
         volume_->sample);
}

void VolumeModel::show(const Slices& slices, const Grid& grid, const ValueScale& scale) {
    if (volume_) {
        Worker::discard(std::exchange(volume_, nullptr));
    }
    grid_ = grid;
    scale_ = scale;
    std::vector<float> sample;
    for (const Image& image : slices.images) {
        std::ranges::copy(finite_sample({image.data(), image.data() + image.size()}), std::back_inserter(sample));
    }
    take(slices, sample);
}

void VolumeModel::take(const Slices& slices, const std::vector<float>& stored_sample) {
    const bool is_first = !cursor_mm_.allFinite();
    sample_.resize(stored_sample.size());
    std::ranges::transform(stored_sample, sample_.begin(),
                           [&](float stored) { return static_cast<float>(scale_.shown(stored)); });
    histogram_ = Histogram::of(sample_);
    const Vector3 wanted_mm = is_first ? grid_.centre_mm() : cursor_mm_;
    const Vector3 nearest_mm = grid_.position_mm(as_vector(nearest_voxel(grid_, wanted_mm)));
    if (is_first || (nearest_mm - wanted_mm).norm() > grid_.spacing_mm.norm()) {
        cursor_mm_ = nearest_mm;
    }
    // Until the user chooses, a picture unlike the last, as from a corrected geometry, is fitted anew.
    const double change = display_is_chosen_ ? 1 : Contrast::fitted(sample_).window / contrast_.window;
    if (is_first || change > 2 || change < 0.5) {
        fit_contrast();
        const bool has_bone = scale_.is_hu && contrast_.high() > 300 && contrast_.high() < 1500;
        set_transfer(has_bone ? transfer_presets().front().points : transfer_for(contrast_));
        display_is_chosen_ = false;
    }
    take_pictures(slices);
}

void VolumeModel::take_pictures(const Slices& slices) {
    for (std::size_t view = 0; view < pictures_.size(); ++view) {
        Picture& picture = pictures_.at(view) = plane(static_cast<Anatomical>(view)).picture(slices);
        picture.values = picture.values * static_cast<float>(scale_.gain) + static_cast<float>(scale_.offset);
    }
    Q_EMIT pictures_changed();
}

void VolumeModel::set_cursor(const Vector3& point_mm) {
    if (is_empty()) {
        return;
    }
    const VoxelIndex voxel = nearest_voxel(grid_, point_mm);
    if (voxel == nearest_voxel(grid_, cursor_mm_)) {
        return;
    }
    cursor_mm_ = grid_.position_mm(as_vector(voxel));
    if (volume_) {
        take_pictures(Slices::of(volume_->volume, voxel));
    }
    Q_EMIT cursor_changed();
}

void VolumeModel::step(Anatomical view, int slices) {
    const Plane shown = plane(view);
    set_cursor(cursor_mm_ + slices * grid_.spacing_mm[shown.normal_axis()] * shown.normal());
}

QString VolumeModel::value_text(double value) const {
    return scale_.is_hu ? formatted("{:.0f} HU", std::round(value) + 0.0) : formatted("{:.4g}", value);
}

QString VolumeModel::probe(Anatomical view, const QPointF& flat_mm) const {
    const auto value = picture(view).at(flat_mm);
    if (!value) {
        return {};
    }
    const Vector3 point_mm = plane(view).point_mm(flat_mm, cursor_mm_);
    QStringList places;
    for (int axis = 0; axis < 3; ++axis) {
        places.append(position_text(Vector3::Unit(axis), point_mm[axis]));
    }
    return places.join(", ") + " mm:  " + value_text(*value);
}

void VolumeModel::set_contrast(const Contrast& contrast) {
    contrast_ = Contrast::between(contrast.low(), contrast.high());
    display_is_chosen_ = true;
    Q_EMIT contrast_changed();
}

void VolumeModel::fit_contrast() {
    set_contrast(Contrast::fitted(sample_));
}

void VolumeModel::set_transfer(TransferFunction transfer) {
    transfer_ = std::move(transfer);
    display_is_chosen_ = true;
    Q_EMIT transfer_changed();
}

void VolumeModel::set_tool(Tool tool) {
    tool_ = tool;
    Q_EMIT tool_changed();
}

void VolumeModel::set_measurement(const std::optional<Measurement>& measurement) {
    measurement_ = measurement;
    Q_EMIT measurement_changed();
}

}  // namespace conetrack
