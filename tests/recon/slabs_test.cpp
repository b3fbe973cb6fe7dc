// However a volume is cut, between slabs, workers or ranks, it is the one that a single pass makes.
#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <random>

#include "kernels/fbp/slabs.h"
#include "tests/support/devices.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

using testing::HasSubstr;

/// Noise, with dead pixels and a dead patch, so that a row out of place shows.
struct TallScan {
    ScanGeometry geometry;
    Grid grid;
    FdkOptions options;
    std::vector<float> stack;

    /// The seed's bits choose: not symmetric, tilted, on its side, upside down, odd sizes, and corrected.
    explicit TallScan(unsigned seed) {
        const auto has = [&](unsigned bit) { return (seed >> bit & 1U) != 0; };
        std::mt19937 random(seed);
        PanelSize panel{.columns = 56, .rows = has(4) ? 701 : 720};
        Matrix2 steps = Vector2(1, has(3) ? -0.5 : 0.5).asDiagonal();
        if (has(2)) {
            std::swap(panel.columns, panel.rows);
            steps.col(0).swap(steps.col(1));
        }
        auto poses = circle(9, 360, 7);
        for (GantryPose& pose : poses) {
            pose.panel_offset_y_mm = has(0) ? 9 + std::sin(pose.gantry_deg) : 0;
            pose.in_plane_deg = has(1) ? 2 + 0.3 * std::cos(pose.gantry_deg) : 0;
        }
        geometry = make_geometry(poses, PanelLayout::centred(panel, steps));
        grid = Grid::centred({60, 57, has(4) ? 501 : 480}, {0.6, 0.6, 0.5});
        const auto noise = [&](std::size_t count, float low, float high) {
            std::vector<float> values(count);
            std::ranges::generate(values, [&] { return std::uniform_real_distribution(low, high)(random); });
            return values;
        };
        stack = noise(panel.pixels() * poses.size(), 500, 1000);
        options.calibration = {
            .take_log = true, .dark = noise(panel.pixels(), 0, 90), .offset = noise(panel.pixels(), 7, 7.2)};
        Eigen::Map<Image> offset(options.calibration.offset.data(), panel.rows, panel.columns);
        offset = (offset < 7.002F).select(NAN, offset);
        offset.block(has(2) ? 9 : 200, has(2) ? 200 : 9, has(2) ? 5 : 50, has(2) ? 50 : 5) = NAN;
        if (has(5)) {
            const std::vector rings = noise(panel.pixels(), -0.1, 0.1);
            options.corrections = {
                .rings = std::make_shared<Image>(Eigen::Map<const Image>(rings.data(), panel.rows, panel.columns)),
                .hardening = 0.05,
                .scatter = has(0) ? 0.1 : 0};
        }
    }

    [[nodiscard]] ArraySource source() const { return {geometry.panel, stack}; }
};

/// Fails unless each slice comes once.
class CountingSink final : public VolumeSink {
public:
    explicit CountingSink(const Grid& grid) : volume_(grid), counts_(grid.size[2]) {}

    void write_slice(int z, std::span<const float> values) override {
        ++counts_.at(z);
        volume_.write_slice(z, values);
    }

    [[nodiscard]] std::span<const float> values() const {
        EXPECT_THAT(counts_, testing::Each(1));
        return volume_.values();
    }

private:
    Volume volume_;
    std::vector<int> counts_;
};

class Slabs : public OnEveryDevice {
protected:
    static std::unique_ptr<Device> limited(std::size_t bytes, int workers = 1) {
        DeviceOptions options = device_options();
        options.memory_limit_bytes = bytes;
        const std::string one = options.name == "cuda" ? "cuda:0" : options.name;
        options.name = workers == 1 ? one : one + "," + one;
        return open_device(options).device;
    }

    static FbpReport run(Device& own, TallScan scan, VolumeSink& sink, Share share = {}) {
        scan.options.precision = GetParam().precision;
        scan.options.share = share;
        return fdk(own, scan.geometry, scan.source(), scan.grid, sink, scan.options);
    }

    void expect_as_one_pass(const TallScan& scan, const CountingSink& sink) {
        const Volume whole = reconstruct(scan.geometry, scan.source(), scan.grid, scan.options);
        const double scale = rms_difference(whole.values(), std::vector<float>(scan.grid.voxels()));
        ASSERT_GT(scale, 0);
        EXPECT_LT(largest_difference(sink.values(), whole.values()) / scale, is_half() ? 4e-2 : 3e-3);
    }

