#include "kernels/correlation/template_set.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace conetrack {
namespace {

/// Contrast within float32's rounding of the level is none.
bool is_contrast(double energy, double level, double pixels) {
    return std::isfinite(energy) && energy > std::max(1e-13 * level * level * pixels, 1e-30);
}

/// A run of pixels joins the last block if it lies right under it, so a rectangle is one block.
std::vector<MaskBlock> blocks_of(const Image& mask) {
    std::vector<MaskBlock> blocks;
    for (int y = 0; y < mask.rows(); ++y) {
        const float* const row = &mask(y, 0);
        const float* const row_end = row + mask.cols();
        const auto counts = [](float value) { return value != 0; };
        for (const float* first = std::find_if(row, row_end, counts); first != row_end;) {
            const float* const end = std::find_if_not(first, row_end, counts);
            const MaskBlock run{
                .x = static_cast<int>(first - row), .y = y, .columns = static_cast<int>(end - first), .rows = 1};
            if (!blocks.empty() && blocks.back().x == run.x && blocks.back().columns == run.columns &&
                blocks.back().y + blocks.back().rows == y) {
                ++blocks.back().rows;
            } else {
                blocks.push_back(run);
            }
            first = std::find_if(end, row_end, counts);
        }
    }
    return blocks;
}

}  // namespace

bool TemplateSet::has_contrast(const Image& image) {
    const auto relative = image - image(0, 0);
    const float mean = relative.mean();
    return is_contrast((relative - mean).square().sum(), image(0, 0) + mean, static_cast<double>(image.size()));
}

TemplateSet::TemplateSet(const std::vector<Image>& templates, const Image& mask) {
    if (templates.empty() || templates.front().size() == 0) {
        throw SettingError("there is no template to match");
    }
    const PanelSize size = size_of(mask.size() == 0 ? templates.front() : mask);
    mask_ = mask.size() == 0 ? std::vector<MaskBlock>{{.x = 0, .y = 0, .columns = size.columns, .rows = size.rows}}
                             : blocks_of(mask);
    const auto over_mask = [&](const auto& values) {
        double sum = 0;
        for (const MaskBlock& block : mask_) {
            for (int y = block.y; y < block.y + block.rows; ++y) {
                sum += values.row(y).segment(block.x, block.columns).sum();
            }
        }
        return sum;
    };
    for (const MaskBlock& block : mask_) {
        counted_pixels_ += block.rows * block.columns;
    }
    for (const Image& image : templates) {
        if (size_of(image) != size) {
            throw SettingError("templates and their mask must all have one size");
        }
        // Differences from one of its pixels keep a bright template's precision.
        const float level = mask_.empty() ? 0 : image(mask_.front().y, mask_.front().x);
        const auto mean = static_cast<float>(over_mask(image - level) / counted_pixels_);
        const auto centred = image - level - mean;
        const double energy = over_mask(centred.square());
        if (!is_contrast(energy, level + mean, counted_pixels_)) {
            throw SettingError("a template is flat or not finite, so there is nothing to match");
        }
        Image& unit = images_.emplace_back(Image::Zero(size.rows, size.columns));
        for (const auto& [x, y, columns, rows] : mask_) {
            unit.block(y, x, rows, columns) =
                centred.block(y, x, rows, columns) * static_cast<float>(1 / std::sqrt(energy));
        }
    }
}

}  // namespace conetrack
