#pragma once

#include <vector>

#include "core/image.h"
#include "kernels/correlation/correlation_math.h"

namespace conetrack {

/// Templates of one size, each with its mean removed and its energy made 1.
class TemplateSet {
public:
    /// Only pixels where `mask` is not 0 count, if one is given. Throws SettingError for a flat template.
    explicit TemplateSet(const std::vector<Image>& templates, const Image& mask = {});

    /// Whether the image has enough contrast to be a template.
    static bool has_contrast(const Image& image);

    [[nodiscard]] const std::vector<Image>& images() const { return images_; }
    [[nodiscard]] PanelSize size() const { return size_of(images_.front()); }
    [[nodiscard]] int count() const { return static_cast<int>(images_.size()); }
    [[nodiscard]] const std::vector<MaskBlock>& mask() const { return mask_; }  ///< The blocks do not overlap.
    [[nodiscard]] double counted_pixels() const { return counted_pixels_; }

private:
    std::vector<Image> images_;
    std::vector<MaskBlock> mask_;
    double counted_pixels_ = 0;
};

}  // namespace conetrack
