#include <gmock/gmock.h>

#include <Eigen/Geometry>
#include <cmath>
#include <numeric>

#include "core/numbers.h"
#include "datasets/simulated_scan.h"
#include "recon/binned_fdk.h"
#include "recon/iterative/iterative.h"
#include "tests/support/devices.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

constexpr int views = 360;
constexpr int phase_count = 5;

std::vector<double> even_phases(double breaths) {
    std::vector<double> phases(views);
    for (int view = 0; view < views; ++view) {
        phases[view] = breaths * (view + 0.25) / views;
    }
    return phases;
}

Vector3 tumour_at(double phase) {
    return {-50, 10 + 2 * std::sin(2 * pi * phase), -6 * std::cos(2 * pi * phase)};
}

Phantom chest_at(double phase) {
    return Phantom({{Vector3::Zero(), {115, 80, 900}, water_per_mm},
                    {{-50, 5, 0}, {38, 50, 900}, -0.8 * water_per_mm},
                    {{0, 55, 0}, {14, 14, 900}, water_per_mm},
                    {{100, 0, 0}, {5, 15, 900}, water_per_mm},
                    {tumour_at(phase), Vector3::Constant(11), 0.8 * water_per_mm}});
}

class PhasesTest : public OnEveryDevice {
protected:
    void scan(std::vector<GantryPose> poses, double panel_offset_mm) {
        std::ranges::for_each(poses, [&](GantryPose& pose) { pose.panel_offset_x_mm += panel_offset_mm; });
        geometry = on_test_panel(poses, {.columns = 128, .rows = 40});
        pixels.resize(views * geometry.panel.pixels());
        for (int view = 0; view < views; ++view) {
            chest_at(phases[view])
                .project(geometry.views[view], geometry.panel,
                         std::span(pixels).subspan(view * geometry.panel.pixels()));
        }
        volumes.clear();
        while (volumes.size() < phase_count) {
            volumes.emplace_back(Grid::centred({84, 60, 18}, Vector3::Constant(3)));
        }
    }

    [[nodiscard]] ArraySource source() const { return {geometry.panel, pixels}; }

    void run_fdk(bool mckinnon_bates) {
        binned_fdk(device(), geometry, source(), bins, volumes,
                   {.mckinnon_bates = mckinnon_bates, .fdk = {.precision = GetParam().precision, .calibration = {}}});
    }

    template <class Visit>
    static void for_each_voxel(const Volume& volume, const Visit& visit) {
        const auto& size = volume.grid().size;
        for (int index = 0; index < size[0] * size[1] * size[2]; ++index) {
            const Eigen::Vector3i voxel(index % size[0], index / size[0] % size[1], index / size[0] / size[1]);
            visit(volume.grid().position_mm(voxel.cast<double>()), volume.values()[index]);
        }
    }

    [[nodiscard]] double worst_place_mm() const {
        double worst = 0;
        for (int bin = 0; bin < phase_count; ++bin) {
            Vector3 truth = Vector3::Zero();
            for (const int view : bins.views[bin]) {
                truth += tumour_at(phases[view]) / static_cast<double>(bins.views[bin].size());
            }
            Eigen::Vector4d sums = Eigen::Vector4d::Zero();
            for_each_voxel(volumes[bin], [&](const Vector3& place, double value) {
                const double share = std::clamp(value / water_per_mm - 0.45, 0.0, 0.3);
                sums += ((place - tumour_at(0.25)).norm() < 24 ? share : 0) * place.homogeneous();
            });
            worst = std::max(worst, (sums.hnormalized() - truth).norm());
        }
        return worst;
    }

    /// In the water, which does not move.
    [[nodiscard]] double streaks_hu() const {
        double squares = 0;
        double count = 0;
        for_each_voxel(volumes[1], [&](const Vector3& place, double value) {
            if ((place - Vector3(45, -10, 0)).norm() < 30) {
                squares += std::pow(to_hu(value - water_per_mm), 2);
                ++count;
            }
        });
        return std::sqrt(squares / count);
    }

    std::vector<double> phases = even_phases(14.3);
    PhaseBins bins = PhaseBins::by_phase(phases, phase_count);
    ScanGeometry geometry;
    std::vector<float> pixels;
    std::vector<Volume> volumes;
};

TEST_P(PhasesTest, McKinnonBatesKeepsTheMotionAndLosesTheStreaks) {
    for (const auto& [poses, offset_mm] :
         {std::pair(wobbly_circle(views), 0.0), {circle(views), 120}, {circle(views, -204, 30), 0}}) {
        SCOPED_TRACE(poses.back().gantry_deg + offset_mm);
        scan(poses, offset_mm);
        run_fdk(false);
        const double plain_hu = streaks_hu();
        run_fdk(true);
        EXPECT_LT(worst_place_mm(), 1);
        EXPECT_LT(streaks_hu(), 0.3 * plain_hu);
    }
}

TEST_P(PhasesTest, TotalVariationDoesSoTooAndSkipsViewsInNoBin) {
    scan(circle(views), 0);
    std::vector<double> known = phases;
    std::fill_n(known.begin() + 100, 25, NAN);
    bins = PhaseBins::by_phase(known, phase_count);
    reconstruct_phases_iteratively(device(), geometry, source(), bins, volumes);
    EXPECT_LT(worst_place_mm(), 0.7);
    EXPECT_LT(streaks_hu(), 10);
}

CONETRACK_ON_EVERY_DEVICE(PhasesTest);

TEST(PhaseBins, EachSharesOutTheWholeArcEvenlyWithinABreath) {
    for (const double arc_deg : {360, 204, -400}) {
        const Coverage coverage{UprightScan(on_test_panel(circle(views, arc_deg, 77)))};
        const PhaseBins bins = PhaseBins::by_phase(even_phases(12), 6);
        for (int bin = 0; bin < bins.count(); ++bin) {
            const std::vector<double> widths = bins.widths_rad(bin, coverage);
            EXPECT_NEAR(std::reduce(widths.begin(), widths.end()), radians(std::min(std::abs(arc_deg), 360.0)), 1e-3);
            EXPECT_DOUBLE_EQ(widths[26], widths[27 - (bin == 0 ? 2 : 0)]);
        }
    }
}

TEST(PhaseBins, AreCentredAsInRtkAndNameThoseThatAreEmpty) {
    const PhaseBins bins = PhaseBins::by_phase(std::vector<double>{0, 0.12, 0.13, 0.9, 1, NAN}, 4);
    EXPECT_EQ(bins.views, (std::vector<std::vector<int>>{{0, 1, 3, 4}, {2}, {}, {}}));
    EXPECT_THAT([&] { bins.check_filled(); }, testing::ThrowsMessage<GeometryError>(testing::HasSubstr("(2, 3)")));
    EXPECT_EQ(PhaseBins::by_height(std::vector<double>{5, -1, NAN, 2, 0}, 2).views,
              (std::vector<std::vector<int>>{{1, 4}, {0, 3}}));
}

}  // namespace
}  // namespace conetrack
