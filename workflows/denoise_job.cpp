#include "workflows/denoise_job.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <future>

#include "core/stopwatch.h"
#include "datasets/planning_files.h"
#include "datasets/volume_file.h"
#include "workflows/volume_meaning.h"

namespace conetrack {

double denoise_volume(const DenoiseSettings& settings, Device& device, const Volume& volume, VolumeSink& sink,
                      const Progress& progress) {
    const std::size_t slice_voxels = volume.grid().slice_voxels();
    device.with_threads([&] {
        tbb::parallel_for(0, volume.grid().size[2], [&](int z) {
            if (std::ranges::count(volume.values().subspan(z * slice_voxels, slice_voxels), false, is_usable) > 0) {
                throw FileError(settings.volume, "has values that are NaN or infinite");
            }
        });
    });
    return denoise(device, volume, sink, settings.options(), progress);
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
    Volume volume = threads.execute([&] { return read_planning_ct(settings.volume).values; });
    const auto inputs = with_files_of({}, {settings.volume});
    for (const auto& input : inputs) {
        check_not_input(settings.output, input);
    }
    std::list<PendingFile> outputs;
    const PendingFile& file = outputs.emplace_back(settings.output);
    const Json meaning = VolumeMeaning::of(settings.volume, volume).json();

    const auto device = announce(opening.get(), listener);
    const double noise = denoise_volume(settings, *device, volume, volume, listener.progress);
    if (!settings.noise) {
        listener.note(noise > 0 ? fmt::format("Measured noise of {:.3g}", noise)
                                : "Found no noise, and changed nothing");
    }
    threads.execute([&] { write_volume(volume, file); });
    outputs.emplace_back(record_file(settings.output))
        .write(settings_text(settings, common_record(*device, inputs, {{"noise", noise}, {"used", meaning}})));
    commit_all(outputs, listener.progress);
    listener.note(fmt::format("Wrote {}: {}, in {:.2f} s on {}", settings.output.string(), describe(volume.grid()),
                              stopwatch.seconds(), device->info().name));
}

}  // namespace conetrack
