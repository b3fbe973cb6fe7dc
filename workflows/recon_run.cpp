#include "workflows/recon_run.h"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <future>
#include <thread>
#include <utility>

#include "core/memory.h"
#include "core/stopwatch.h"
#include "workflows/cluster.h"
#include "workflows/output_form.h"
#include "workflows/recon_job.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

/// Before any device has a say: the steps of Preparation hold some whole views.
void check_room_to_prepare(const ReconSettings& settings, const ProjectionSource& source, std::size_t limit_bytes) {
    const std::size_t views = settings.corrections.rings ? 40 : 10;
    const std::size_t bytes = source.held_bytes() + views * sizeof(float) * source.shape().panel.pixels();
    if (limit_bytes != 0 && bytes > limit_bytes) {
        throw LimitError(fmt::format("{}: looking at these images needs {} of memory, but the limit is {}{}",
                                     settings.input.scan.string(), memory_text(static_cast<double>(bytes)),
                                     memory_text(static_cast<double>(limit_bytes)),
                                     source.held_bytes() != 0 ? "; an uncompressed stack is read in parts" : ""));
    }
}

/// One process's part in a job.
class Rank {
public:
    Rank(const ReconSettings& settings, Cluster& cluster, JobListener listener)
        : cluster_(&cluster),
          listener_(std::move(listener)),
          options_(device_options(settings.compute)),
          threads_(host_threads(settings.compute)) {
        options_.machine = cluster.rank_on_machine();
        // A GPU takes tenths of a second to open and to close, which pass while files are read and written.
        opening_ = std::async(std::launch::async, open_device, options_);
    }

    void lead(const ReconSettings& settings) {
        const Stopwatch stopwatch;
        Preparation preparation = open_scan(settings);
        ReconOutputs outputs(settings, preparation.place(settings.input, listener_));
        const PreparedScan prepared = preparation.prepare(settings, listener_);
        Grid grid = recon_grid(settings, prepared.scan);
        open_device_for(prepared, grid);
        listener_.note(describe(prepared.scan));
        note_assumptions(settings.input, prepared.scan.stack, listener_);
        const int ranks = works_in_slabs(settings) ? cluster_->rank().count : 1;
        if (ranks < cluster_->rank().count) {
            listener_.warning("only plain FDK is shared between ranks, so one does all of this job");
        }
        const std::string workers =
            device_->info().name +
            (cluster_->is_launched() ? fmt::format(", {} rank{}", ranks, ranks > 1 ? "s" : "") : "");
        const bool is_small = grid.bytes() < device_->host_budget() / 4;
        grid = works_in_slabs(settings) && (ranks > 1 || outputs.takes_slices() || !is_small)
                   ? through_disk(prepared, grid, outputs)
                   : through_memory(prepared, outputs);
        listener_.note(fmt::format("Wrote {}: {}{}, in {:.2f} s on {}", settings.output.string(),
                                   prepared.signal ? fmt::format("{} phases of ", prepared.bins.count()) : "",
                                   describe(grid), stopwatch.seconds(), workers));
    }

    /// With the leader's settings, in which all that had to be found is given.
    void follow(const ComputeSettings& compute) {
        const Json order = cluster_->broadcast({}, listener_.progress);
        if (order.is_null()) {
            return;
        }
        auto settings = read_settings<ReconSettings>(SettingsReader(order.at("settings")));
        settings.compute = compute;
        const PreparedScan prepared = open_scan(settings).prepare(settings, listener_);
        const Grid grid = recon_grid(settings, prepared.scan);
        if (order.at("size") != grid.size) {
            throw FileError(settings.input.scan, "is not the same on the machines of all ranks");
        }
        open_device_for(prepared, grid);
        write_share(
            prepared, grid,
            {.file = order.at("file").get<std::string>(), .offset = order.at("offset"), .output = settings.output});
    }

private:
    Preparation open_scan(const ReconSettings& settings) {
        Preparation preparation(threads_.execute([&] { return open_projections(settings.input, listener_); }));
        check_room_to_prepare(settings, *preparation.stack().source, options_.memory_limit_bytes);
        return preparation;
    }

