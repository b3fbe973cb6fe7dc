// Times generated stencils on a cube that stays on the device, and prints one JSON object for each.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "benchmarks/harness.h"
#include "benchmarks/stencil_peers.h"
#include "core/stopwatch.h"
#include "kernels/workspace/workspace.h"
#include "recon/denoise.h"
#include "tracking/statistics.h"

namespace conetrack {
namespace {

struct Workload {
    int side = 512;
    int repeats = 5;
    bool tune = false;
    bool itk = false;
    DeviceOptions device;
};

Volume random_cube(int side) {
    Volume cube({.size = {side, side, side}});
    for (int z = 0; z < side; ++z) {
        cube.write_slice(z, noise(cube.grid().slice_voxels(), z));
    }
    return cube;
}

class Bench {
public:
    Bench(const Workload& work, Device& device)
        : work_(&work),
          is_gpu_(device.info().is_gpu()),
          space_(device.workspace()),
          cube_(random_cube(work.side)),
          from_(space_->allocate(cube_.grid().size)),
          data_(space_->allocate(cube_.grid().size)),
          to_(space_->allocate(cube_.grid().size)) {
        space_->upload(cube_.values(), from_);
        space_->upload(cube_.values(), data_);
    }

    using Peer = void (*)(const float*, float*, long, float);

    template <class Stencil>
    void time(const Stencil& stencil, Peer peer = nullptr) {
        const auto apply = [&] {
            if constexpr (SignatureOf<Stencil>::arguments == 1) {
                space_->apply(stencil, to_, from_);
            } else {
                space_->apply(stencil, to_, from_, data_);
            }
        };
        nlohmann::ordered_json result{{"stencil", Stencil::name},
                                      {"copy_ms", median_ms([&] { space_->copy(from_, to_); })},
                                      {"ms", median_ms(apply)}};
        if (!is_gpu_ && peer != nullptr) {
            result["openmp_ms"] = median_ms([&] { peer(from_.data(), to_.data(), work_->side, 0.1F); });
        }
        const std::array halos{"cached", "shuffled", "shared"};
        for (int halo = 0; work_->tune && halo < std::ssize(halos); ++halo) {
            if (const auto tuned = space_->tune(AnyStencil(stencil), to_.size(), {{"halo", halo}}, {})) {
                result[halos.at(halo)] = {
                    {"ms", median_ms(apply)}, {"best", describe(tuned->best)}, {"rejected", tuned->rejected}};
            }
        }
        std::cout << result << '\n' << std::flush;
    }

private:
    /// A GPU's time is that of a train of launches, since one is too short for the host's clock.
    double median_ms(const std::function<void()>& step) {
        const int train = is_gpu_ ? 50 : 1;
        std::vector<double> times_ms;
        for (int repeat = 0; repeat <= work_->repeats; ++repeat) {
            const Stopwatch stopwatch;
            for (int launch = 0; launch < train; ++launch) {
                step();
            }
            space_->finish();
            times_ms.push_back(1e3 * stopwatch.seconds() / train);
        }
        times_ms.erase(times_ms.begin());
        return quantile(times_ms, 0.5);
    }

    const Workload* work_;
    bool is_gpu_;
    std::unique_ptr<Workspace> space_;
    Volume cube_;
    Field from_;
    Field data_;
    Field to_;
};

/// Five iterations, from an array to an array.
void time_against_itk(const Workload& work, Device& device) {
    constexpr int iterations = 5;
    const Volume cube = random_cube(work.side);
    Volume smooth(cube.grid());
    const auto ours_ms = [&] {
        const Stopwatch stopwatch;
        denoise(device, cube, smooth, {.iterations = iterations});
        return 1e3 * stopwatch.seconds();
    };
    ours_ms();
    std::cout << nlohmann::ordered_json{{"ms", ours_ms()},
                                        {"itk_ms", 1e3 * itk_diffusion_seconds(cube.values(), work.side, iterations)}}
              << '\n';
}

void run(const Workload& work) {
    const auto device = open_device(work.device).device;
    if (work.itk) {
        time_against_itk(work, *device);
        return;
    }
    device->with_threads([&] {
        Bench bench(work, *device);
        bench.time(Heat7{0.1F}, openmp_heat7);
        bench.time(Heat19{0.1F}, openmp_heat19);
        bench.time(Diffusion{0.06F, 0.06F, 0.06F, 0.03F, 0.03F, 0.03F, 1, 0.1F});
    });
}

}  // namespace
}  // namespace conetrack

int main(int argc, char** argv) {
    conetrack::Workload work;
    return conetrack::run_benchmark(argc, argv, "Times stencils on a cube of random data", [&](CLI::App& app) {
        app.add_option("--side", work.side, "Voxels")->check(CLI::Range(3, 2048));
        app.add_option("--repeats", work.repeats)->check(CLI::PositiveNumber);
        app.add_option("--device", work.device.name);
        app.add_flag("--tune", work.tune, "Also find the best tile for each way to load the halo");
        app.add_flag("--itk", work.itk, "The whole diffusion filter beside ITK's instead");
        app.callback([&work] { conetrack::run(work); });
    });
}
