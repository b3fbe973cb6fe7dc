#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/correlation/peaks.h"
#include "kernels/correlation/template_set.h"

namespace conetrack {

/// A CPU takes `direct` for `tensor`.
enum class CorrelationForm : std::uint8_t { fastest, direct, tensor, fft };

struct CorrelationSizes {
    PanelSize window;
    PanelSize pattern;
    int templates = 1;  ///< The most that a set will hold.
    int batch = 1;      ///< How many windows usually come at once. Any number may.

    [[nodiscard]] PanelSize map() const {
        return {.columns = window.columns - pattern.columns + 1, .rows = window.rows - pattern.rows + 1};
    }

    /// Throws SettingError or LimitError.
    void validate() const;
};

struct CorrelationReport {
    std::string variant;
    double compile_seconds = 0;  ///< With the measuring of forms.
    double kernel_seconds = 0;   ///< On a GPU, for the last batches: from windows on the card to results on the host.
};

/// Zero-mean normalised correlation of a set of templates with windows of one size. It serves one thread at a time,
/// and spreads several windows over the current oneTBB arena.
class Correlator {
public:
    /// One map for each template. Entry (y, x) is for the template's corner at (x, y) of the window, and is in
    /// [-1, 1] or `no_match`.
    using MapsObserver = std::function<void(int window, std::span<const Image> maps)>;

    virtual ~Correlator() = default;

    void set_templates(const TemplateSet& templates);

    /// Calls `take` once for each window, on any thread.
    void scores(std::span<const Image> windows, const MapsObserver& take);

    /// Each template's highest peak in each window, as [window][template].
    std::vector<std::optional<Peak>> peaks(std::span<const Image> windows);

    [[nodiscard]] virtual CorrelationReport report() const = 0;
    [[nodiscard]] const CorrelationSizes& sizes() const { return sizes_; }

protected:
    explicit Correlator(const CorrelationSizes& sizes) : sizes_(sizes) {}

    [[nodiscard]] int template_count() const { return template_count_; }

private:
    virtual void load_templates(const TemplateSet& templates) = 0;
    virtual void compute_scores(std::span<const Image> windows, const MapsObserver& take) = 0;
    virtual void compute_peaks(std::span<const Image> windows, std::span<std::optional<Peak>> peaks) = 0;
    void check(std::span<const Image> windows) const;

    CorrelationSizes sizes_;
    int template_count_ = 0;
};

}  // namespace conetrack
