#pragma once

#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "kernels/correlation/product_plan.h"
#include "kernels/cuda/gpu.h"
#include "kernels/specialiser/tuning_store.h"

namespace conetrack {

class CudaCorrelator final : public Correlator {
public:
    CudaCorrelator(Gpu& gpu, const CorrelationSizes& sizes, ProductPlan plan, CorrelationReport report);

    [[nodiscard]] CorrelationReport report() const override;

private:
    /// The way from prepared windows to results, for one chunk at a time.
    struct Lane {
        DeviceBuffer products;
        std::unique_ptr<FftPlan> columns;
        std::unique_ptr<FftPlan> rows;
        Event done;
        Stream stream;
    };

    /// The number of windows and of templates, and whether maps are wanted.
    using Work = std::tuple<int, int, bool>;

    void load_templates(const TemplateSet& templates) override;
    void compute_scores(std::span<const Image> windows, const MapsObserver& take) override;
    void compute_peaks(std::span<const Image> windows, std::span<std::optional<Peak>> peaks) override;

    /// Calls `collect` with each batch's first window and their number, once its results are on the host.
    void run(std::span<const Image> windows, bool wants_maps, const std::function<void(int, int)>& collect);
    void launch(int windows, bool wants_maps) const;
    void launch_chunk(const Lane& lane, int first, int windows, bool wants_maps) const;

    Gpu* gpu_;
    ProductPlan plan_;
    CorrelationReport report_;
    Kernel pack_;
    Kernel measure_;
    Kernel prepare_;
    Kernel normalise_;
    Kernel multiply_;
    Kernel finish_;
    std::optional<FftPlan> template_fft_;
    std::optional<FftPlan> window_fft_;

    PinnedBuffer host_templates_;  ///< TemplateFacts, the pixels, and the mask's blocks.
    PinnedBuffer host_windows_;
    PinnedBuffer host_peaks_;
    PinnedBuffer host_maps_;
    DeviceBuffer templates_;
    DeviceBuffer packed_;
    DeviceBuffer windows_;
    DeviceBuffer levels_;
    DeviceBuffer prepared_;
    DeviceBuffer row_sums_;
    DeviceBuffer inverse_norms_;
    std::vector<Lane> lanes_;
    std::map<Work, Owned<CUgraphExec>> graphs_;
    Event measured_;
    Event normalised_;
    Event transformed_;
    Event started_;
    Event ended_;
    Stream stream_;
};

/// With the form `fastest`, sizes unlike any that were tuned are measured now, and the winner is stored.
std::unique_ptr<Correlator> make_cuda_correlator(Gpu& gpu, TuningStore& tuning, std::size_t budget_bytes,
                                                 const CorrelationSizes& sizes, CorrelationForm form);

}  // namespace conetrack
