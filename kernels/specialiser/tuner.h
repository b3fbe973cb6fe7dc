#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/progress.h"
#include "kernels/specialiser/kernel_spec.h"

namespace conetrack {

/// What a kernel declares to the tuner, for one problem on one device.
struct SearchSpace {
    std::string kernel;
    std::vector<int> problem;            ///< Positive sizes, by which tuned problems count as near or far.
    std::vector<Parameters> candidates;  ///< Those that meet the kernel's constraints.
    Parameters default_choice;           ///< From the device's properties.
};

/// Every way to give each name one of its values.
std::vector<Parameters> combinations(const std::map<std::string, std::vector<int>>& values);

std::string describe(const Parameters& parameters);

/// Uniform in [0, 1]. As input, it leaves no error of indexing unseen.
std::vector<float> noise(std::size_t count, unsigned seed);

struct Trial {
    double seconds = 0;
    std::vector<float> output;  ///< The result, or an even sample of it.
};

struct TuningResult {
    std::string kernel;
    std::vector<int> problem;
    Parameters best;
    double best_seconds = 0;
    double default_seconds = 0;
    int tried = 0;
    int rejected = 0;  ///< Failed to build or run, or gave another result than the reference.
};

struct TuningJob {
    std::function<void(const Parameters&)> build;  ///< Called for all candidates first, on several threads.
    std::function<Trial(const Parameters&)> run;
    std::vector<float> reference;
    double tolerance = 0;  ///< On the largest error, relative to the reference's largest magnitude.
};

/// Tries every candidate. Throws DeviceError if none gives the reference's result.
TuningResult search(const SearchSpace& space, const TuningJob& job, const Progress& progress);

}  // namespace conetrack
