#pragma once

#include <filesystem>
#include <optional>

#include "core/pending_file.h"
#include "core/volume.h"
#include "datasets/plain_views.h"

namespace conetrack {

/// None unless each page is uncompressed, in one piece, like the first, and has pixels of this size.
std::optional<PlainViews> plain_tiff_pages(const std::filesystem::path& file, std::size_t pixel_bytes);

/// A page for each slice.
void write_tiff_pages(const VolumeSource& volume, const PendingFile& file);

}  // namespace conetrack
