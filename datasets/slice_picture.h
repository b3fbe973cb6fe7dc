#pragma once

#include "core/pending_file.h"
#include "core/volume.h"

namespace conetrack {

/// Writes a PNG of the middle axial, coronal and sagittal slices of an LPS volume, side by side, to scale, and as
/// radiologists view them. The caller commits the file.
void write_slice_picture(const VolumeSource& volume, const PendingFile& file);

}  // namespace conetrack
