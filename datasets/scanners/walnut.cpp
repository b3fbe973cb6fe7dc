// The layout of the Walnut collection (Der Sarkissian et al. 2019), from CWI's FleX-ray scanner.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "datasets/geometry_rows.h"
#include "datasets/scanners/readers.h"

namespace conetrack {

ImageStack read_walnut(const std::filesystem::path& geom) {
    const std::filesystem::path folder = geom.parent_path();
    const GeometryRows rows(geom);
    ImageSeries series = find_image_series(folder, "scan_");
    if (std::ssize(series.files) != rows.views() || rows.views() < 2 || !series.irregularity.empty()) {
        throw FileError(geom,
                        fmt::format("has {} views, and {} images are there{}{}", rows.views(), series.files.size(),
                                    series.irregularity.empty() ? "" : "; ", series.irregularity));
    }
    // The rows run against the files, and the last one repeats the first angle.
    std::ranges::reverse(series.files);
    series.files.pop_back();
    series.numbers.clear();
    series.left_out.clear();
    ImageStack stack = stack_of(std::move(series));
    const PanelSize size = stack.source->shape().panel;

    // The rows are for the images turned a quarter: their pixel (column, row) is the file's (row, last - column).
    ScanGeometry geometry = rows.geometry(PanelLayout::centred({.columns = size.rows, .rows = size.columns}, 1), false);
    geometry.views.pop_back();
    const Matrix2 turn{{0, -1}, {1, 0}};
    const Vector2 pitch_mm(geometry.views[0].column_step_mm.norm(), geometry.views[0].row_step_mm.norm());
    for (ViewGeometry& view : geometry.views) {
        view = view.resampled(Vector2(size.rows - 1, 0), turn);
    }
    const PanelLayout layout = PanelLayout::centred(size, pitch_mm.asDiagonal() * turn);
    return with_record(std::move(stack), {.format = "Walnut collection (cone_vec)",
                                          .descriptions = {geom},
                                          .poses = poses_of(geometry, layout),
                                          .layout = layout,
                                          .flats = {{.path = folder / "io0*.tif*"}},
                                          .dark = folder / "di0*.tif*"});
}

}  // namespace conetrack
