#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "tests/support/devices.h"
#include "tests/support/fields.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

using Place = std::array<int, 3>;

/// A field in float64, whose outermost voxels repeat.
struct Reference {
    FieldSize size;
    std::vector<float> values;

    [[nodiscard]] double at(const Place& place, const Place& step = {}) const {
        const auto index = [&](int axis) -> long {
            return std::clamp(place.at(axis) + step.at(axis), 0, size.at(axis) - 1);
        };
        return values[(index(2) * size[1] + index(1)) * size[0] + index(0)];
    }

    [[nodiscard]] std::vector<float> map(const std::function<double(const Place&)>& function) const {
        std::vector<float> results;
        results.reserve(values.size());
        for (int index = 0; index < std::ssize(values); ++index) {
            results.push_back(
                static_cast<float>(function({index % size[0], index / size[0] % size[1], index / size[0] / size[1]})));
        }
        return results;
    }
};

double sum_over_cube(int radius, const std::function<double(const Place&)>& term) {
    const int side = 2 * radius + 1;
    double sum = 0;
    for (int k = 0; k < side * side * side; ++k) {
        sum += term({k % side - radius, k / side % side - radius, k / side / side - radius});
    }
    return sum;
}

int squared_length(const Place& step) {
    return step[0] * step[0] + step[1] * step[1] + step[2] * step[2];
}

std::vector<FieldSize> awkward_sizes() {
    std::vector<FieldSize> sizes{{1, 1, 1}, {4, 1, 3}, {132, 35, 37}, {256, 16, 16}};
    std::mt19937 random(3);  // NOLINT(*-random-generator-seed): the test must repeat.
    const auto side = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
    sizes.push_back({2 * side(40) + 1, side(70), side(40)});
    return sizes;
}

class StencilTest : public OnEveryDevice {};

TEST_P(StencilTest, LinearOnesMatchTheirTablesOfWeights) {
    const auto space = device().workspace();
    for (const FieldSize& size : awkward_sizes()) {
        const Reference input{size, noise_for(size, 1)};
        const Field from = field_of(*space, size, input.values);
        const Field to = space->allocate(size);
        const auto check = [&](const auto& stencil, const std::map<int, double>& weight_by_squared_length) {
            space->apply(stencil, to, from);
            const auto expected = input.map([&](const Place& place) {
                return input.at(place) +
                       0.25 * sum_over_cube(2, [&](const Place& step) {
                           const auto weight = weight_by_squared_length.find(squared_length(step));
                           return weight == weight_by_squared_length.end() ? 0 : weight->second * input.at(place, step);
                       });
            });
            EXPECT_LT(largest_difference(values_of(*space, to), expected), 2e-6) << stencil.name << ", " << size[0];
        };
        check(Heat7{0.25F}, {{0, -6}, {1, 1}});
        check(Heat19{0.25F}, {{0, -4}, {1, 1.0 / 3}, {2, 1.0 / 6}});
        check(Heat13{0.25F}, {{0, -7.5}, {1, 4.0 / 3}, {4, -1.0 / 12}});
    }
}

TEST_P(StencilTest, DiffusionFollowsTukeysFlow) {
    const FieldSize size{44, 19, 21};
    const Reference input{size, noise_for(size, 1)};
    const Reference data{size, noise_for(size, 2)};
    const auto space = device().workspace();
    const Field to = space->allocate(size);
    space->apply(Diffusion{0.01F, 0.02F, 0.04F, 0.03F, 0.05F, 0.06F, 2, 0.1F}, to, field_of(*space, size, input.values),
                 field_of(*space, size, data.values));
    const auto expected = input.map([&](const Place& place) {
        const auto flow = [&](const Place& step) {
            const double rate = 0.01 * (std::abs(step[0]) + 2 * std::abs(step[1]) + 4 * std::abs(step[2]));
            const double rise = input.at(place, step) - input.at(place);
            return squared_length(step) < 3 && std::abs(rise) < 0.5 ? rate * rise * std::pow(1 - 4 * rise * rise, 2)
                                                                    : 0;
        };
        return 0.9 * input.at(place) + 0.1 * data.at(place) + sum_over_cube(1, flow);
    });
    EXPECT_LT(largest_difference(values_of(*space, to), expected), 1e-6);
}