    static constexpr std::size_t little = 4500000;
};

TEST_P(Slabs, ReadFewRowsAndMakeTheSameVolume) {
    const auto own = limited(little);
    for (const unsigned seed : {0, 1, 2, 3, 6, 13, 16, 18, 27, 28, 33, 42, 54}) {
        SCOPED_TRACE(seed);
        const TallScan scan(seed);
        CountingSink sink(scan.grid);
        const FbpReport report = run(*own, scan, sink);
        expect_as_one_pass(scan, sink);
        EXPECT_GE(report.slabs, 2);
        EXPECT_EQ(report.scans_read == report.slabs, scan.options.corrections.has_scatter());
    }
}

TEST_P(Slabs, WorkersAndRanksShareTheSlices) {
    for (const unsigned seed : {0, 1, 18}) {
        SCOPED_TRACE(seed);
        const TallScan scan(seed);
        CountingSink of_workers(scan.grid);
        EXPECT_GE(run(*limited(2 * little, 2), scan, of_workers).slabs, 2);
        expect_as_one_pass(scan, of_workers);
        CountingSink of_ranks(scan.grid);
        for (int rank = 0; rank < 3; ++rank) {
            run(*limited(2 * little, rank % 2 + 1), scan, of_ranks, {.index = rank, .count = 3});
        }
        expect_as_one_pass(scan, of_ranks);
    }
}

TEST_P(Slabs, MoreRanksThanSlices) {
    TallScan scan(0);
    scan.grid = Grid::centred({20, 20, 3}, Vector3::Ones());
    CountingSink sink(scan.grid);
    for (int rank = 0; rank < 5; ++rank) {
        run(device(), scan, sink, {.index = rank, .count = 5});
    }
    expect_as_one_pass(scan, sink);
}

TEST_P(Slabs, RowsBehindACollimatorAreNoErrorButADeadViewIs) {
    TallScan scan(1);
    const std::size_t pixels = scan.geometry.panel.pixels();
    std::fill_n(scan.options.calibration.offset.begin(), pixels * 7 / 10, NAN);
    CountingSink sink(scan.grid);
    run(*limited(little), scan, sink);
    expect_as_one_pass(scan, sink);
    std::fill_n(&scan.stack[4 * pixels], pixels, 0);
    Volume unused(scan.grid);
    EXPECT_THAT([&] { run(*limited(2 * little, 2), scan, unused); },
                testing::ThrowsMessage<FileError>(HasSubstr("view 4")));
}

TEST_P(Slabs, TooLittleMemoryIsRefusedWithTheNeedBeforeAnySlice) {
    const TallScan scan(1);
    Volume volume(scan.grid);
    EXPECT_THAT([&] { run(*limited(100000), scan, volume); },
                testing::ThrowsMessage<LimitError>(testing::ContainsRegex("needs at least [0-9]+ MB")));
    EXPECT_THAT(volume.values(), testing::Each(0));
}

CONETRACK_ON_EVERY_DEVICE(Slabs);

TEST(SlabPlanning, RunningOutOfMemoryMakesSmallerSlabs) {
    const TallScan scan(16);
    const FbpPlan plan = plan_fdk(scan.geometry, scan.grid, scan.options);
    for (const bool folds : {false, true}) {
        std::vector<int> counts(scan.grid.size[2]);
        const auto run = [&](const SlabJob& job, const Progress&) {
            if (job.slab.slices.count > 100) {
                throw OutOfMemory("another program has taken it");
            }
            for (int index = 0; index < job.slab.slices.count; ++index) {
                ++counts.at(job.slab.slices.place(index));
            }
            return FbpReport();
        };
        const SlabTerms terms{.budget_bytes = 1000,
                              .depth_step = 16,
                              .folds = folds,
                              .bytes_needed = [](const Slab& slab, int views) { return slab.slices.count + views; },
                              .best_batch_views = 4};
        EXPECT_THAT(run_in_slabs(plan, scan.source(), terms, run, {}).slabs,
                    testing::AllOf(testing::Ge(6), testing::Le(11)));
        EXPECT_THAT(counts, testing::Each(1));
    }
}

}  // namespace
}  // namespace conetrack
