#include "recon/preview.h"

#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "tests/support/devices.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

using Detail = Preview::Detail;

class SlicePreview : public OnEveryDevice {
protected:
    void expect_as_fdk(Preview& preview, const ProjectionSource& source, const PreviewRequest& request) {
        const Slices slices = preview.reconstruct(request, Detail::full).slices;
        const Slices whole =
            Slices::of(reconstruct(request.geometry, source, request.grid, request.options), slices.through);
        EXPECT_LE((request.grid.position_mm(as_vector(slices.through)) - request.through_mm).norm(), 3);
        for (int axis = 0; axis < 3; ++axis) {
            ASSERT_EQ(size_of(slices.images.at(axis)), size_of(whole.images.at(axis)));
            EXPECT_LT(to_hu((slices.images.at(axis) - whole.images.at(axis)).abs().maxCoeff<Eigen::PropagateNaN>()),
                      is_half() ? 3 : 0.2);
        }
    }
};

TEST_P(SlicePreview, EqualsTheWholeVolumeAsSettingsChange) {
    PreviewRequest request{.geometry = on_test_panel(circle(90)),
                           .grid = Grid::centred({83, 70, 21}, {3, 3.3, 2.5}),
                           .options = {},
                           .through_mm = {-40, 22, 9}};
    const std::vector<float> pixels = project_all(Phantom::named("thorax"), request.geometry);
    const ArraySource source(request.geometry.panel, pixels);
    Preview preview(device(), source, {});
    expect_as_fdk(preview, source, request);
    request.through_mm = {100, -90, -20};
    expect_as_fdk(preview, source, request);
    request.options.filter = FilterWindow::hann;
    request.options.cutoff = 0.6;
    expect_as_fdk(preview, source, request);
    request.geometry = on_test_panel(wobbly_circle(90));
    expect_as_fdk(preview, source, request);
    auto half_fan = circle(90);
    std::ranges::for_each(half_fan, [](GantryPose& pose) { pose.panel_offset_x_mm = 140; });
    request.geometry = on_test_panel(half_fan);
    expect_as_fdk(preview, source, request);
}

TEST_P(SlicePreview, ADraftOfAShortScanShowsTheSameBallInTheSamePlace) {
    const Vector3 centre_mm(30, -20, 8);
    const PreviewRequest request{.geometry = on_test_panel(circle(301, 210), {.columns = 601, .rows = 241}),
                                 .grid = Grid::centred({400, 400, 120}, Vector3::Constant(0.5)),
                                 .options = {},
                                 .through_mm = centre_mm};
    const std::vector<float> pixels =
        project_all(Phantom({{centre_mm, Vector3::Constant(18), water_per_mm}}), request.geometry);
    const ArraySource source(request.geometry.panel, pixels);
    DeviceOptions small = device_options();
    small.threads = 2;
    small.memory_limit_bytes = 1000U << 20U;
    open(small);
    Preview preview(device(), source, {});
    EXPECT_TRUE(preview.needs_draft(request));
    const PreviewPicture draft = preview.reconstruct(request, Detail::draft);
    EXPECT_EQ(draft.thinning, (Thinning{.bin = 2, .views = 151}));
    for (int axis = 0; axis < 3; ++axis) {
        const Image& image = draft.slices.images.at(axis);
        const Image inside = (image / water_per_mm - 0.3F).max(0).min(0.4F);
        const auto [across, down] = slice_axes(axis);
        const Vector3 index = draft.slices.grid.index_of(centre_mm);
        const auto middle = [](const Eigen::ArrayXf& sums) {
            return (sums * Eigen::ArrayXf::LinSpaced(sums.size(), 0, static_cast<float>(sums.size() - 1))).sum() /
                   sums.sum();
        };
        EXPECT_NEAR(middle(inside.colwise().sum().transpose()), index[across], 0.1);
        EXPECT_NEAR(middle(inside.rowwise().sum()), index[down], 0.1);
        EXPECT_NEAR(to_hu(image(std::lround(index[down]), std::lround(index[across]))), 1000, 10);
    }
}

TEST_P(SlicePreview, MovesBetweenThreadsBesideAWholeReconstruction) {
    PreviewRequest request{.geometry = on_test_panel(circle(90)),
                           .grid = Grid::centred({64, 64, 21}, Vector3::Constant(3)),
                           .options = {}};
    const std::vector<float> pixels = project_all(Phantom::named("thorax"), request.geometry);
    const ArraySource source(request.geometry.panel, pixels);
    auto own_device = open_device(device_options()).device;
    auto preview = std::make_unique<Preview>(*own_device, source, PixelCalibration());
    for (const double cutoff : {1.0, 0.7, 0.4}) {
        request.options.cutoff = cutoff;
        auto previewing = std::async(std::launch::async, [&] { return preview->reconstruct(request, Detail::full); });
        const Volume whole = reconstruct(request.geometry, source, request.grid, request.options);
        const Slices slices = previewing.get().slices;
        EXPECT_LT(
            to_hu((slices.images[2] - slice_of(whole, 2, slices.through[2])).abs().maxCoeff<Eigen::PropagateNaN>()), 3);
    }
    const std::jthread closing([&] {
        preview.reset();
        own_device.reset();
    });
}

CONETRACK_ON_EVERY_DEVICE(SlicePreview);

}  // namespace
}  // namespace conetrack
