#include "datasets/planning_files.h"

#include <fmt/ranges.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "datasets/dicom_header.h"
#include "datasets/dicom_tags.h"
#include "datasets/file_names.h"
#include "datasets/image_file.h"
#include "datasets/volume_file.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

Vector3 position_of(const DicomFile& slice) {
    const std::vector<double> numbers = slice.header.numbers(tag::image_position);
    if (numbers.size() != 3) {
        throw FileError(slice.path, "has no Image Position, so it is not a slice of a CT");
    }
    return Vector3(numbers.data());
}

PlanningCt read_series(const fs::path& folder) {
    std::vector<DicomFile> slices = find_dicom_images(folder);
    if (slices.size() < 2) {
        throw FileError(folder, "holds no series of DICOM slices");
    }
    const DicomHeader header = slices.front().header;
    Grid grid = ImageFile(slices.front().path).grid();
    const Vector3 normal = grid.direction.col(0).cross(grid.direction.col(1));
    std::ranges::sort(slices, {}, [&](const DicomFile& slice) { return position_of(slice).dot(normal); });
    grid.size[2] = static_cast<int>(slices.size());
    grid.direction.col(2) = normal;
    grid.origin_mm = position_of(slices.front());
    grid.spacing_mm.z() = (position_of(slices.back()) - grid.origin_mm).dot(normal) / (grid.size[2] - 1);
    for (int z = 0; z < grid.size[2]; ++z) {
        if (!((position_of(slices[z]) - grid.position_mm(Vector3(0, 0, z))).norm() < 0.1 * grid.spacing_mm.z())) {
            throw FileError(folder, fmt::format("has slices that are missing, repeated or unevenly spaced, near {}",
                                                slices[z].path.filename().string()));
        }
    }
    PlanningCt ct{.values = Volume(grid),
                  .frame_of_reference = header.text(tag::frame_of_reference),
                  .patient_position = header.text(tag::patient_position)};
    for (int z = 0; z < grid.size[2]; ++z) {
        const ImageFile image(slices[z].path);
        if (image.grid().size != std::array{grid.size[0], grid.size[1], 1}) {
            throw FileError(slices[z].path, "differs in size from the other slices");
        }
        image.read(0, 1, PixelType::float32, std::as_writable_bytes(ct.values.slice(z)));
    }
    return ct;
}

std::vector<std::string> names_of(const std::vector<DicomHeader>& structures) {
    std::vector<std::string> names(structures.size());
    std::ranges::transform(structures, names.begin(),
                           [](const DicomHeader& item) { return item.text(tag::structure_name); });
    return names;
}

DicomHeader find_structure(const fs::path& file, const DicomHeader& header, const std::string& name) {
    std::vector<DicomHeader> structures = header.items(tag::structures);
    const std::vector<std::string> names = names_of(structures);
    const bool exact = std::ranges::find(names, name) != names.end();
    std::erase_if(structures, [&](const DicomHeader& item) {
        const std::string own = item.text(tag::structure_name);
        return exact ? own != name : !name.empty() && lower_case(own) != lower_case(name);
    });
    if (structures.size() != 1) {
        throw FileError(file, fmt::format("{}; give --structure with one of: {}",
                                          name.empty() ? "has several structures"
                                                       : fmt::format("has no single structure '{}'", name),
                                          fmt::join(names, ", ")));
    }
    return structures.front();
}

/// Inverts the voxels whose centres are inside, so that a contour within another makes a hole.
void fill_contour(const fs::path& file, const std::vector<double>& numbers, Volume& mask) {
    const Grid& grid = mask.grid();
    std::vector<Vector3> points;
    for (std::size_t first = 0; first + 3 <= numbers.size(); first += 3) {
        points.push_back(grid.index_of(Vector3(&numbers[first])));
    }
    if (points.size() < 3) {
        return;
    }
    const double z = std::round(points.front().z());
    const Eigen::Array3d end(grid.size[0], grid.size[1], grid.size[2]);
    for (const Vector3& point : points) {
        if ((point.array() <= -1).any() || (point.array() >= end).any() || z < 0 || z >= end.z()) {
            throw FileError(file, "has a contour outside the CT, so the CT does not contain the target");
        }
        if (std::abs(point.z() - z) > 0.25) {
            throw FileError(file, "has contours that do not lie on the CT's slices");
        }
    }
    for (int y = 0; y < grid.size[1]; ++y) {
        for (std::size_t k = 0; k < points.size(); ++k) {
            const Vector3& from = points[k];
            const Vector3& to = points[(k + 1) % points.size()];
            if ((from.y() <= y) != (to.y() <= y)) {
                const double crossing = from.x() + (y - from.y()) / (to.y() - from.y()) * (to.x() - from.x());
                for (int x = 0; x < crossing; ++x) {
                    mask.at(x, y, static_cast<int>(z)) = 1 - mask.at(x, y, static_cast<int>(z));
                }
            }
        }
    }
}

}  // namespace

void PlanningCt::check_supine(const fs::path& path) const {
    if (!patient_position.empty() && patient_position != "HFS") {
        throw FileError(path, fmt::format("has patient position {}; only head first and supine (HFS) is supported",
                                          patient_position));
    }
}

PlanningCt read_planning_ct(const fs::path& path) {
    std::error_code reported_by_the_reader;
    return fs::is_directory(path, reported_by_the_reader)
               ? read_series(path)
               : PlanningCt{.values = read_volume(path), .frame_of_reference = {}};
}

std::vector<Volume> read_volumes_at(const fs::path& path) {
    if (std::error_code reported_by_the_reader; !fs::is_directory(path, reported_by_the_reader)) {
        return read_volumes(path);
    }
    std::vector<Volume> one;
    one.push_back(read_series(path).values);
    return one;
}

std::vector<std::string> structure_names(const fs::path& file) {
    const auto header = DicomHeader::read(file);
    return names_of(header ? header->items(tag::structures) : std::vector<DicomHeader>());
}

Volume read_target(const fs::path& file, const std::string& structure, const PlanningCt& ct) {
    const auto header = DicomHeader::read(file);
    if (!header || !header->has(tag::structures)) {
        if (!structure.empty()) {
            throw FileError(file, "is not an RTSTRUCT, so --structure has no meaning");
        }
        return read_volume(file);
    }
    const DicomHeader chosen = find_structure(file, *header, structure);
    if (const std::string frame = chosen.text(tag::structure_frame);
        !ct.frame_of_reference.empty() && !frame.empty() && frame != ct.frame_of_reference) {
        throw FileError(file, "was drawn on another CT: its frame of reference differs");
    }
    Volume mask(ct.values.grid());
    for (const DicomHeader& set : header->items(tag::contour_sets)) {
        if (set.number(tag::referenced_number) == chosen.number(tag::structure_number)) {
            for (const DicomHeader& contour : set.items(tag::contours)) {
                fill_contour(file, contour.numbers(tag::contour_points), mask);
            }
        }
    }
    return mask;
}

}  // namespace conetrack
