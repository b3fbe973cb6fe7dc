#include "workflows/convert_job.h"

#include <fmt/format.h>

#include "datasets/file_names.h"
#include "datasets/geometry_rows.h"
#include "datasets/rtk_geometry.h"
#include "datasets/volume_writer.h"
#include "kernels/correction/cpu_correction.h"
#include "kernels/cpu/parallel.h"
#include "workflows/pixel_values.h"
#include "workflows/preparation.h"
#include "workflows/settings_file.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

/// The turns and mirrorings that give images as RTK likes them: as seen from the source, with rows rising along the
/// axis.
class Uprighting {
public:
    explicit Uprighting(const Scan& scan) : transposed_(scan.axis_is_horizontal), geometry_(scan.geometry) {
        if (transposed_) {
            std::swap(geometry_.panel.columns, geometry_.panel.rows);
            resample(Vector2::Zero(), Matrix2{{0, 1}, {1, 0}});
        }
        const ViewGeometry& first = geometry_.views.front();
        rows_reversed_ = first.row_step_mm.dot(scan.orbit.axis()) < 0;
        columns_reversed_ =
            first.column_step_mm.cross(scan.orbit.axis()).dot(first.source_mm - first.first_pixel_mm) < 0;
        const Vector2 signs(columns_reversed_ ? -1 : 1, rows_reversed_ ? -1 : 1);
        resample((Vector2::Ones() - signs).cwiseProduct(geometry_.panel.centre_px()), signs.asDiagonal());
    }

    [[nodiscard]] const ScanGeometry& geometry() const { return geometry_; }

    [[nodiscard]] Image upright(Image image) const {
        if (transposed_) {
            image.transposeInPlace();
        }
        if (rows_reversed_) {
            image.colwise().reverseInPlace();
        }
        if (columns_reversed_) {
            image.rowwise().reverseInPlace();
        }
        return image;
    }

private:
    void resample(const Vector2& first_px, const Matrix2& steps_px) {
        for (ViewGeometry& view : geometry_.views) {
            view = view.resampled(first_px, steps_px);
        }
    }

    bool transposed_;
    bool rows_reversed_ = false;
    bool columns_reversed_ = false;
    ScanGeometry geometry_;
};

PanelLayout centred_layout(const ScanGeometry& geometry) {
    const ViewGeometry& view = geometry.views.front();
    return PanelLayout::centred(geometry.panel,
                                Matrix2(Vector2(view.column_step_mm.norm(), view.row_step_mm.norm()).asDiagonal()));
}

Volume line_integrals_of(const PreparedScan& prepared, const Uprighting& uprighting, const Progress& progress) {
    const Scan& scan = prepared.scan;
    const PanelLayout layout = centred_layout(uprighting.geometry());
    Volume stack({.size = {layout.size.columns, layout.size.rows, scan.geometry.view_count()},
                  .spacing_mm = layout.steps_mm.diagonal().homogeneous(),
                  .origin_mm = {layout.first_pixel_mm.x(), layout.first_pixel_mm.y(), 0}});
    const CorrectionPlan plan = plan_correction(prepared.corrections, scan.geometry);
    for_each_index(scan.geometry.view_count(), "Converting", progress, [&](int view) {
        Image image = read_line_integrals(*scan.stack.source, prepared.calibration->pixels, view);
        CpuCorrection(fastest_simd_target(), plan).run(pixels_of(image));
        image = uprighting.upright(std::move(image));
        stack.write_slice(view, pixels_of(image));
    });
    return stack;
}

}  // namespace

void run_convert(const ConvertSettings& settings, const JobListener& listener) {
    check_settings(settings);
    const bool is_xml = has_ending(settings.output, {".xml"});
    const bool is_folder = !settings.output.has_extension();
    if (settings.output.empty() || (!is_folder && !is_xml && !has_ending(settings.output, {".vec", ".geom", ".txt"}))) {
        throw SettingError("name what to write, with -o: NAME.xml, NAME.vec or FOLDER/");
    }
    ReconSettings recon;
    recon.input = settings.input;
    recon.pixels = settings.pixels;
    recon.corrections = settings.corrections;
    recon.compute = settings.compute;
    const PreparedScan prepared = Preparation(open_projections(settings.input, listener)).prepare(recon, listener);
    const Scan& scan = prepared.scan;
    const std::vector<fs::path> inputs = inputs_of(settings.pixels, scan);

    std::list<PendingFile> outputs;
    const auto output = [&](const fs::path& file) -> const PendingFile& {
        std::ranges::for_each(inputs, [&](const fs::path& input) { check_not_input(file, input); });
        return outputs.emplace_back(file);
    };
    if (is_folder) {
        const auto host = open_device({.name = "cpu", .threads = settings.compute.threads}).device;
        const Uprighting uprighting(scan);
        const ScanGeometry& geometry = uprighting.geometry();
        const Volume stack =
            host->with_threads([&] { return line_integrals_of(prepared, uprighting, listener.progress); });
        prepare_output_folder(settings.output, "conversion.json", {"projections.mha", "geometry.xml", "geometry.vec"});
        output(settings.output / "geometry.xml").write(rtk_geometry_text(poses_of(geometry, centred_layout(geometry))));
        output(settings.output / "geometry.vec").write(cone_vec_text(geometry));
        output(settings.output / "conversion.json").write(settings_text(settings, common_record(*host, inputs)));
        write_volume(stack, output(settings.output / "projections.mha"));
    } else if (is_xml) {
        const PanelLayout layout =
            scan.stack.grid ? stored_layout(settings.input, scan.stack) : centred_layout(scan.geometry);
        output(settings.output).write(rtk_geometry_text(poses_of(scan.geometry, layout)));
    } else {
        output(settings.output).write(cone_vec_text(scan.geometry));
    }
    commit_all(outputs, listener.progress);
    listener.note(fmt::format("Wrote {}: {}", settings.output.string(), describe(scan)));
}

}  // namespace conetrack
