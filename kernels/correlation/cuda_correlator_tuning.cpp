#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/stopwatch.h"
#include "kernels/correlation/cpu_correlator.h"
#include "kernels/correlation/cuda_correlator.h"

namespace conetrack {
namespace {

std::vector<Image> noise_images(int count, PanelSize size, unsigned first_seed) {
    std::vector<Image> images;
    images.reserve(count);
    for (int index = 0; index < count; ++index) {
        images.emplace_back(
            Eigen::Map<const Image>(noise(size.pixels(), first_seed + index).data(), size.rows, size.columns));
    }
    return images;
}

/// Those of the last window, which any error of indexing reaches.
std::vector<float> last_scores(const std::vector<std::optional<Peak>>& peaks, int templates) {
    std::vector<float> scores(templates);
    std::ranges::transform(std::span(peaks).last(templates), scores.begin(), [](const std::optional<Peak>& peak) {
        return peak ? static_cast<float>(peak->score) : no_match;
    });
    return scores;
}

TuningResult measure(Gpu& gpu, std::size_t budget_bytes, const CorrelationSizes& sizes, const SearchSpace& space) {
    const auto plan_of = [&](const Parameters& parameters) {
        return ProductPlan::of(sizes, parameters, gpu.properties(), budget_bytes);
    };
    const TemplateSet templates(noise_images(sizes.templates, sizes.pattern, 0));
    const std::vector<Image> windows = noise_images(plan_of(space.default_choice).batch, sizes.window, sizes.templates);
    const auto host = make_cpu_correlator(fastest_simd_target(), sizes, CorrelationForm::fastest);
    host->set_templates(templates);
    const auto run = [&](const Parameters& parameters) {
        CudaCorrelator correlator(gpu, sizes, plan_of(parameters), {});
        correlator.set_templates(templates);
        Trial trial{.seconds = std::numeric_limits<double>::infinity(),
                    .output = last_scores(correlator.peaks(windows), sizes.templates)};
        for (int repeat = 0; repeat < (windows.size() > 1 ? 3 : 20); ++repeat) {
            const Stopwatch stopwatch;
            correlator.peaks(windows);
            const double kernels = correlator.report().kernel_seconds;
            trial.seconds = std::min(trial.seconds, kernels > 0 ? kernels : stopwatch.seconds());
        }
        return trial;
    };
    return search(space,
                  {.build = [&](const Parameters& parameters) { gpu.prepare(plan_of(parameters).spec); },
                   .run = run,
                   .reference = last_scores(host->peaks(std::span(windows).last(1)), sizes.templates),
                   .tolerance = 1e-3},
                  {});
}

}  // namespace

std::unique_ptr<Correlator> make_cuda_correlator(Gpu& gpu, TuningStore& tuning, std::size_t budget_bytes,
                                                 const CorrelationSizes& sizes, CorrelationForm form) {
    const Stopwatch compiling;
    const SearchSpace space = ProductPlan::search_space(sizes, form, gpu.properties(), budget_bytes);
    if (space.candidates.empty()) {
        throw LimitError(
            fmt::format("matching {} templates in windows of {} x {} pixels does not fit in the GPU's {} MB",
                        sizes.templates, sizes.window.columns, sizes.window.rows, budget_bytes / 1000000));
    }
    if (form == CorrelationForm::fastest && space.candidates.size() > 1 &&
        tuning.choose(space).origin == Choice::Origin::untuned) {
        try {
            tuning.store(measure(gpu, budget_bytes, sizes, space));
        } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): the winner is still kept in memory.
        }
    }
    const Choice choice = tuning.choose(space);
    ProductPlan plan = ProductPlan::of(sizes, choice.parameters, gpu.properties(), budget_bytes);
    constexpr std::array names{"", "direct", "tensor cores", "FFT"};
    std::string variant = fmt::format("{}, {}, {}", names.at(static_cast<std::size_t>(plan.form)),
                                      describe(choice.origin), describe(choice.parameters));
    gpu.prepare(plan.spec);
    return std::make_unique<CudaCorrelator>(
        gpu, sizes, std::move(plan),
        CorrelationReport{.variant = std::move(variant), .compile_seconds = compiling.seconds()});
}

}  // namespace conetrack
