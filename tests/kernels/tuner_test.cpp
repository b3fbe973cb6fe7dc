#include <gmock/gmock.h>

#include <fstream>
#include <limits>

#include "kernels/specialiser/tuning_store.h"
#include "tests/support/temporary_folder.h"

namespace conetrack {
namespace {

Parameters tile(int side) {
    return {{"tile", side}};
}

SearchSpace space_for(const std::vector<int>& problem, const std::vector<int>& sides = {1, 2, 3, 4, 5, 6}) {
    return {.kernel = "kernel",
            .problem = problem,
            .candidates = combinations({{"tile", sides}}),
            .default_choice = tile(6)};
}

/// Smaller tiles are faster, but 1 does not build, 2 is wrong, 3 gives NaN and 4 does not launch.
TuningJob treacherous_job() {
    const auto fail_if = [](bool fails) {
        if (fails) {
            throw DeviceError("refused");
        }
    };
    return {.build = [=](const Parameters& parameters) { fail_if(parameters == tile(1)); },
            .run =
                [=](const Parameters& parameters) {
                    const int side = parameters.at("tile");
                    fail_if(side == 4);
                    const float last = side == 3 ? std::numeric_limits<float>::quiet_NaN() : 2;
                    return Trial{.seconds = 1.0 * side, .output = {side == 2 ? 1.1F : 1.001F, last}};
                },
            .reference = {1, 2},
            .tolerance = 0.01};
}

TEST(Tuner, BelievesOnlyCandidatesWithTheRightResult) {
    const TuningResult result = search(space_for({8}), treacherous_job(), {});
    EXPECT_EQ(result.best, tile(5));
    EXPECT_EQ(result.rejected, 4);
    EXPECT_EQ(result.default_seconds, 6);
    EXPECT_THROW(search(space_for({8}, {1, 2, 3}), treacherous_job(), {}), DeviceError);
}

TEST(TuningStore, BorrowsTheNearestWinnerThatFits) {
    const TemporaryFolder folder;
    TuningStore(folder.path(), "card").store({.kernel = "kernel", .problem = {256, 256}, .best = tile(1)});
    TuningStore(folder.path(), "card").store({.kernel = "kernel", .problem = {512, 512}, .best = tile(2)});
    const TuningStore store(folder.path(), "card");
    using Origin = Choice::Origin;
    using testing::FieldsAre;
    EXPECT_THAT(store.choose(space_for({256, 256})), FieldsAre(tile(1), Origin::tuned));
    EXPECT_THAT(store.choose(space_for({400, 500})), FieldsAre(tile(2), Origin::borrowed));
    EXPECT_THAT(store.choose(space_for({400, 500}, {1, 6})), FieldsAre(tile(1), Origin::borrowed));
    EXPECT_THAT(store.choose(space_for({16, 4096})), FieldsAre(tile(6), Origin::untuned));
    EXPECT_THAT(TuningStore(folder.path(), "other card").choose(space_for({256, 256})),
                FieldsAre(tile(6), Origin::untuned));
}

TEST(TuningStore, PassesOverDamagedFiles) {
    const TemporaryFolder folder;
    TuningStore(folder.path(), "card").store({.kernel = "kernel", .problem = {256}, .best = tile(1)});
    for (const char* text : {"", "{\"version\": 1", "[1]", R"({"version": 1, "kernel": 3})",
                             R"({"version": 1, "kernel": "kernel", "problem": [256], "parameters": {"tile": 99}})"}) {
        std::ofstream(folder.files().at(0)) << text;
        EXPECT_EQ(TuningStore(folder.path(), "card").choose(space_for({256})).parameters, tile(6)) << text;
    }
}

}  // namespace
}  // namespace conetrack
