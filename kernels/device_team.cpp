#include "kernels/device_team.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <numeric>
#include <thread>

#include "kernels/correlation/window_matcher.h"
#include "kernels/workspace/workspace.h"

namespace conetrack {
namespace {

/// What the workers of one job have done. The first failure stops the others.
class Teamwork {
public:
    Teamwork(int shares, const Progress& progress) : progress_(&progress), fractions_(shares) {}

    void work(Device& device, FbpPlan plan, const ProjectionSource& source, VolumeSink& sink) {
        const Bands all = plan.wanted_slices();
        const auto shares = static_cast<int>(fractions_.size());
        try {
            for (int share = next_share_++; share < shares; share = next_share_++) {
                plan.slices = all;
                plan.slices = share_of_slices(plan, {.index = share, .count = shares});
                const FbpReport part = device.filtered_backprojection(plan, source, sink, progress_of(share));
                const std::scoped_lock lock(mutex_);
                report_.add(part);
            }
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            failure_ = failure_ ? failure_ : std::current_exception();
            stop_.request_stop();
        }
    }

    /// Once all have ended.
    [[nodiscard]] FbpReport result() const {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        return report_;
    }

private:
    Progress progress_of(int share) {
        return {[this, share](std::string_view stage, double fraction) {
                    const std::scoped_lock lock(mutex_);
                    fractions_[share] = fraction / static_cast<double>(fractions_.size());
                    progress_->report(stage, std::reduce(fractions_.begin(), fractions_.end()));
                },
                stop_.get_token()};
    }

    const Progress* progress_;
    std::vector<double> fractions_;
    std::atomic<int> next_share_ = 0;
    std::mutex mutex_;
    std::stop_source stop_;
    std::exception_ptr failure_;
    FbpReport report_;
};

class DeviceTeam final : public Device {
public:
    DeviceTeam(std::vector<std::unique_ptr<Device>> members, const DeviceOptions& options)
        : Device(fastest_simd_target(), options), members_(std::move(members)) {}

    [[nodiscard]] DeviceInfo info() const override {
        DeviceInfo all = first().info();
        for (const auto& member : std::span(members_).subspan(1)) {
            all.name += "," + member->info().name;
            all.description += "; " + member->info().description;
        }
        return all;
    }

    [[nodiscard]] bool has_half_precision() const override {
        return std::ranges::any_of(members_, &Device::has_half_precision);
    }

    void hold_on_host(std::size_t bytes) override {
        Device::hold_on_host(bytes);
        first().hold_on_host(bytes);
    }

    FbpReport filtered_backprojection(const FbpPlan& plan, const ProjectionSource& source, VolumeSink& sink,
                                      const Progress& progress) override {
        // Each sees the others' parts of the host's memory as held.
        const std::size_t others_bytes = host_budget() / members_.size() * (members_.size() - 1);
        const std::shared_ptr<void> restoring(nullptr, [this](void*) { first().hold_on_host(held_bytes()); });
        // Unequal devices take small shares in turn, so that the slowest does not end long after the rest.
        const bool are_alike = std::ranges::all_of(
            members_, [&](const auto& member) { return member->pace().slice_samples == pace().slice_samples; });
        Teamwork teamwork(static_cast<int>(members_.size()) * (are_alike ? 1 : 4), progress);
        {
            std::vector<std::jthread> workers;
            for (const auto& member : members_) {
                member->hold_on_host(held_bytes() + others_bytes);
                workers.emplace_back([&] { teamwork.work(*member, plan, source, sink); });
            }
        }
        return teamwork.result();
    }

    [[nodiscard]] std::size_t memory_budget() override { return first().memory_budget(); }
    [[nodiscard]] Pace pace() const override { return first().pace(); }
    std::vector<TuningResult> tune(const FbpPlan& plan, const Progress& progress) override {
        return first().tune(plan, progress);
    }
    [[nodiscard]] std::unique_ptr<ResidentScan> keep(const ProjectionSource& line_integrals,
                                                     const Progress& progress) override {
        return first().keep(line_integrals, progress);
    }
    ProjectionReport project(const VolumeSource& volume, const ScanGeometry& geometry, VolumeSink& stack,
                             const Progress& progress) override {
        return first().project(volume, geometry, stack, progress);
    }
    ProjectionReport backproject(const ProjectionSource& views, const ScanGeometry& geometry, const Grid& grid,
                                 VolumeSink& sink, const Progress& progress) override {
        return first().backproject(views, geometry, grid, sink, progress);
    }
    std::vector<TuningResult> tune_projection(const Grid& grid, const ScanGeometry& geometry,
                                              const Progress& progress) override {
        return first().tune_projection(grid, geometry, progress);
    }
    [[nodiscard]] std::unique_ptr<Workspace> workspace() override { return first().workspace(); }
    [[nodiscard]] std::unique_ptr<Correlator> correlator(const CorrelationSizes& sizes, CorrelationForm form) override {
        return first().correlator(sizes, form);
    }
    [[nodiscard]] std::unique_ptr<WindowMatcher> window_matcher(const MatchPlan& plan) override {
        return first().window_matcher(plan);
    }

private:
    [[nodiscard]] Device& first() const { return *members_.front(); }

    std::vector<std::unique_ptr<Device>> members_;
};

}  // namespace

std::unique_ptr<Device> team_of(std::vector<std::unique_ptr<Device>> members, const DeviceOptions& options) {
    return members.size() == 1 ? std::move(members.front()) : std::make_unique<DeviceTeam>(std::move(members), options);
}

}  // namespace conetrack
