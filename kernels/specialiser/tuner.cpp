#include "kernels/specialiser/tuner.h"

#include <fmt/ranges.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace conetrack {
namespace {

bool agrees(std::span<const float> output, std::span<const float> reference, double tolerance) {
    double largest = 0;
    for (const float value : reference) {
        largest = std::max<double>(largest, std::abs(value));
    }
    return std::ranges::equal(output, reference,
                              [&](float a, float b) { return std::abs(a - b) <= tolerance * largest; });
}

/// A candidate may be too much for the compiler or the device. That rules it out, and nothing else.
bool succeeds(const std::function<void()>& step) {
    try {
        step();
        return true;
    } catch (const DeviceError&) {
        return false;
    }
}

}  // namespace

std::vector<Parameters> combinations(const std::map<std::string, std::vector<int>>& values) {
    std::vector<Parameters> all{{}};
    for (const auto& [name, choices] : values) {
        std::vector<Parameters> longer;
        for (const Parameters& start : all) {
            for (const int choice : choices) {
                longer.emplace_back(start).emplace(name, choice);
            }
        }
        all = std::move(longer);
    }
    return all;
}

std::string describe(const Parameters& parameters) {
    std::vector<std::string> parts;
    for (const auto& [name, value] : parameters) {
        parts.push_back(fmt::format("{}={}", name, value));
    }
    return fmt::to_string(fmt::join(parts, " "));
}

std::vector<float> noise(std::size_t count, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return static_cast<float>(random() >> 8U) / (1U << 24U); });
    return values;
}

TuningResult search(const SearchSpace& space, const TuningJob& job, const Progress& progress) {
    const int count = static_cast<int>(space.candidates.size());
    progress.report(space.kernel, 0);
    std::vector<char> built(count);
    tbb::parallel_for(0, count, [&](int index) {
        progress.throw_if_cancelled();
        built[index] = succeeds([&] { job.build(space.candidates[index]); }) ? 1 : 0;
    });

    TuningResult result{.kernel = space.kernel,
                        .problem = space.problem,
                        .best = {},
                        .best_seconds = std::numeric_limits<double>::infinity(),
                        .tried = count};
    for (int index = 0; index < count; ++index) {
        const Parameters& candidate = space.candidates[index];
        Trial trial;
        if (built[index] != 0 && succeeds([&] { trial = job.run(candidate); }) &&
            agrees(trial.output, job.reference, job.tolerance)) {
            if (trial.seconds < result.best_seconds) {
                result.best = candidate;
                result.best_seconds = trial.seconds;
            }
            if (candidate == space.default_choice) {
                result.default_seconds = trial.seconds;
            }
        } else {
            ++result.rejected;
        }
        progress.report(space.kernel, (index + 1.0) / count);
    }
    if (result.rejected == count) {
        throw DeviceError(fmt::format("no variant of the kernel '{}' gave the right result", space.kernel));
    }
    return result;
}

}  // namespace conetrack
