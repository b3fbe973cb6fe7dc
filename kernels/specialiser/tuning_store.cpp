#include "kernels/specialiser/tuning_store.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numbers>

#include "core/pending_file.h"
#include "kernels/specialiser/digest.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

constexpr int format_version = 1;

/// Past a factor of 2 on any axis, the default that was worked out for the very problem is the better guess.
constexpr double borrowing_limit = std::numbers::ln2 * 1.001;

double distance(const std::vector<int>& a, const std::vector<int>& b) {
    double largest = 0;
    for (std::size_t axis = 0; axis < a.size(); ++axis) {
        largest = std::max(largest, std::abs(std::log(std::max(a[axis], 1)) - std::log(std::max(b[axis], 1))));
    }
    return largest;
}

}  // namespace

std::string_view describe(Choice::Origin origin) {
    switch (origin) {
        case Choice::Origin::tuned:
            return "tuned";
        case Choice::Origin::borrowed:
            return "tuned on a similar size";
        case Choice::Origin::untuned:
            return "untuned";
    }
    return {};
}

TuningStore::TuningStore(const fs::path& folder, const std::string& device_model)
    : folder_(folder.empty() ? folder : folder / digest(device_model)) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder_, absent)) {
        if (entry.path().extension() != ".json" || !entry.is_regular_file(absent)) {
            continue;
        }
        try {
            const auto json = nlohmann::json::parse(std::ifstream(entry.path()));
            if (json.at("version") == format_version) {
                winners_.push_back(
                    {.kernel = json.at("kernel"), .problem = json.at("problem"), .best = json.at("parameters")});
            }
        } catch (const nlohmann::json::exception&) {  // NOLINT(bugprone-empty-catch): tuning again rewrites it.
        }
    }
}

Choice TuningStore::choose(const SearchSpace& space) const {
    Choice choice{.parameters = space.default_choice, .origin = Choice::Origin::untuned};
    double nearest = borrowing_limit;
    for (const TuningResult& winner : winners_) {
        if (winner.kernel != space.kernel || winner.problem.size() != space.problem.size() ||
            std::ranges::find(space.candidates, winner.best) == space.candidates.end()) {
            continue;
        }
        if (const double apart = distance(winner.problem, space.problem); apart < nearest) {
            nearest = apart;
            choice = {.parameters = winner.best,
                      .origin = apart == 0 ? Choice::Origin::tuned : Choice::Origin::borrowed};
        }
    }
    return choice;
}

void TuningStore::store(const TuningResult& result) {
    std::erase_if(winners_, [&](const TuningResult& old) {
        return old.kernel == result.kernel && old.problem == result.problem;
    });
    winners_.push_back(result);
    if (folder_.empty()) {
        return;
    }
    const nlohmann::json json{{"version", format_version},
                              {"kernel", result.kernel},
                              {"problem", result.problem},
                              {"parameters", result.best}};
    std::error_code reported_by_the_write;
    fs::create_directories(folder_, reported_by_the_write);
    write_file(folder_ / (digest(fmt::format("{} {}", result.kernel, result.problem)) + ".json"), json.dump(2) + "\n");
}

}  // namespace conetrack
