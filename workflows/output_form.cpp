#include "workflows/output_form.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/geometry.h"

namespace conetrack {

void to_hounsfield(Volume& volume, const HounsfieldScale& scale) {
    HounsfieldSink sink(volume, scale);
    tbb::parallel_for(0, volume.grid().size[2], [&](int z) { sink.write_slice(z, volume.slice(z)); });
}

void HounsfieldSink::write_slice(int z, std::span<const float> values) {
    const auto gain = static_cast<float>(scale_.gain());
    const auto offset = static_cast<float>(scale_.offset());
    std::vector<float> room(std::min<std::size_t>(values.size(), 1U << 16U));
    for (std::size_t done = 0; done < values.size(); done += room.size()) {
        room.resize(std::min(room.size(), values.size() - done));
        std::ranges::transform(values.subspan(done, room.size()), room.begin(),
                               [=](float value) { return value * gain + offset; });
        store_->write(z * values.size() + done, room);
    }
}

InOutputFrame::InOutputFrame(const VolumeSource& lps, const GridSettings& settings, Progress progress)
    : lps_(&lps), is_iec_(settings.frame == "iec"), grid_(lps.grid()), progress_(std::move(progress)) {
    if (is_iec_) {
        const Matrix3 iec_from_lps = lps_from_iec().transpose();
        grid_ =
            Grid::centred({grid_.size[0], grid_.size[2], grid_.size[1]}, (iec_from_lps * grid_.spacing_mm).cwiseAbs(),
                          iec_from_lps * grid_.centre_mm(), iec_from_lps * grid_.direction * lps_from_iec());
    }
}

std::span<const float> InOutputFrame::read(std::size_t first, std::span<float> room) const {
    progress_.throw_if_cancelled();
    if (!is_iec_) {
        return lps_->read(first, room);
    }
    const std::size_t width = grid_.size[0];
    for (std::span rest = room; !rest.empty();) {
        const std::size_t x = first % width;
        const std::size_t lps_z = first / width % grid_.size[1];
        const std::size_t lps_y = grid_.size[2] - 1 - first / grid_.slice_voxels();
        const std::span part = rest.first(std::min(rest.size(), width - x));
        if (const auto row = lps_->read((lps_z * grid_.size[2] + lps_y) * width + x, part); row.data() != part.data()) {
            std::ranges::copy(row, part.begin());
        }
        first += part.size();
        rest = rest.subspan(part.size());
    }
    return room;
}

}  // namespace conetrack
