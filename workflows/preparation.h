#pragma once

#include <memory>
#include <vector>

#include "recon/axis_finder.h"
#include "recon/calibration.h"
#include "recon/coarse_scan.h"
#include "workflows/breathing.h"
#include "workflows/motion_track.h"
#include "workflows/scan.h"
#include "workflows/settings_list.h"

namespace conetrack {

/// All that has to be known of a scan before its views stream through a device.
struct PreparedScan {
    ReconSettings settings;  ///< With numbers in place of all that was to be found.
    Scan scan;
    std::shared_ptr<const Calibration> calibration;
    Corrections corrections;
    std::optional<TargetMotion> motion{};
    std::shared_ptr<const BreathingSignal> signal{};  ///< With `bins`, only for a 4D reconstruction.
    PhaseBins bins{};

    [[nodiscard]] int volume_count() const { return std::max(bins.count(), 1); }
};

/// Takes a scan through the steps that look at its pixels: calibration, axis, rings, cupping, water, motion and
/// breathing. Each step is kept until a setting that it depends on changes. It serves one thread at a time.
class Preparation {
public:
    explicit Preparation(ImageStack stack) : stack_(std::move(stack)) {}

    [[nodiscard]] const ImageStack& stack() const { return stack_; }

    /// With the geometry as it is given, which may still lack its axis. It does not tell the coverage's warnings.
    Scan place(const ScanSettings& settings, const JobListener& listener);

    PreparedScan prepare(const ReconSettings& settings, const JobListener& listener);

private:
    using Key = std::vector<SettingValue>;

    template <class Value>
    class Kept {
    public:
        template <class Make>
        const std::shared_ptr<const Value>& get(Key key, const Make& make) {
            if (!value_ || key != key_) {
                value_ = std::make_shared<const Value>(make());
                key_ = std::move(key);
            }
            return value_;
        }

    private:
        Key key_;
        std::shared_ptr<const Value> value_;
    };

    void settle_axis(PreparedScan& prepared, const JobListener& listener);
    void settle_corrections(PreparedScan& prepared, const JobListener& listener);
    void settle_water(PreparedScan& prepared, const JobListener& listener);
    void settle_bins(PreparedScan& prepared, const JobListener& listener);
    const CoarseScan& coarse(const PreparedScan& prepared, const JobListener& listener);

    ImageStack stack_;
    Kept<GeometrySource> geometry_;
    Kept<Calibration> calibration_;
    Kept<AxisCorrection> axis_;
    Kept<Image> rings_;
    Kept<std::shared_ptr<const Image>> beam_;
    Kept<CoarseScan> coarse_;
    Kept<Corrections> cupping_;
    Kept<HounsfieldScale> water_;
    Kept<MotionTrack> track_;
    Kept<BreathingSignal> signal_;
};

/// For jobs that have only a scan's settings: with its axis found, if `recon` would find it.
Scan prepared_scan(ImageStack stack, const ScanSettings& settings, const JobListener& listener);

/// Whether `prepare` looks for the axis.
bool seeks_axis(const ScanSettings& settings, const GeometrySource& source);

}  // namespace conetrack
