#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/image.h"

namespace conetrack {

/// The score where a window is flat, so that correlation is undefined. It is below every real score.
inline constexpr float no_match = -2;

/// Templates of one size, each with its mean removed and its energy made 1.
class TemplateSet {
public:
    /// Only pixels where `mask` is not 0 count, if one is given. Throws SettingError for a flat template.
    explicit TemplateSet(const std::vector<Image>& templates, const Image& mask = {});

    /// Whether the image has enough contrast to be a template.
    static bool has_contrast(const Image& image);

    /// Consecutive pixels of one row of the mask.
    struct Run {
        int row;
        int first;
        int end;
    };

    [[nodiscard]] const std::vector<Image>& images() const { return images_; }
    [[nodiscard]] int rows() const { return static_cast<int>(images_.front().rows()); }
    [[nodiscard]] int columns() const { return static_cast<int>(images_.front().cols()); }
    [[nodiscard]] int count() const { return static_cast<int>(images_.size()); }
    [[nodiscard]] const std::vector<Run>& mask_runs() const { return runs_; }  ///< Empty without a mask.
    [[nodiscard]] double counted_pixels() const { return counted_pixels_; }

private:
    std::vector<Image> images_;
    std::vector<Run> runs_;
    double counted_pixels_ = 0;
};

enum class CorrelationForm : std::uint8_t { fastest, direct, fft };

/// Zero-mean normalised correlation of a set of templates with windows of one size. It serves one thread at a time.
class Correlator {
public:
    virtual ~Correlator() = default;

    /// One map for each template, valid until the next call. Entry (y, x) is for the template's corner at (x, y) of
    /// the window, and is in [-1, 1] or `no_match`.
    virtual const std::vector<Image>& scores(const Image& window) = 0;
};

struct Peak {
    Vector2 place;  ///< In the map, to a fraction of a pixel.
    double score = 0;
    bool on_border = false;  ///< The true peak may lie outside the search.
};

/// Fits a parabola along each axis.
Peak refine_peak(const Image& scores, int x, int y);

/// None if the whole map is `no_match`. Of equal scores, the first in reading order wins.
std::optional<Peak> highest_peak(const Image& scores);

/// The highest local maxima above 0, best first.
std::vector<Peak> highest_peaks(const Image& scores, int most);

}  // namespace conetrack
