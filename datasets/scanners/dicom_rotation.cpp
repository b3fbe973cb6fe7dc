#include <fmt/format.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/limits.h"
#include "core/numbers.h"
#include "datasets/dicom_tags.h"
#include "datasets/scanners/readers.h"

namespace conetrack {
namespace {

/// A rotation turns further than this, and a C-arm that is moved by hand during fluoroscopy does not.
constexpr double least_rotation_deg = 45;

/// For pixels that fall as the X-rays rise.
class InvertedSource final : public ProjectionSource {
public:
    InvertedSource(std::shared_ptr<const ProjectionSource> stored, float sum) : stored_(std::move(stored)), sum_(sum) {}

    [[nodiscard]] StackShape shape() const override {
        return {.panel = stored_->shape().panel, .views = stored_->shape().views, .pixel_type = PixelType::float32};
    }
    [[nodiscard]] std::string view_name(int view) const override { return stored_->view_name(view); }
    [[nodiscard]] std::size_t held_bytes() const override { return stored_->held_bytes(); }

    void read_view(int view, std::span<std::byte> pixels) const override {
        const std::span values(reinterpret_cast<float*>(pixels.data()), shape().panel.pixels());
        stored_->read_as_float(view, values);
        std::ranges::transform(values, values.begin(), [this](float value) { return sum_ - value; });
    }

private:
    std::shared_ptr<const ProjectionSource> stored_;
    float sum_;
};

/// The standard's increments count from the first frame. Some devices count from the frame before, or give one step.
std::vector<double> positioner_angles(const DicomFile& file, int frames, std::uint32_t first, std::uint32_t increment) {
    std::vector<double> angles;
    for (const DicomHeader& position : file.header.functional_group(tag::positioner_position)) {
        angles.push_back(position.number(first).value_or(0));
    }
    if (angles.empty()) {
        angles = file.header.numbers(increment);
        if (angles.size() <= 1) {
            const double step = angles.empty() ? 0 : angles.front();
            angles.assign(frames, step);
            std::exclusive_scan(angles.begin(), angles.end(), angles.begin(), 0.0);
        } else if (const auto [low, high] = std::minmax_element(angles.begin() + 1, angles.end());
                   increment == tag::primary_increment && *low * *high >= 0 && std::max(-*low, *high) < 15) {
            std::partial_sum(angles.begin(), angles.end(), angles.begin());
        }
        std::ranges::for_each(angles,
                              [start = file.header.number(first).value_or(0)](double& angle) { angle += start; });
    }
    if (angles.size() == 1) {
        angles.resize(frames, angles.front());
    }
    if (std::ssize(angles) != frames) {
        throw FileError(file.path, fmt::format("has {} frames, but {} positioner angles", frames, angles.size()));
    }
    return angles;
}

void add_angiography_poses(const DicomFile& file, int frames, std::vector<GantryPose>& poses) {
    const DicomHeader beam = file.header.group_or_top(tag::x_ray_geometry);
    const auto primary = positioner_angles(file, frames, tag::primary_angle, tag::primary_increment);
    const auto secondary = positioner_angles(file, frames, tag::secondary_angle, tag::secondary_increment);
    for (int frame = 0; frame < frames; ++frame) {
        // The angles locate the detector, and the usual display is as seen from there.
        poses.push_back(
            {.source_to_axis_mm =
                 beam.binary_float(tag::source_to_isocentre).value_or(beam.number(tag::source_to_patient).value_or(0)),
             .source_to_panel_mm = beam.number(tag::source_to_detector).value_or(0),
             .gantry_deg = primary[frame] + 180,
             .out_of_plane_deg = secondary[frame]});
    }
}

/// Takes steps along the stored columns and rows to the panel's u and v, by the letters of Patient Orientation.
Matrix2 angiography_directions(const DicomHeader& header, const GantryPose& first) {
    const std::string letters = header.group_or_top(tag::orientation_in_frame).text(tag::patient_orientation);
    const std::array stated{letters.substr(0, 1), letters.substr(letters.find('\\') + 1, 1)};
    const int along = stated[0] == "H" || stated[0] == "F" ? 0 : 1;
    const std::string& across = stated.at(1 - along);
    // Devices write L for the usual display at whatever angle a run starts.
    double u = across == "R" ? 1 : -1;
    if (across == "A" || across == "P" || across == "R") {
        const Vector3 u_in_patient = first.gantry_from_iec().row(0);
        const double agreement = across == "R" ? -u_in_patient.x() : u_in_patient.z() * (across == "A" ? 1 : -1);
        u = std::abs(agreement) > 0.5 ? std::copysign(1.0, agreement) : -1;
    }
    Matrix2 directions = Matrix2::Zero();
    directions(0, 1 - along) = u;
    directions(1, along) = stated.at(along) == "H" ? 1 : -1;
    return directions;
}

Matrix2 receptor_directions(const DicomHeader& header) {
    const std::vector<double> cosines = header.numbers(tag::rt_image_orientation);
    return cosines.size() == 6 ? Matrix2{{cosines[0], cosines[3]}, {cosines[1], cosines[4]}} : Matrix2{{1, 0}, {0, -1}};
}

void add_receptor_poses(const DicomFile& file, int frames, const PanelLayout& layout, std::vector<GantryPose>& poses) {
    const DicomHeader& header = file.header;
    GantryPose pose{.source_to_axis_mm = header.number(tag::machine_sad).value_or(0),
                    .source_to_panel_mm = header.number(tag::image_sid).value_or(0),
                    .gantry_deg = header.number(tag::gantry_angle).value_or(0),
                    .in_plane_deg = header.number(tag::receptor_angle).value_or(0)};
    Vector2 offset_mm = Vector2::Zero();
    if (const auto shift = header.numbers(tag::receptor_translation); shift.size() == 3) {
        offset_mm = Eigen::Rotation2Dd(-radians(pose.in_plane_deg)) * Vector2(shift.data());
    }
    if (const auto corner = header.numbers(tag::rt_image_position); corner.size() == 2) {
        offset_mm += Vector2(corner.data()) - layout.first_pixel_mm;
    }
    pose.panel_offset_x_mm = offset_mm.x();
    pose.panel_offset_y_mm = offset_mm.y();

    std::vector<DicomHeader> exposures = header.items(tag::exposures);
    std::erase_if(exposures, [](const DicomHeader& exposure) { return !exposure.number(tag::gantry_angle); });
    std::ranges::stable_sort(exposures, {}, [](const DicomHeader& item) { return item.number(tag::referenced_frame); });
    if (exposures.size() > 1 && frames > 1 && std::ssize(exposures) != frames) {
        throw FileError(file.path, fmt::format("has {} frames, but {} gantry angles", frames, exposures.size()));
    }
    for (int frame = 0; frame < frames; ++frame) {
        poses.push_back(pose);
        if (std::ssize(exposures) == frames && (frames > 1 || !header.number(tag::gantry_angle))) {
            poses.back().gantry_deg = exposures[frame].number(tag::gantry_angle).value_or(0);
        }
    }
}

bool is_rt_image(const DicomHeader& header) {
    return header.text(tag::modality) == "RTIMAGE" || header.has(tag::image_sid);
}

std::vector<GantryPose> poses_in(const std::vector<DicomFile>& files, const PanelLayout& layout) {
    std::vector<GantryPose> poses;
    for (const DicomFile& file : files) {
        const int frames =
            count_in(file.path, "Number of Frames", file.header.number(tag::frames).value_or(1), max_views);
        if (is_rt_image(file.header)) {
            add_receptor_poses(file, frames, layout, poses);
        } else {
            add_angiography_poses(file, frames, poses);
        }
        if (poses.size() > max_views) {
            throw FileError(file.path, fmt::format("brings the series past {} frames", max_views));
        }
    }
    return poses;
}

/// The image reader has inverted MONOCHROME1 and applied the rescale, and the sign is that of the stored values.
void make_intensities(ImageStack& stack, const DicomFile& file) {
    const DicomHeader& header = file.header;
    const DicomHeader pixels = header.group_or_top(tag::frame_pixel_properties);
    if (pixels.text(tag::intensity_relationship) == "LOG") {
        throw FileError(file.path,
                        "holds logarithms on a scale that it does not give; export the run with linear pixels");
    }
    const double slope = header.number(tag::rescale_slope).value_or(1);
    const bool was_inverted = (header.text(tag::photometric) == "MONOCHROME1") != (slope < 0);
    if (const auto sign = pixels.binary_short(tag::intensity_sign); sign && (*sign < 0) != was_inverted) {
        const double ends = header.binary_short(tag::pixel_representation) == 1
                                ? -1
                                : std::exp2(header.binary_short(tag::bits_stored).value_or(16)) - 1;
        stack.source = std::make_shared<InvertedSource>(
            stack.source, static_cast<float>(slope * ends + 2 * header.number(tag::rescale_intercept).value_or(0)));
    }
}

}  // namespace

bool is_dicom_rotation(const std::vector<DicomFile>& files) {
    const std::vector<GantryPose> poses = poses_in(files, {});
    return std::ranges::any_of(poses, [&](const GantryPose& pose) {
        return std::abs(std::remainder(pose.gantry_deg - poses.front().gantry_deg, 360)) > least_rotation_deg;
    });
}

ImageStack read_dicom_rotation(const std::vector<DicomFile>& files) {
    ImageStack stack = stack_of(series_of(files));
    stack.has_integer_pixels = true;  // A rescale makes floats of them, but not line integrals.
    const DicomFile& first = files.front();
    const DicomHeader& header = first.header;
    const StackShape shape = stack.source->shape();
    const std::optional<Vector2> pitch_mm = panel_pitch_mm(header);
    const auto layout = [&](const Matrix2& directions) {
        return PanelLayout::centred(shape.panel, directions * pitch_mm.value_or(Vector2::Ones()).asDiagonal());
    };
    ScannerRecord record{.format = is_rt_image(header) ? "DICOM RT Image" : "DICOM XA",
                         .layout = layout(receptor_directions(header)),
                         .has_patient = true,
                         .follows_patient = !is_rt_image(header),
                         .couch_deg = header.number(tag::couch_angle).value_or(0)};
    record.poses = poses_in(files, record.layout);
    if (std::ssize(record.poses) != shape.views) {
        throw FileError(first.path, "is one of a series whose files hold several frames; name one file");
    }
    if (!pitch_mm || record.poses[0].source_to_axis_mm == 0 || record.poses[0].source_to_panel_mm == 0) {
        throw FileError(first.path,
                        fmt::format("does not give {}; give --sad, --sdd, --pitch and --arc",
                                    pitch_mm ? "both distances from the source" : "the pixel size at the panel"));
    }
    record.patient_position = patient_position_in(header.text(tag::patient_position));
    if (is_rt_image(header)) {
        record.assumptions.emplace_back("Gantry Angle: that of the source which made the images");
    } else {
        record.layout = layout(angiography_directions(header, record.poses.front()));
        record.assumptions.emplace_back("orbit: as stated, without the C-arm's sag");
    }
    if (const auto gap = std::ranges::adjacent_find(files,
                                                    [](const DicomFile& before, const DicomFile& after) {
                                                        return after.header.number(tag::instance_number) >
                                                               before.header.number(tag::instance_number).value_or(0) +
                                                                   1;
                                                    });
        gap != files.end()) {
        record.warnings.push_back(fmt::format("an instance is missing after {}; the others keep their own angles",
                                              gap->path.filename().string()));
    }
    make_intensities(stack, first);
    return with_record(std::move(stack), std::move(record));
}

}  // namespace conetrack
