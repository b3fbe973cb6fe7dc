#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/slices.h"
#include "recon/fdk.h"

namespace conetrack {

struct PreviewRequest {
    ScanGeometry geometry;
    Grid grid;
    FdkOptions options;  ///< Its calibration and precision are not used.
    Vector3 through_mm = Vector3::Zero();
};

/// Which of a scan's pixels a preview uses.
struct Thinning {
    int bin = 1;
    int views = 0;

    bool operator==(const Thinning&) const = default;
};

struct PreviewPicture {
    Slices slices;
    Thinning thinning;
    FbpReport report;
    double seconds = 0;  ///< Without loading and compiling.
};

/// FDK of just three slices, from projections that are kept on a device. The device and the source must outlive it.
class Preview {
public:
    enum class Detail : std::uint8_t {
        draft,  ///< With pixels binned, views left out and voxels enlarged until the device keeps up with a drag.
        full,   ///< As `fdk` gives, unless the scan has to be thinned to fit the device.
    };

    Preview(Device& device, const ProjectionSource& source, PixelCalibration calibration);

    /// Whether `full` would take long enough for a draft to be worth showing first.
    [[nodiscard]] bool needs_draft(const PreviewRequest& request) const;

    /// The first call for each detail reads the projections.
    PreviewPicture reconstruct(const PreviewRequest& request, Detail detail, const Progress& progress = {});

private:
    struct Level {
        Thinning thinning;
        std::unique_ptr<ResidentScan> scan{};
        std::optional<PreviewRequest> filtered_for{};
        double filter_seconds = 0;
        double backprojection_seconds = 0;

        [[nodiscard]] bool is_filtered_for(const PreviewRequest& request) const;
    };

    Device* device_;
    const ProjectionSource* source_;
    PixelCalibration calibration_;
    Level full_;
    Level draft_;
};

}  // namespace conetrack
