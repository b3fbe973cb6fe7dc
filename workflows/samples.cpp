#include "workflows/samples.h"

#include <array>

#include "workflows/simulate_job.h"

namespace conetrack {

namespace fs = std::filesystem;

Work sample_work(Sample sample, const JobListener& listener) {
    constexpr std::array names{"simulated-thorax", "simulated-fluoroscopy", "simulated-arc"};
    const fs::path cache = default_cache_folder();
    SimulateSettings simulation;
    simulation.output = (cache.empty() ? fs::temp_directory_path() / "conetrack" : cache) / "samples" /
                        names.at(static_cast<std::size_t>(sample));
    simulation.photons = 100000;
    if (sample != Sample::scan) {
        simulation.breathing = true;
        simulation.orbit.panel = {256, 256};
        simulation.orbit.arc = sample == Sample::fixed_sequence ? 0 : 360;
    }
    const fs::path images = simulation.output / "projections.mha";
    if (!fs::exists(simulation.output / "simulation.json") || !fs::exists(images)) {
        run_simulate(simulation, listener);
    }
    Work work = work_on(images, sample == Sample::scan ? WorkKind::scan : WorkKind::sequence);
    if (auto* scan = std::get_if<ReconSettings>(&work)) {
        scan->grid.size = {256, 256, 192};
        scan->grid.spacing = {1};
        scan->hu = true;
    } else if (auto* sequence = std::get_if<TrackSettings>(&work)) {
        sequence->fps = simulation.fps;
        if (sample == Sample::fixed_sequence) {
            sequence->ct = sequence->target = fs::path();
            sequence->magnification = simulation.orbit.sdd / simulation.orbit.sad;
        } else {
            sequence->isocenter = {0, 0, 0};
        }
    }
    return work;
}

}  // namespace conetrack
