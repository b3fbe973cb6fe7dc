#include "gui/models/volume_model.h"

#include <algorithm>
#include <utility>

#include "gui/models/text.h"
#include "gui/models/worker.h"

namespace conetrack {

VolumeModel::VolumeModel() {
    connect(&timer_, &QTimer::timeout, this, [this] { set_phase((phase_ + 1) % phase_count()); });
}

VolumeModel::~VolumeModel() {
    Worker::discard(std::move(phases_));
}

std::shared_ptr<const ShownVolume> VolumeModel::volume() const {
    return phases_ ? std::shared_ptr<const ShownVolume>(phases_, &phases_->at(phase_)) : nullptr;
}

void VolumeModel::set_phase(int phase) {
    phase_ = std::clamp(phase, 0, phase_count() - 1);
    if (phases_) {
        take_pictures(Slices::of(volume()->volume, nearest_voxel(grid_, cursor_mm_)));
    }
    Q_EMIT phase_changed();
}

void VolumeModel::set_playing(bool playing) {
    constexpr int breath_ms = 2000;
    if (playing && phase_count() > 1) {
        timer_.start(breath_ms / phase_count());
    } else {
        timer_.stop();
    }
    Q_EMIT phase_changed();
}

void VolumeModel::show(ShownPhases phases, const ValueScale& scale) {
    Worker::discard(std::exchange(phases_, std::move(phases)));
    phase_ = std::min(phase_, phase_count() - 1);
    grid_ = volume()->volume.grid();
    scale_ = scale;
    take(Slices::of(volume()->volume, nearest_voxel(grid_, cursor_mm_.allFinite() ? cursor_mm_ : grid_.centre_mm())),
         phases_->front().sample);
    set_playing(is_playing());
}

void VolumeModel::show(const Slices& slices, const Grid& grid, const ValueScale& scale) {
    if (phases_) {
        Worker::discard(std::exchange(phases_, nullptr));
        phase_ = 0;
        set_playing(false);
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
    if (phases_) {
        take_pictures(Slices::of(volume()->volume, voxel));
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
