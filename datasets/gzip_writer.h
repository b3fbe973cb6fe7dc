#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

#include "core/pending_file.h"

namespace conetrack {

/// Gives one piece of a body. It may put the bytes in `room`, and is called on several threads at once.
using PieceReader = std::function<std::span<const std::byte>(std::size_t piece, Eigen::ArrayXf& room)>;

/// Writes a header and a body as one gzip stream, compressed on the threads of the current oneTBB arena.
void write_gzip(const PendingFile& file, std::string_view header, std::size_t pieces, const PieceReader& read);

}  // namespace conetrack
