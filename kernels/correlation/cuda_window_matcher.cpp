#include "kernels/correlation/cuda_window_matcher.h"

#include <oneapi/tbb/parallel_invoke.h>

#include <algorithm>
#include <bit>

#include "core/numbers.h"

namespace conetrack {
namespace {

constexpr int longest_band = 11;
constexpr std::size_t piece_bytes = 1U << 20U;

/// The last band of shifts reads past the search.
int border_of(const MatchPlan& plan) {
    return std::max(plan.search, MatchPlan::near_search) + longest_band;
}

struct MatchKernel {
    Kernel kernel;
    Launch launch;

    MatchKernel(Gpu& gpu, const KernelSpec& spec, int windows) : kernel(gpu.kernel(spec, "match")) {
        const int shifts = 2 * spec.constants.at("search") + 1;
        launch = {.blocks = {windows, 1, 1},
                  .threads = spec.constants.at("block_threads"),
                  .shared_bytes = static_cast<int>(sizeof(float)) * shifts * shifts};
        kernel.allow_shared_bytes(launch.shared_bytes);
    }
};

class CudaWindowMatcher final : public WindowMatcher {
public:
    CudaWindowMatcher(Gpu& gpu, const MatchPlan& plan)
        : gpu_(&gpu),
          grid_(plan.grid),
          image_bytes_(sizeof(float) * grid_.image_columns * grid_.image_rows),
          far_(gpu, window_spec(plan, false), grid_.count()),
          near_(gpu, window_spec(plan, true), grid_.count()),
          deform_(far_.kernel.sibling("deform")),
          host_(gpu.driver(), 2 * piece_bytes),
          copied_{Event(gpu.driver()), Event(gpu.driver())},
          host_peaks_(gpu.driver(), sizeof(PeakScores) * grid_.count()),
          images_(gpu.allocate(2 * image_bytes_)),
          lines_(gpu.allocate(2 * sizeof(float) * grid_.image_columns * (grid_.rows() + 2 * NodeSpan::margin))),
          peaks_(gpu.allocate(sizeof(PeakScores) * grid_.count())),
          stream_(gpu.driver()) {
        const int border = border_of(plan);
        const std::size_t bytes = sizeof(float) * (grid_.image_columns + 2 * border) * (grid_.image_rows + 2 * border);
        bordered_ = gpu.allocate(bytes);
        stream_.zero(bordered_.address(), bytes);
    }

    std::vector<PeakScores> match(const Image& first, const Image& second) override {
        upload(first, images_.address());
        upload(second, images_.address() + image_bytes_);
        return run(far_, images_.address() + image_bytes_, 0);
    }

    std::vector<PeakScores> refine(const Deformation& field) override {
        upload(field.lines(), lines_.address());
        return run(near_, images_.address() + image_bytes_, lines_.address());
    }

    std::vector<PeakScores> match_itself() override { return run(near_, images_.address(), 0); }

private:
    /// In pieces that stay in the cache. Locking pages for whole images would take longer than several pairs.
    void upload(const Image& image, CUdeviceptr to) {
        gpu_->bind();
        const auto from = std::as_bytes(std::span(image.data(), image.size()));
        for (std::size_t done = 0; done < from.size(); done += piece_bytes) {
            const std::size_t slot = pieces_++ % copied_.size();
            const std::span staged =
                host_.bytes().subspan(slot * piece_bytes, std::min(piece_bytes, from.size() - done));
            copied_.at(slot).wait();
            std::ranges::copy(from.subspan(done, staged.size()), staged.begin());
            stream_.upload(staged, to + done);
            stream_.record(copied_.at(slot));
        }
    }

    std::vector<PeakScores> run(const MatchKernel& matching, CUdeviceptr second, CUdeviceptr lines) {
        gpu_->bind();
        stream_.launch(deform_, {.blocks = {divide_up(grid_.image_columns, 128), grid_.image_rows, 1}, .threads = 128},
                       grid_, second, lines, bordered_.address());
        stream_.launch(matching.kernel, matching.launch, grid_, images_.address(), bordered_.address(),
                       peaks_.address());
        stream_.download(peaks_.address(), host_peaks_.bytes());
        stream_.finish();
        const auto peaks = host_peaks_.as<PeakScores>();
        return {peaks.begin(), peaks.end()};
    }

    Gpu* gpu_;
    WindowGrid grid_;
    std::size_t image_bytes_;
    MatchKernel far_;
    MatchKernel near_;
    Kernel deform_;
    PinnedBuffer host_;
    std::array<Event, 2> copied_;
    std::size_t pieces_ = 0;
    PinnedBuffer host_peaks_;
    DeviceBuffer images_;
    DeviceBuffer lines_;
    DeviceBuffer peaks_;
    DeviceBuffer bordered_;
    Stream stream_;
};

}  // namespace

KernelSpec window_spec(const MatchPlan& plan, bool refining) {
    const int search = refining ? MatchPlan::near_search : plan.search;
    const int shifts = 2 * search + 1;
    const int bands = divide_up(shifts, longest_band);
    const int items = shifts * bands;
    // Few shifts would leave a block idle, so several threads share each one's columns.
    const auto parts = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(256 / items, 1, 8))));
    const int rounds = divide_up(items * parts, 256);
    return {.source = "kernels/correlation/windows.cu",
            .constants = {{"window", plan.grid.window},
                          {"search", search},
                          {"border", border_of(plan)},
                          {"band", divide_up(shifts, bands)},
                          {"parts", parts},
                          {"block_threads", round_up(divide_up(items * parts, rounds), 32)}},
            .shape = shape_fields(plan.grid)};
}

std::unique_ptr<WindowMatcher> make_cuda_window_matcher(Gpu& gpu, const MatchPlan& plan) {
    tbb::parallel_invoke([&] { gpu.prepare(window_spec(plan, false)); }, [&] { gpu.prepare(window_spec(plan, true)); });
    return std::make_unique<CudaWindowMatcher>(gpu, plan);
}

}  // namespace conetrack
