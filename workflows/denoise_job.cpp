#include "workflows/denoise_job.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <future>

#include "core/stopwatch.h"
#include "datasets/planning_files.h"
#include "datasets/volume_writer.h"
#include "workflows/volume_meaning.h"

namespace conetrack {

void VolumeDenoiser::run(const Volume& volume, VolumeSink& sink, const Progress& progress) {
    const std::size_t slice_voxels = volume.grid().slice_voxels();
    device_->with_threads([&] {
        tbb::parallel_for(0, volume.grid().size[2], [&](int z) {
            if (std::ranges::count(volume.values().subspan(z * slice_voxels, slice_voxels), false, is_usable) > 0) {
                throw FileError(*file_, "has values that are NaN or infinite");
            }
        });
    });
    options_.noise = denoise(*device_, volume, sink, options_, progress);
}

void run_denoise(const DenoiseSettings& settings, const JobListener& listener) {
    const Stopwatch stopwatch;
    check_settings(settings);
    if (settings.volume.empty() || settings.output.empty()) {
        throw SettingError("name the volume to denoise, and with -o the one to write");
    }
    check_volume_name(settings.output);
    auto opening = std::async(std::launch::async, open_device, device_options(settings.compute));
    tbb::task_arena threads = host_threads(settings.compute);
    std::vector<Volume> volumes = threads.execute([&] { return read_volumes_at(settings.volume); });
    check_volume_name(settings.output, static_cast<int>(volumes.size()));
    const auto inputs = with_files_of({}, {settings.volume});
    check_outputs_apart({settings.output}, inputs);
    std::list<PendingFile> outputs;
    const PendingFile& file = outputs.emplace_back(settings.output);
    const Json meaning = VolumeMeaning::of(settings.volume, volumes.front()).json();

    const auto device = announce(opening.get(), listener);
    VolumeDenoiser denoiser(settings, *device);
    for (Volume& volume : volumes) {
        denoiser.run(volume, volume, listener.progress);
    }
    const double noise = denoiser.noise();
    if (!settings.noise) {
        listener.note(noise > 0 ? fmt::format("Measured noise of {:.3g}", noise)
                                : "Found no noise, and changed nothing");
    }
    threads.execute([&] { write_volumes(volumes, file); });
    outputs.emplace_back(record_file(settings.output))
        .write(settings_text(settings, common_record(*device, inputs, {{"noise", noise}, {"used", meaning}})));
    commit_all(outputs, listener.progress);
    listener.note(fmt::format("Wrote {}: {}, in {:.2f} s on {}", settings.output.string(),
                              describe(volumes.front().grid()), stopwatch.seconds(), device->info().name));
}

}  // namespace conetrack
