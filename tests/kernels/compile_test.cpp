// NVRTC needs no GPU, so every variant is compiled wherever the tests run.
#include <gmock/gmock.h>
#include <oneapi/tbb/parallel_for_each.h>

#include "kernels/correction/cuda_correction.h"
#include "kernels/correlation/cuda_window_matcher.h"
#include "kernels/correlation/product_plan.h"
#include "kernels/fbp/cuda_fbp.h"
#include "kernels/line_integrals/cuda_line_integrals.h"
#include "kernels/projection/cuda_adjoint.h"
#include "kernels/rebinning/rebinning.h"
#include "kernels/row_filter/cuda_row_filter.h"
#include "kernels/sheets/sheet_tiling.h"
#include "kernels/slices/cuda_resident_scan.h"
#include "kernels/stencil/stencil_tiling.h"
#include "kernels/workspace/cuda_workspace.h"
#include "recon/fdk.h"
#include "recon/iterative/plane_panels.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

using testing::HasSubstr;

constexpr std::array layouts{SampleLayout::float32, SampleLayout::value_and_slope, SampleLayout::mirrored};

GpuProperties card(int architecture) {
    const std::map<int, int> shared_kib{{75, 64}, {80, 164}, {90, 228}};
    return {.model = "test card",
            .architecture = architecture,
            .multiprocessors = 64,
            .threads_per_multiprocessor = architecture == 75 ? 1024 : 1536,
            .registers_per_multiprocessor = 65536,
            .shared_bytes_per_multiprocessor =
                1024 * (shared_kib.contains(architecture) ? shared_kib.at(architecture) : 100),
            .l2_bytes = 4 << 20};
}

FbpPlan clinical_plan(const std::vector<GantryPose>& poses) {
    return plan_fdk(on_test_panel(poses, {.columns = 1024, .rows = 768}),
                    Grid::centred({512, 512, 512}, Vector3::Constant(0.5)), {});
}

/// Returns the assembler's logs, joined.
std::string compile_in_both_forms(const std::vector<KernelSpec>& specs, int architecture) {
    const Compiler compiler;
    std::mutex joining;
    std::string logs;
    tbb::parallel_for_each(specs, [&](const KernelSpec& spec) {
        for (const KernelSpec& form : {spec, spec.generic()}) {
            const CompiledKernel kernel = compiler.compile(form, architecture);
            EXPECT_THAT(kernel.image, testing::StartsWith("\177ELF"));
            EXPECT_THAT(kernel.log, testing::Not(HasSubstr("warning")));
            const std::scoped_lock lock(joining);
            logs += kernel.log;
        }
    });
    return logs;
}

class Architecture : public testing::TestWithParam<int> {};

TEST_P(Architecture, CompilesItsDefaultsWithoutSpills) {
    const GpuProperties gpu = card(GetParam());
    const FbpPlan plan = clinical_plan(wobbly_circle(90));
    const ShadowBounds bounds(plan.backprojection);
    std::vector<KernelSpec> specs{slices_spec()};
    for (const SampleLayout layout : layouts) {
        const PanelStore store = PanelStore::of(plan.backprojection.panel, layout, 1);
        const Tiling tiling(plan.backprojection, bounds, store, gpu);
        ASSERT_TRUE(tiling.has_tile());
        specs.push_back(tiling.kernel(tiling.search_space().default_choice).spec);
        specs.push_back(
            CudaRowFilter::spec(plan.filter, store, CudaRowFilter::search_space(plan.filter, gpu).default_choice));
        if (layout == SampleLayout::float32) {
            specs.push_back(tiling.kernel({}).spec);
        }
    }
    specs.push_back(CudaLineIntegrals::spec({}, {.panel = plan.filter.panel, .pixel_type = PixelType::float32}));
    specs.push_back(CudaLineIntegrals::spec({.take_log = true, .dark = {0}, .offset = {0}, .views = {{}}},
                                            {.panel = plan.filter.panel, .pixel_type = PixelType::uint16}));
    specs.push_back(CudaCorrection::spec(plan_correction({.hardening = 0.1}, on_test_panel(circle(9)))));
    specs.push_back(
        CudaCorrection::spec(plan_correction({.scatter = 0.1}, on_test_panel(circle(9), plan.filter.panel))));
    for (const auto& poses : {circle(9), wobbly_circle(9)}) {
        const ProjectionPlan projection(Grid::centred({512, 512, 512}, Vector3::Constant(0.5)), on_test_panel(poses));
        specs.push_back(projection.spec(projection.search_space().default_choice));
        specs.push_back(adjoint_spec(projection));
    }
    const CorrelationSizes sizes{
        .window = {.columns = 72, .rows = 90}, .pattern = {.columns = 54, .rows = 54}, .templates = 12};
    for (const CorrelationForm form : {CorrelationForm::direct, CorrelationForm::tensor, CorrelationForm::fft}) {
        constexpr std::size_t budget_bytes = 1U << 30U;
        specs.push_back(ProductPlan::of(sizes, ProductPlan::search_space(sizes, form, gpu, budget_bytes).default_choice,
                                        gpu, budget_bytes)
                            .spec);
    }
    for (const bool refining : {false, true}) {
        specs.push_back(window_spec({.grid = {1280, 1024, 32, 16}, .search = 13}, refining));
    }
    EXPECT_THAT(compile_in_both_forms(specs, GetParam()),
                testing::Not(testing::ContainsRegex("[1-9][0-9]* bytes spill")));
}

