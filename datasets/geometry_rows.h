#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "core/geometry.h"

namespace conetrack {

/// A text file with 12 numbers a view: ASTRA's cone_vec rows, or 3 x 4 projection matrices.
class GeometryRows {
public:
    /// Throws FileError, which names the line at fault.
    explicit GeometryRows(std::filesystem::path file);

    [[nodiscard]] int views() const { return static_cast<int>(rows_.size()); }
    [[nodiscard]] bool are_vectors() const { return are_vectors_; }

    /// `layout` gives the panel's size. Matrices also take its pitch if `has_pitch`, and its coordinates if they lead
    /// to millimetres and not to pixels. Throws FileError.
    [[nodiscard]] ScanGeometry geometry(const PanelLayout& layout, bool has_pitch) const;

private:
    [[nodiscard]] ScanGeometry from_matrices(const PanelLayout& layout, bool has_pitch) const;

    std::filesystem::path file_;
    std::vector<std::array<double, 12>> rows_;
    bool are_vectors_ = false;
};

/// By most of its first lines, so that a file with a mistake in it is still known, and the mistake can be named.
bool looks_like_geometry_rows(const std::filesystem::path& file);

std::string cone_vec_text(const ScanGeometry& geometry);

}  // namespace conetrack
