#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/specialiser/tuner.h"

namespace conetrack {

struct Choice {
    enum class Origin : std::uint8_t { tuned, borrowed, untuned };

    Parameters parameters;
    Origin origin = Origin::untuned;
};

std::string_view describe(Choice::Origin origin);

/// The tuner's winners for one model of device. Each is a file of its own, so processes never undo each other's work.
class TuningStore {
public:
    /// Reads the winners, passing over damaged files. With an empty folder they are kept in memory only.
    TuningStore(const std::filesystem::path& folder, const std::string& device_model);

    /// The winner for the nearest problem, if it is a candidate here and near enough; else the default.
    [[nodiscard]] Choice choose(const SearchSpace& space) const;

    /// Throws FileError if the folder cannot be written.
    void store(const TuningResult& result);

    [[nodiscard]] const std::vector<TuningResult>& winners() const { return winners_; }

private:
    std::filesystem::path folder_;
    std::vector<TuningResult> winners_;
};

}  // namespace conetrack