TEST_P(StencilTest, TvStepDescendsTheNumericalGradient) {
    const FieldSize size{12, 5, 6};
    const Reference ahead{size, noise_for(size, 1)};
    const std::array gains{1.0, 0.5, 0.25};
    const auto variation = [&](const Place& moved, double change) {
        double sum = 0;
        static_cast<void>(ahead.map([&](const Place& place) {
            double squares = 0.3 * 0.3;
            for (int axis = 0; axis < 3; ++axis) {
                Place next = place;
                next.at(axis) = std::min(next.at(axis) + 1, size.at(axis) - 1);
                const double rise =
                    ahead.at(next) - ahead.at(place) + change * ((next == moved ? 1 : 0) - (place == moved ? 1 : 0));
                squares += gains.at(axis) * rise * rise;
            }
            return sum += std::sqrt(squares);
        }));
        return sum;
    };
    const Reference gradient{size, noise_for(size, 2)};
    const Reference last{size, noise_for(size, 3)};
    const Reference expected{size, ahead.map([&](const Place& place) {
                                 const double slope = (variation(place, 1e-5) - variation(place, -1e-5)) / 2e-5;
                                 return std::max(ahead.at(place) - (gradient.at(place) + 0.6 * slope) / (2 + 14), 0.1);
                             })};

    const auto space = device().workspace();
    const Field value = field_of(*space, size, last.values);
    const Field shared = field_of(*space, size, gradient.values);
    space->apply(TvDescent{0.6F, 0.3F, 1, 0.5F, 0.25F, 0.5F, 0.1F}, shared, field_of(*space, size, ahead.values), value,
                 shared, field_of(*space, size, std::vector<float>(value.count(), 2)));
    EXPECT_LT(largest_difference(values_of(*space, value), expected.values), 1e-6);
    EXPECT_LT(largest_difference(values_of(*space, shared), last.map([&](const Place& place) {
                  return 1.5 * expected.at(place) - 0.5 * last.at(place);
              })),
              1e-6);
}

TEST_P(StencilTest, UpdatesAndSumsSomeSlicesAlone) {
    const auto space = device().workspace();
    for (const FieldSize& size : {FieldSize{37, 11, 5}, FieldSize{301, 150, 101}}) {
        const std::vector<float> now = noise_for(size, 1);
        std::vector<float> before = noise_for(size, 2);
        const Field copy = field_of(*space, size, before);
        const double sum = space->apply(Change(), field_of(*space, size, now).slices(1, 3), copy.slices(1, 3));
        double expected = 0;
        for (std::size_t index = copy.slice_count(); index < 4 * copy.slice_count(); ++index) {
            expected += std::pow(now[index] - std::exchange(before[index], now[index]), 2);
        }
        EXPECT_NEAR(sum, expected, 1e-6 * expected);
        EXPECT_EQ(values_of(*space, copy), before);

        const Field doubled = space->allocate(size);
        space->apply(Combination{3, -1}, doubled, copy, copy);
        std::ranges::for_each(before, [](float& value) { value *= 2; });
        EXPECT_LT(largest_difference(values_of(*space, doubled), before), 3e-7);
    }
}

TEST_P(StencilTest, RefusesFieldsThatCannotGoTogether) {
    const auto space = device().workspace();
    const Field field = space->allocate({8, 8, 8});
    EXPECT_THROW(space->apply(Heat7{1}, field, field), std::invalid_argument);
    EXPECT_THROW(space->apply(Heat7{1}, field, space->allocate({8, 8, 9})), std::invalid_argument);
}

CONETRACK_ON_EVERY_FLOAT_DEVICE(StencilTest);

class CudaStencilTiles : public OnDevice {};

// The tuner holds each candidate to the default's result, which the tests above hold to the truth.
TEST_F(CudaStencilTiles, AllAgree) {
    open({.name = "cuda", .cache_folder = {}});
    if (IsSkipped() || HasFatalFailure()) {
        return;
    }
    const auto check = [&](const auto& stencil, const FieldSize& size) {
        const TuningResult result =
            device().workspace()->tune(AnyStencil(stencil), size, {}, {}).value_or(TuningResult());
        EXPECT_GT(result.tried, 20) << stencil.name;
        EXPECT_EQ(result.rejected, 0) << stencil.name;
    };
    check(Heat19{0.1F}, {132, 35, 19});
    check(Heat13{0.1F}, {69, 35, 19});
    check(TvDescent{0.6F, 0.3F, 1, 0.5F, 0.25F, 0.5F, 0.1F}, {80, 21, 18});
}

}  // namespace
}  // namespace conetrack
