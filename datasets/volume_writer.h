#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/pending_file.h"
#include "datasets/raw_volume.h"

// Voxels are float32, and the format is that of the destination's ending. The caller commits the file.

namespace conetrack {

/// Throws SettingError unless the name ends as a MetaImage, NRRD, NIfTI or TIFF file does. TIFF takes only one volume.
void check_volume_name(const std::filesystem::path& file, int volumes = 1);

/// A file that holds its voxels as they lie in memory, so that they can be written in any order.
class PlainVolumeFile {
public:
    static bool suits(const std::filesystem::path& name);

    /// Reserves room for the voxels. The file must outlive this object.
    PlainVolumeFile(const Grid& grid, int volumes, const PendingFile& file);

    [[nodiscard]] const VoxelPlace& place() const { return place_; }

    /// Until then, no program takes the file for a volume.
    void write_header() const;

private:
    const PendingFile* file_;
    std::string header_;
    VoxelPlace place_;
};

/// Several, on one grid, lie along a fourth axis. Uses the current oneTBB arena.
void write_volumes(std::span<const VolumeSource* const> volumes, const PendingFile& file);
void write_volumes(std::span<const Volume> volumes, const PendingFile& file);
void write_volume(const VolumeSource& volume, const PendingFile& file);

}  // namespace conetrack