template <class... Stencil>
std::vector<AnyStencil> all_of(StencilList<Stencil...> /*list*/) {
    return {AnyStencil(Stencil())...};
}

TEST_P(Architecture, CompilesTheIterativeDefaultsWithoutSpills) {
    std::vector<KernelSpec> specs{rebinning_spec(), transpose_spec()};
    for (const AnyStencil& stencil : all_of(Stencils())) {
        const StencilTiling tiling(stencil, {.size_x = 464, .size_y = 541, .size_z = 540});
        specs.push_back(tiling.spec(tiling.search_space().default_choice));
    }
    const ScanGeometry geometry = on_test_panel(wobbly_circle(90), {.columns = 1024, .rows = 768});
    const UprightScan scan(geometry);
    const Domain domain = Domain::around(Grid::centred({512, 512, 512}, Vector3::Constant(0.5)), scan, 130, 135, true);
    const PlanePanels panels(geometry, scan, Coverage(scan), domain, Subsets(scan, 1).views, true);
    for (const bool adjoint : {false, true}) {
        const SheetTiling tiling(panels.sheets(), adjoint);
        specs.push_back(tiling.spec(tiling.search_space().default_choice));
    }
    const std::string log = compile_in_both_forms(specs, GetParam());
    EXPECT_THAT(log, testing::Not(testing::ContainsRegex("[1-9][0-9]* bytes spill")));
}

TEST(Compile, EveryWayToLoadAHalo) {
    std::vector<KernelSpec> specs;
    for (const auto& [stencil, width] : {std::pair(AnyStencil(Heat19()), 512), {AnyStencil(Heat13()), 301}}) {
        const StencilTiling tiling(stencil, {.size_x = width, .size_y = 512, .size_z = 512});
        for (const Parameters& parameters : tiling.search_space().candidates) {
            if (parameters.at("march") == 16 && parameters.at("block_threads") == 256 &&
                parameters.at("lanes_x") == 32) {
                specs.push_back(tiling.spec(parameters));
            }
        }
    }
    EXPECT_GT(specs.size(), 12);
    compile_in_both_forms(specs, 90);
}

INSTANTIATE_TEST_SUITE_P(Compile, Architecture, testing::Values(75, 80, 86, 89, 90, 120),
                         testing::PrintToStringParamName());

class Layout : public testing::TestWithParam<SampleLayout> {};

TEST_P(Layout, CompilesEveryCandidateOfTheTuner) {
    const FbpPlan plan = clinical_plan(circle(90));
    const ShadowBounds bounds(plan.backprojection);
    const PanelStore store = PanelStore::of(plan.backprojection.panel, GetParam(), 1);
    const Tiling tiling(plan.backprojection, bounds, store, card(90));
    std::vector<KernelSpec> specs;
    for (const Parameters& parameters : tiling.search_space().candidates) {
        specs.push_back(tiling.kernel(parameters).spec);
    }
    for (const Parameters& parameters : CudaRowFilter::search_space(plan.filter, card(90)).candidates) {
        if (parameters.at("chunk_mib") == 32) {
            specs.push_back(CudaRowFilter::spec(plan.filter, store, parameters));
        }
    }
    EXPECT_GT(specs.size(), 40);
    compile_in_both_forms(specs, 90);
}

INSTANTIATE_TEST_SUITE_P(Compile, Layout, testing::ValuesIn(layouts),
                         [](const auto& test) { return std::to_string(test.index); });

TEST(Compile, GivesPtxForACardNewerThanTheCompiler) {
    const KernelSpec spec = CudaLineIntegrals::spec({}, {.panel = {.columns = 64, .rows = 64}});
    EXPECT_THAT(Compiler().compile(spec, 990).image, HasSubstr(".entry to_line_integrals"));
}

TEST(Compile, ReportsTheCompilersMessage) {
    const KernelSpec spec{.source = "kernels/backprojection/direct.cu", .constants = {}, .shape = {}};
    EXPECT_THAT([&] { return Compiler().compile(spec, 90); }, testing::ThrowsMessage<DeviceError>(HasSubstr("tile_x")));
}

TEST(Specialisation, GivesTomorrowsScanTheSameKernels) {
    const auto keys = [](double first_deg, double offset_mm, int views) {
        std::vector<GantryPose> poses = circle(views, 360, first_deg);
        for (GantryPose& pose : poses) {
            pose.panel_offset_x_mm = pose.panel_offset_y_mm = offset_mm;
        }
        const FbpPlan plan = clinical_plan(poses);
        const ShadowBounds bounds(plan.backprojection);
        const PanelStore store = choose_panel_store(plan, plan.backprojection, bounds, card(90));
        const Tiling tiling(plan.backprojection, bounds, store, card(90));
        const Parameters filter = CudaRowFilter::search_space(plan.filter, card(90)).default_choice;
        return std::pair(Compiler().key(tiling.kernel(tiling.search_space().default_choice).spec, 90),
                         Compiler().key(CudaRowFilter::spec(plan.filter, store, filter), 90));
    };
    EXPECT_EQ(keys(0, 0.4, 660), keys(181.3, -0.9, 672));
}

}  // namespace
}  // namespace conetrack
