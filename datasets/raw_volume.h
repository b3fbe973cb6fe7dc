#pragma once

#include <cstddef>
#include <filesystem>

#include "core/volume.h"

namespace conetrack {

/// Where a volume's float32 voxels lie on disk.
struct VoxelPlace {
    std::filesystem::path file;
    std::size_t offset = 0;
    std::filesystem::path output;  ///< What error messages call it.

    /// Makes the file. Throws FileError if the disk has no room for this many bytes after the offset.
    void reserve(std::size_t bytes) const;
};

/// A volume on disk, of which several processes may each write a part. Its functions throw FileError.
class RawVolume final : public VolumeStore {
public:
    RawVolume(Grid grid, VoxelPlace place, bool is_shared = false);
    RawVolume(const RawVolume&) = delete;
    RawVolume& operator=(const RawVolume&) = delete;
    ~RawVolume() override;

    [[nodiscard]] const Grid& grid() const override { return grid_; }
    [[nodiscard]] std::span<const float> read(std::size_t first, std::span<float> room) const override;
    void write(std::size_t first, std::span<const float> values) override;

    /// A network's file system may report a failed write only now.
    void close();

private:
    Grid grid_;
    VoxelPlace place_;
    bool is_shared_;
    int descriptor_;
};

}  // namespace conetrack
