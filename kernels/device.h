#pragma once

#include <oneapi/tbb/task_arena.h>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/progress.h"
#include "core/projection_source.h"
#include "core/volume.h"
#include "kernels/correlation/correlator.h"
#include "kernels/fbp/fbp_plan.h"
#include "kernels/projection/projection.h"
#include "kernels/slices/resident_scan.h"
#include "kernels/specialiser/tuner.h"

namespace conetrack {

/// $CONETRACK_CACHE, else conetrack/ in the user's cache folder. Empty if there is no home.
std::filesystem::path default_cache_folder();

struct DeviceOptions {
    std::string name = "auto";                                    ///< See `open_device`.
    int threads = 0;                                              ///< 0 for every core.
    std::filesystem::path cache_folder = default_cache_folder();  ///< Empty to keep nothing on disk.
    bool specialise = true;                                       ///< False builds the generic form of each GPU kernel.
    std::size_t memory_limit_bytes = 0;  ///< On the host, and on each GPU. 0 takes it from what is free.
    Share machine{};                     ///< Where several processes share this one's memory and GPUs.
};

struct DeviceInfo {
    std::string name;  ///< As DeviceOptions takes it.
    std::string description;

    [[nodiscard]] bool is_gpu() const { return name.starts_with("cuda"); }
};

/// About how much a device does while one picture is on the screen.
struct Pace {
    double filtered_pixels;
    double slice_samples;
};

class WindowMatcher;
class Workspace;
struct MatchPlan;

/// The operations that reconstruction and tracking are written against. A device runs one job at a time.
class Device {
public:
    virtual ~Device() = default;

    [[nodiscard]] virtual DeviceInfo info() const = 0;

    /// Whether a plan's Precision makes a difference here.
    [[nodiscard]] virtual bool has_half_precision() const = 0;

    /// The working memory that a job may take now, in bytes.
    [[nodiscard]] virtual std::size_t memory_budget() = 0;

    /// The memory that the caller keeps on the host during jobs, which counts towards the limit.
    virtual void hold_on_host(std::size_t bytes) { held_bytes_ = bytes; }

    /// What is left on the host for a job, of the limit or of the free memory.
    [[nodiscard]] std::size_t host_budget() const;

    /// Throws LimitError, naming `purpose` and the whole need, unless this many more bytes fit on the host.
    void check_host_room(double bytes, std::string_view purpose) const;

    [[nodiscard]] virtual Pace pace() const = 0;

    /// Streams the views through calibration, filter and backprojection, and then the volume to the sink.
    virtual FbpReport filtered_backprojection(const FbpPlan& plan, const ProjectionSource& source, VolumeSink& sink,
                                              const Progress& progress) = 0;

    /// Finds and stores the fastest parameters of each kernel that the plan uses.
    virtual std::vector<TuningResult> tune(const FbpPlan& plan, const Progress& progress) = 0;

    /// Reads float32 line integrals into the device's memory, which must have room for them and their filtered panels.
    [[nodiscard]] virtual std::unique_ptr<ResidentScan> keep(const ProjectionSource& line_integrals,
                                                             const Progress& progress) = 0;

    /// Line integrals by Joseph's method, with a slice of `stack` for each view. Outside the volume there is nothing.
    virtual ProjectionReport project(const VolumeSource& volume, const ScanGeometry& geometry, VolumeSink& stack,
                                     const Progress& progress) = 0;

    /// The exact adjoint of this device's `project`, for float32 views.
    virtual ProjectionReport backproject(const ProjectionSource& views, const ScanGeometry& geometry, const Grid& grid,
                                         VolumeSink& sink, const Progress& progress) = 0;

    /// Finds and stores the fastest parameters of `project`.
    virtual std::vector<TuningResult> tune_projection(const Grid& grid, const ScanGeometry& geometry,
                                                      const Progress& progress) = 0;

    /// For methods that pass over their arrays many times. It must not outlive the device, and uses the current
    /// oneTBB arena.
    [[nodiscard]] virtual std::unique_ptr<Workspace> workspace() = 0;

    /// It must not outlive the device. Several may then work at once, on different threads.
    [[nodiscard]] virtual std::unique_ptr<Correlator> correlator(const CorrelationSizes& sizes,
                                                                 CorrelationForm form) = 0;

    /// The same for a grid of windows, of which each has a template of its own.
    [[nodiscard]] virtual std::unique_ptr<WindowMatcher> window_matcher(const MatchPlan& plan) = 0;

    /// One that runs on the host, whatever the device. Any thread may call this at any time.
    [[nodiscard]] std::unique_ptr<Correlator> host_correlator(const CorrelationSizes& sizes,
                                                              CorrelationForm form = CorrelationForm::fastest) const;

    [[nodiscard]] int thread_count() const { return threads_.max_concurrency(); }

    /// Runs `work` so that oneTBB's algorithms within it use this device's host threads.
    template <class Work>
    auto with_threads(Work&& work) {
        return threads_.execute(std::forward<Work>(work));
    }

protected:
    Device(SimdTarget host_target, const DeviceOptions& options);

    [[nodiscard]] SimdTarget host_target() const { return host_target_; }
    [[nodiscard]] std::size_t memory_limit_bytes() const { return memory_limit_bytes_; }
    [[nodiscard]] std::size_t held_bytes() const { return held_bytes_; }

private:
    SimdTarget host_target_;
    tbb::task_arena threads_;
    std::size_t memory_limit_bytes_;
    int processes_;
    std::size_t held_bytes_ = 0;
};

struct OpenedDevice {
    std::unique_ptr<Device> device;
    std::string why_no_gpu;  ///< Set when "auto" had to take the CPU.
};

/// A name is auto, cpu, cpu:TARGET, cuda, cuda:N, cuda:all, or several of them with commas between, which then share
/// the slabs of FDK. Throws SettingError for a name that means nothing, and DeviceError for a device that cannot be
/// used.
OpenedDevice open_device(const DeviceOptions& options);

struct DeviceList {
    std::vector<DeviceInfo> usable;  ///< In the order in which "auto" prefers them.
    std::vector<std::string> problems;
};

DeviceList list_devices(const DeviceOptions& options = {});

}  // namespace conetrack
