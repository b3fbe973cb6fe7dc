#include "kernels/fbp/slabs.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <vector>

#include "core/memory.h"
#include "core/numbers.h"
#include "kernels/fbp/band_source.h"

namespace conetrack {
namespace {

/// Hands out slices from the outside in, or from the bottom up.
class SlabCutter {
public:
    SlabCutter(const FbpPlan& plan, const SlabTerms& terms)
        : rows_(plan, terms.reads_whole_views), terms_(&terms), views_(plan.backprojection.view_count()) {
        const Bands all = plan.wanted_slices();
        folded_ = terms.folds && all.first + all.end() == plan.backprojection.size[2];
        if (const int half = all.count / 2; all.gap != 0 && !folded_) {
            rest_ = {{.first = all.end() - half, .count = half}, {.first = all.first, .count = half}};
        } else {
            rest_ = {all};
        }
        std::erase_if(rest_, [](Bands bands) { return bands.count <= 0; });
    }

    [[nodiscard]] bool is_done() const { return rest_.empty(); }

    /// Throws LimitError unless every slice fits in some slab. The outermost need the most rows.
    void check_room() const {
        std::size_t least = 0;
        for (const Bands bands : rest_) {
            const Slab last = rows_.slab({.first = bands.end() - 1, .count = 1}, false);
            least = std::max({least, terms_->bytes_needed(outer(bands, 1), 1), terms_->bytes_needed(last, 1)});
        }
        if (least > terms_->budget_bytes) {
            throw LimitError(fmt::format("this reconstruction needs at least {} of memory, and may take {}",
                                         memory_text(static_cast<double>(least + terms_->held_bytes)),
                                         memory_text(static_cast<double>(terms_->budget_bytes + terms_->held_bytes))));
        }
    }

    [[nodiscard]] std::pair<Slab, int> next() const {
        const Bands rest = rest_.back();
        const int layers = folded_ ? divide_up(rest.count, 2) : rest.count;
        if (const Slab all = outer(rest, layers); fits(all)) {
            return {all, batch_for(all)};
        }
        check_room();
        const auto depths = std::views::iota(1, layers);
        int most = static_cast<int>(
            std::ranges::partition_point(depths, [&](int depth) { return fits(outer(rest, depth)); }) - depths.begin());
        if (most == 0) {
            return {outer(rest, 1), 1};
        }
        const int whole_step = terms_->depth_step / (folded_ ? 2 : 1);
        const int step = most >= whole_step ? whole_step : 1;
        most -= most % step;
        const Slab slab = outer(rest, round_up(divide_up(layers, divide_up(layers, most)), step));
        return {slab, batch_for(slab)};
    }

    void remove(const Slab& slab) {
        Bands& rest = rest_.back();
        rest.first += slab.slices.count / (folded_ ? 2 : 1);
        rest.count -= slab.slices.count;
        if (rest.count == 0) {
            rest_.pop_back();
        }
    }

private:
    /// A layer is a slice, with its mirror image where slabs fold.
    [[nodiscard]] Slab outer(Bands bands, int layers) const {
        const int count = std::min(folded_ ? 2 * layers : layers, bands.count);
        const int gap = folded_ ? bands.count + bands.gap - count : 0;
        return rows_.slab({.first = bands.first, .count = count, .gap = gap}, folded_);
    }

    /// Views take at most a quarter of the memory, since deep slabs save more than long batches.
    [[nodiscard]] int batch_for(const Slab& slab) const {
        const int best = std::min(terms_->best_batch_views, views_);
        const std::size_t for_one = terms_->bytes_needed(slab, 1);
        const std::size_t for_each = std::max<std::size_t>((terms_->bytes_needed(slab, best) - for_one) / best, 1);
        const auto fitting = static_cast<int>(std::clamp<std::size_t>(terms_->budget_bytes / 4 / for_each, 1, best));
        return fitting == best ? best : even_batch(views_, fitting);
    }

    [[nodiscard]] bool fits(const Slab& slab) const {
        return terms_->bytes_needed(slab, batch_for(slab)) <= terms_->budget_bytes;
    }

    SlabRows rows_;
    const SlabTerms* terms_;
    int views_;
    bool folded_ = false;
    std::vector<Bands> rest_;  ///< The last comes first.
};

}  // namespace

int even_batch(int views, int most) {
    const int step = most >= 4 ? 4 : 1;
    return round_up(divide_up(views, divide_up(views, most - most % step)), step);
}

FbpReport run_in_slabs(const FbpPlan& plan, const ProjectionSource& source, SlabTerms terms,
                       const std::function<FbpReport(const SlabJob&, const Progress&)>& run, const Progress& progress) {
    constexpr std::string_view stage = "Reconstructing";
    const int rows = plan.filter.panel.rows;
    const double slices = plan.wanted_slices().count;
    FbpReport report;
    int done = 0;
    for (SlabCutter cutter(plan, terms); !cutter.is_done();) {
        const auto [slab, batch_views] = cutter.next();
        progress.report(stage, done / slices);
        std::optional<BandSource> band;
        if (slab.read.count < rows) {
            band.emplace(plan, source, slab.read);
        }
        const SlabJob job{.slab = slab,
                          .batch_views = batch_views,
                          .source = band ? &*band : &source,
                          .calibration = band ? &band->calibration() : &plan.calibration,
                          .correction = band ? &band->correction() : &plan.correction,
                          .filter = filter_of(plan, slab),
                          .backprojection = backprojection_of(plan, slab)};
        try {
            report.add(run(job, progress.part(stage, done / slices, (done + slab.slices.count) / slices)));
        } catch (const OutOfMemory&) {
            if (slab.slices.count <= 2 && batch_views == 1) {
                throw;
            }
            terms.budget_bytes = terms.bytes_needed(slab, batch_views) / 3 * 2;
            continue;
        }
        ++report.slabs;
        report.scans_read += static_cast<double>(slab.read.count) / rows;
        done += slab.slices.count;
        cutter.remove(slab);
    }
    progress.report(stage, 1);
    return report;
}

std::pair<Slab, int> first_slab(const FbpPlan& plan, const SlabTerms& terms) {
    return SlabCutter(plan, terms).next();
}

}  // namespace conetrack
