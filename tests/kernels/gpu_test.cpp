#include <gmock/gmock.h>

#include "kernels/cuda/gpu.h"
#include "tests/support/devices.h"
#include "tests/support/scans.h"
#include "tests/support/temporary_folder.h"

namespace conetrack {
namespace {

using testing::HasSubstr;

class CudaSpecialiser : public OnDevice {
protected:
    void SetUp() override { reopen(); }
    void reopen() { open({.name = "cuda", .cache_folder = cache.path()}); }

    FbpReport reconstruct(const ScanGeometry& geometry, Volume& volume, const FdkOptions& options = {}) {
        const std::vector<float> stack = project_all(Phantom::named("thorax"), geometry);
        return fdk(device(), geometry, ArraySource(geometry.panel, stack), grid, volume, options);
    }

    void expect_every_candidate_right(const ScanGeometry& geometry, Precision precision, const char* layout) {
        const FdkOptions options{.precision = precision, .calibration = {}};
        Volume untuned(grid);
        EXPECT_THAT(reconstruct(geometry, untuned, options).variant,
                    testing::StartsWith(layout + std::string(", specialised, untuned")));

        const std::vector<TuningResult> results = device().tune(plan_fdk(geometry, grid, options), {});
        ASSERT_THAT(results, testing::SizeIs(2));
        for (const TuningResult& result : results) {
            EXPECT_GT(result.tried, 10) << result.kernel;
            EXPECT_EQ(result.rejected, 0) << result.kernel;
        }
        reopen();
        Volume tuned(grid);
        EXPECT_THAT(reconstruct(geometry, tuned, options).variant, HasSubstr(", tuned, " + describe(results[1].best)));
        EXPECT_LT(to_hu(rms_difference(tuned.values(), untuned.values())), 0.2);
    }

    TemporaryFolder cache;
    Grid grid = Grid::centred({101, 90, 71}, {2.4, 2.6, 1.3});
};

TEST_F(CudaSpecialiser, EveryMirroredCandidateIsRight) {
    expect_every_candidate_right(on_test_panel(circle(90)), Precision::half, "mirrored half");
}
TEST_F(CudaSpecialiser, EveryHalfCandidateIsRight) {
    expect_every_candidate_right(on_test_panel(wobbly_circle(90)), Precision::half, "half");
}
TEST_F(CudaSpecialiser, EveryFloatCandidateIsRight) {
    expect_every_candidate_right(on_test_panel(wobbly_circle(90)), Precision::full, "float32");
}

TEST_F(CudaSpecialiser, EveryProjectorCandidateIsRight) {
    for (const auto& poses : {circle(20), wobbly_circle(20)}) {
        const ScanGeometry geometry = on_test_panel(poses);
        const TuningResult result = device().tune_projection(grid, geometry, {}).at(0);
        EXPECT_GT(result.tried, 10);
        EXPECT_EQ(result.rejected, 0);
        Volume stack({.size = {geometry.panel.columns, geometry.panel.rows, geometry.view_count()}});
        EXPECT_THAT(device().project(Volume(grid), geometry, stack, {}).variant,
                    HasSubstr(", tuned, " + describe(result.best)));
    }
}

TEST_F(CudaSpecialiser, ProjectsOnTheHostWhatDoesNotFit) {
    open({.name = "cuda", .cache_folder = cache.path(), .memory_limit_bytes = 1000000});
    const ScanGeometry geometry = on_test_panel(circle(2));
    Volume stack({.size = {geometry.panel.columns, geometry.panel.rows, geometry.view_count()}});
    EXPECT_THAT(device().project(Volume(grid), geometry, stack, {}).variant, testing::StartsWith("CPU"));
}

TEST_F(CudaSpecialiser, SendsALargeVolumeInPartsInEveryLayout) {
    const Grid large = Grid::centred({700, 650, 601}, {0.2, 0.2, 0.1});
    const auto host = open_device({.name = "cpu"}).device;
    for (const auto& [poses, precision] :
         {std::pair(circle(330), Precision::half), std::pair(wobbly_circle(330), Precision::half),
          std::pair(circle(90), Precision::full)}) {
        const ScanGeometry geometry = on_test_panel(poses);
        const std::vector<float> stack = project_all(Phantom::named("thorax"), geometry);
        const FdkOptions options{.precision = precision, .calibration = {}};
        Volume found(large);
        Volume expected(large);
        fdk(device(), geometry, ArraySource(geometry.panel, stack), large, found, options);
        fdk(*host, geometry, ArraySource(geometry.panel, stack), large, expected, options);
        EXPECT_LT(to_hu(largest_difference(found.values(), expected.values())), 3);
    }
}

TEST_F(CudaSpecialiser, MakesSmallerSlabsWhenAnotherProgramTakesTheMemory) {
    open({.name = "cuda:0", .cache_folder = cache.path()});
    const ScanGeometry geometry = on_test_panel(circle(20));
    const std::vector<float> stack = project_all(Phantom::named("thorax"), geometry);
    const ArraySource source(geometry.panel, stack);
    const Grid large = Grid::centred({800, 800, 500}, Vector3::Constant(0.15));
    Volume squeezed(large);
    Gpu other(Driver(), 0, "", false);
    DeviceBuffer taken;
    const auto take_all_but_a_part = [&](std::string_view, double) {
        taken = taken.address() != 0 ? taken : other.allocate(other.available_bytes() - large.bytes() / 2);
    };
    const FdkOptions options{.precision = Precision::full, .calibration = {}};
    EXPECT_GE(fdk(device(), geometry, source, large, squeezed, options, Progress(take_all_but_a_part, {})).slabs, 3);
    Volume expected(large);
    fdk(*open_device({.name = "cpu"}).device, geometry, source, large, expected, options);
    EXPECT_LT(to_hu(largest_difference(squeezed.values(), expected.values())), 0.5);
}

TEST_F(CudaSpecialiser, MeasuresTheFormsOfCorrelationOnce) {
    const CorrelationSizes sizes{
        .window = {.columns = 50, .rows = 61}, .pattern = {.columns = 21, .rows = 30}, .templates = 3, .batch = 9};
    const std::string variant = device().correlator(sizes, CorrelationForm::fastest)->report().variant;
    EXPECT_THAT(variant, HasSubstr(", tuned, "));
    reopen();
    EXPECT_THAT(device().info().description, HasSubstr(" 1 tuned"));
    EXPECT_EQ(device().correlator(sizes, CorrelationForm::fastest)->report().variant, variant);
}

TEST_F(CudaSpecialiser, RebuildsADamagedCache) {
    const ScanGeometry geometry = on_test_panel(circle(30));
    Volume first(grid);
    reconstruct(geometry, first);
    ASSERT_THAT(cache.files(), testing::SizeIs(3));
    for (const auto& file : cache.files()) {
        std::filesystem::resize_file(file, 1000);
    }
    reopen();
    Volume second(grid);
    reconstruct(geometry, second);
    EXPECT_EQ(largest_difference(first.values(), second.values()), 0);
    EXPECT_GT(std::filesystem::file_size(cache.files().at(0)), 1000);
}

}  // namespace
}  // namespace conetrack
