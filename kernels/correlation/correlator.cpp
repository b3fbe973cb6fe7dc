#include "kernels/correlation/correlator.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"

namespace conetrack {

constexpr int max_templates = 16384;

void CorrelationSizes::validate() const {
    if (std::min({pattern.columns, pattern.rows, templates, batch}) < 1) {
        throw SettingError("there is no template or window to match");
    }
    if (window.columns < pattern.columns || window.rows < pattern.rows) {
        throw SettingError("the search window is smaller than the template");
    }
    if (std::max(window.columns, window.rows) > max_panel_side || templates > max_templates) {
        throw LimitError(fmt::format("matching is limited to {} templates, and windows of {} pixels a side",
                                     max_templates, max_panel_side));
    }
}

void Correlator::set_templates(const TemplateSet& templates) {
    if (templates.size() != sizes_.pattern || templates.count() > sizes_.templates) {
        throw SettingError("the templates are not of the size or number that the correlator was made for");
    }
    template_count_ = templates.count();
    load_templates(templates);
}

void Correlator::check(std::span<const Image> windows) const {
    if (template_count_ == 0) {
        throw SettingError("there is no template to match");
    }
    if (!std::ranges::all_of(windows, [&](const Image& window) { return size_of(window) == sizes_.window; })) {
        throw SettingError("the window is not of the size that the correlator was made for");
    }
}

void Correlator::scores(std::span<const Image> windows, const MapsObserver& take) {
    check(windows);
    compute_scores(windows, take);
}

std::vector<std::optional<Peak>> Correlator::peaks(std::span<const Image> windows) {
    check(windows);
    std::vector<std::optional<Peak>> found(windows.size() * template_count_);
    compute_peaks(windows, found);
    return found;
}

}  // namespace conetrack