    void open_device_for(const PreparedScan& prepared, const Grid& grid) {
        constexpr double many_updates = 4e12;  // A job with fewer is over before more GPUs have opened.
        device_ = announce(opening_.get(), listener_);
        const double updates =
            static_cast<double>(grid.voxels()) * prepared.scan.geometry.view_count() / cluster_->rank().count;
        if (options_.name == "auto" && device_->info().is_gpu() && works_in_slabs(prepared.settings) &&
            updates > many_updates) {
            options_.name = "cuda:all";
            device_ = open_device(options_).device;
        }
        if (options_.memory_limit_bytes != 0) {
            malloc_trim(0);
        }
        device_->hold_on_host(held_bytes(prepared));
    }

    ReconRecord write_share(const PreparedScan& prepared, const Grid& grid, const VoxelPlace& place) {
        RawVolume voxels(grid, place, cluster_->rank().count > 1);
        HounsfieldSink in_hounsfield(voxels, prepared.settings.hounsfield.scale());
        VolumeSink& sink = wants_hounsfield(prepared.settings) ? static_cast<VolumeSink&>(in_hounsfield) : voxels;
        ReconRecord record = reconstruct_share(prepared, *device_, sink, cluster_->rank(), listener_);
        voxels.close();
        cluster_->wait_for_all(listener_.progress);
        return record;
    }

    Grid through_disk(const PreparedScan& prepared, const Grid& grid, ReconOutputs& outputs) {
        grid.validate();
        const VoxelPlace place = outputs.reserve(grid);
        SettingsWriter settled(true);
        ReconSettings::visit(prepared.settings, settled);
        cluster_->broadcast({{"settings", settled.values()},
                             {"size", grid.size},
                             {"file", fs::absolute(place.file).string()},
                             {"offset", place.offset}},
                            listener_.progress);
        const ReconRecord record = write_share(prepared, grid, place);
        // A thread that encodes a slice holds about four.
        tbb::task_arena writers(static_cast<int>(
            std::clamp<std::size_t>(device_->host_budget() / (4 * grid.slice_bytes()), 1, threads_.max_concurrency())));
        const std::jthread closing([this] { device_.reset(); });
        return writers.execute([&] { return outputs.write_reserved(grid, record.json, listener_.progress); });
    }

    Grid through_memory(const PreparedScan& prepared, ReconOutputs& outputs) {
        cluster_->broadcast({}, listener_.progress);
        std::vector<Volume> volumes = empty_volumes(prepared, *device_);
        const ReconRecord record = reconstruct(prepared, *device_, volumes, listener_);
        const std::jthread closing([this] { device_.reset(); });
        return threads_.execute([&] {
            return outputs.write(std::move(volumes), prepared.bins, prepared.settings.hounsfield.scale(), record.json,
                                 listener_.progress);
        });
    }

    Cluster* cluster_;
    JobListener listener_;
    DeviceOptions options_;
    tbb::task_arena threads_;
    std::future<OpenedDevice> opening_;
    std::unique_ptr<Device> device_;
};

void run_on(Cluster& cluster, const ReconSettings& settings, const JobListener& listener) {
    if (cluster.rank().index != 0) {
        Rank(settings, cluster, {.progress = listener.progress}).follow(settings.compute);
        return;
    }
    check_recon_settings(settings, listener);
    ReconOutputs::check_names(settings);
    Rank(settings, cluster, listener).lead(settings);
}

}  // namespace

void run_recon(const ReconSettings& settings, const JobListener& listener) {
    Cluster alone;
    run_on(alone, settings, listener);
}

void run_recon_on_ranks(const ReconSettings& settings, const JobListener& listener) {
    Cluster cluster((fs::current_path() / settings.output).lexically_normal().string());
    run_on(cluster, settings, listener);
}

}  // namespace conetrack
