#pragma once

#include <vector>

#include "datasets/frames/frame.h"
#include "datasets/image_stack.h"

namespace conetrack {

/// Whether the name is that of a XIM, HND or HIS file.
bool is_frame_file(const std::filesystem::path& file);

/// In parallel. A file without bytes is an empty frame.
std::vector<Frame> read_frames(const std::vector<std::filesystem::path>& files);

/// Of the frames that are not empty, which replace the files of `series`. Throws FileError if there are none, or if
/// their sizes differ.
ImageStack stack_of(const std::vector<Frame>& frames, ImageSeries series);

}  // namespace conetrack
