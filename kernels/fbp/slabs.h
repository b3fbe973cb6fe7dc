#pragma once

#include <cstddef>
#include <functional>

#include "core/progress.h"
#include "kernels/fbp/slab_rows.h"

namespace conetrack {

/// What cutting a volume into slabs has to know of a device.
struct SlabTerms {
    std::size_t budget_bytes;
    std::size_t held_bytes = 0;  ///< What else counts towards the user's limit, for the message if nothing fits.
    int depth_step;              ///< Slabs are fastest with a multiple of this many slices.
    bool folds;                  ///< A slab may be two bands, each other's mirror image.
    bool reads_whole_views = false;

    /// With batches of this many views.
    std::function<std::size_t(const Slab& slab, int batch_views)> bytes_needed;
    int best_batch_views;
};

/// A slab, and all that it reads.
struct SlabJob {
    Slab slab;
    int batch_views;
    const ProjectionSource* source;
    const PixelCalibration* calibration;
    const CorrectionPlan* correction;
    RowFilterPlan filter;
    BackprojectionPlan backprojection;
};

/// At most `most` views, and about as many in the last batch. Half precision adds views in fours, so with a multiple of
/// that, every size of batch rounds alike.
int even_batch(int views, int most);

/// Makes the plan's slices in as few slabs as fit, each a pass over the rows that it needs. After an OutOfMemory from
/// `run` it goes on with smaller ones. Throws LimitError, with the need, if not even the smallest fits.
FbpReport run_in_slabs(const FbpPlan& plan, const ProjectionSource& source, SlabTerms terms,
                       const std::function<FbpReport(const SlabJob&, const Progress&)>& run, const Progress& progress);

/// The one with which `run_in_slabs` would start, and its batch.
std::pair<Slab, int> first_slab(const FbpPlan& plan, const SlabTerms& terms);

}  // namespace conetrack
