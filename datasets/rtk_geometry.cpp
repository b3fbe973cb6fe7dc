#include "datasets/rtk_geometry.h"

#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <locale>
#include <sstream>
#include <utility>

#include "core/error.h"
#include "datasets/file_names.h"
#include "datasets/xml_file.h"

namespace conetrack {
namespace {

using ProjectionMatrix = Eigen::Matrix<double, 3, 4, Eigen::RowMajor>;

constexpr const char* root_name = "RTKThreeDCircularGeometry";

struct Field {
    const char* name;
    double GantryPose::* value;
};

constexpr std::array fields{Field{"SourceToIsocenterDistance", &GantryPose::source_to_axis_mm},
                            Field{"SourceToDetectorDistance", &GantryPose::source_to_panel_mm},
                            Field{"GantryAngle", &GantryPose::gantry_deg},
                            Field{"OutOfPlaneAngle", &GantryPose::out_of_plane_deg},
                            Field{"InPlaneAngle", &GantryPose::in_plane_deg},
                            Field{"SourceOffsetX", &GantryPose::source_offset_x_mm},
                            Field{"SourceOffsetY", &GantryPose::source_offset_y_mm},
                            Field{"ProjectionOffsetX", &GantryPose::panel_offset_x_mm},
                            Field{"ProjectionOffsetY", &GantryPose::panel_offset_y_mm}};

ProjectionMatrix matrix_of(const GantryPose& pose) {
    const Matrix3 onto_panel{{-pose.source_to_panel_mm, 0, pose.source_offset_x_mm - pose.panel_offset_x_mm},
                             {0, -pose.source_to_panel_mm, pose.source_offset_y_mm - pose.panel_offset_y_mm},
                             {0, 0, 1}};
    ProjectionMatrix from_source;
    from_source << pose.gantry_from_iec(),
        -Vector3(pose.source_offset_x_mm, pose.source_offset_y_mm, pose.source_to_axis_mm);
    return onto_panel * from_source;
}

/// A value holds until it is next given, whether under the root or in an earlier projection.
class Parser {
public:
    explicit Parser(std::filesystem::path file) : file_(std::move(file)) {}

    std::vector<GantryPose> parse(pugi::xml_node root) {
        for (const pugi::xml_node element : root.children()) {
            if (lower_case(element.name()) == "projection") {
                read_projection(element);
            } else {
                read_value(element);
            }
        }
        if (poses_.empty()) {
            throw FileError(file_, "has no <Projection> elements");
        }
        return poses_;
    }

private:
    [[noreturn]] void refuse(const std::string& cause) const {
        throw FileError(file_, fmt::format("view {}: {}", poses_.size(), cause));
    }

    [[nodiscard]] std::vector<double> numbers(pugi::xml_node element, std::size_t count) const {
        std::istringstream text(element.text().get());
        text.imbue(std::locale::classic());
        std::vector<double> values(count);
        for (double& value : values) {
            text >> value;
        }
        if (text.fail() || !(text >> std::ws).eof()) {
            refuse(fmt::format("<{}> should hold {}, not '{:.40}'", element.name(),
                               count == 1 ? "a number such as 12.5" : fmt::format("{} numbers", count),
                               element.text().get()));
        }
        return values;
    }

    void read_value(pugi::xml_node element) {
        const std::string name = lower_case(element.name());
        for (const Field& field : fields) {
            if (name == lower_case(field.name) || (name == "angle" && field.value == &GantryPose::gantry_deg)) {
                pose_.*field.value = numbers(element, 1)[0];
            }
        }
        if (name == "radiuscylindricaldetector" && numbers(element, 1)[0] != 0) {
            throw FileError(file_, "describes a cylindrical detector; only flat panels are supported");
        }
    }

    void read_projection(pugi::xml_node projection) {
        std::vector<double> stated;
        for (const pugi::xml_node element : projection.children()) {
            if (lower_case(element.name()) == "matrix") {
                stated = numbers(element, ProjectionMatrix::SizeAtCompileTime);
            }
            read_value(element);
        }
        if (pose_.source_to_axis_mm == 0) {
            refuse("SourceToIsocenterDistance is missing or 0");
        }
        if (pose_.source_to_panel_mm == 0) {
            refuse(
                "SourceToDetectorDistance is missing or 0, which means a parallel beam; only cone beams are supported");
        }
        if (!stated.empty()) {
            // Loose enough for numbers rounded to a few digits, and tight enough to catch an edit of only one of the
            // two.
            const ProjectionMatrix expected = matrix_of(pose_);
            const ProjectionMatrix error = (ProjectionMatrix(stated.data()) - expected).cwiseAbs();
            const double distance = std::abs(pose_.source_to_panel_mm);
            if (error.leftCols<3>().maxCoeff() > 1e-3 * distance ||
                error.col(3).maxCoeff() > 1e-4 * distance * std::abs(pose_.source_to_axis_mm)) {
                refuse("<Matrix> does not match the distances, angles and offsets; correct or remove it");
            }
        }
        poses_.push_back(pose_);
    }

    std::filesystem::path file_;
    GantryPose pose_;
    std::vector<GantryPose> poses_;
};

}  // namespace

bool is_rtk_geometry(const std::filesystem::path& file) {
    pugi::xml_document start;
    start.load_file(file.c_str());
    return XmlFile::is_named(start.document_element(), root_name);
}

std::vector<GantryPose> read_rtk_geometry(const std::filesystem::path& file) {
    const XmlFile document(file);
    const pugi::xml_node root = document.root();
    if (!XmlFile::is_named(root, root_name)) {
        throw FileError(file,
                        fmt::format("is not an RTK geometry: its root is <{}>, not <{}>", root.name(), root_name));
    }
    if (const int version = root.attribute("version").as_int(); version != 2 && version != 3) {
        throw FileError(file, fmt::format("is version '{}' of RTK's geometry; 2 and 3 are supported",
                                          root.attribute("version").value()));
    }
    return Parser(file).parse(root);
}

std::string rtk_geometry_text(std::span<const GantryPose> poses) {
    pugi::xml_document document;
    document.append_child(pugi::node_doctype).set_value("RTKGEOMETRY");
    pugi::xml_node root = document.append_child(root_name);
    root.append_attribute("version") = 3;
    GantryPose previous;
    for (const GantryPose& pose : poses) {
        pugi::xml_node projection = root.append_child("Projection");
        for (const Field& field : fields) {
            if (pose.*field.value != previous.*field.value || field.value == &GantryPose::gantry_deg) {
                projection.append_child(field.name).text() = fmt::to_string(pose.*field.value).c_str();
            }
        }
        const ProjectionMatrix matrix = matrix_of(pose);
        projection.append_child("Matrix").text() =
            fmt::to_string(fmt::join(std::span(matrix.data(), matrix.size()), " ")).c_str();
        previous = pose;
    }
    std::ostringstream text;
    document.save(text, "  ");
    return text.str();
}

}  // namespace conetrack
