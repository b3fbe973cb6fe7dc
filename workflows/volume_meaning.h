#pragma once

#include <filesystem>
#include <optional>

#include "core/hounsfield.h"
#include "workflows/settings_file.h"

namespace conetrack {

/// What a volume's numbers stand for.
struct VolumeMeaning {
    bool is_hu = false;
    std::optional<HounsfieldScale> scale{};  ///< Set if they are known to be 1/mm.
    bool is_iec = false;

    /// From the file's record if it has one, and otherwise from its values. Throws FileError if the record is damaged.
    static VolumeMeaning of(const std::filesystem::path& file, const Volume& volume);

    /// For the `used` part of a derived volume's record, where `of` finds it again.
    [[nodiscard]] Json json() const;
};

/// Whether the file's record says that it is a volume.
bool is_recorded_volume(const std::filesystem::path& file);

}  // namespace conetrack
