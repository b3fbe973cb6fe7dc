#include "gui/models/sinograms.h"

#include <algorithm>

#include "kernels/cpu/parallel.h"

namespace conetrack {

Sinograms Sinograms::read(const ProjectionSource& views, bool of_columns, const Progress& progress) {
    constexpr int most_lines = 31;
    constexpr int most_side = 1024;
    const auto [panel, count, pixel_type] = views.shape();
    const int length = of_columns ? panel.rows : panel.columns;
    const int breadth = of_columns ? panel.columns : panel.rows;
    const auto spread = [](int index, int taken, int all) { return static_cast<int>((index + 0.5) * all / taken); };

    Sinograms result{.of_columns = of_columns, .lines = {}, .images = {}};
    const PanelSize size{.columns = std::min(length, most_side), .rows = std::min(count, most_side)};
    for (int index = 0; index < std::min(breadth, most_lines); ++index) {
        result.lines.push_back(spread(index, std::min(breadth, most_lines), breadth));
        result.images.emplace_back(size.rows, size.columns);
    }
    for_each_index(size.rows, "Reading the sinogram", progress, [&](int row) {
        const Image view = read_image(views, spread(row, size.rows, count));
        for (std::size_t index = 0; index < result.lines.size(); ++index) {
            for (int column = 0; column < size.columns; ++column) {
                const int along = spread(column, size.columns, length);
                result.images[index](row, column) =
                    of_columns ? view(along, result.lines[index]) : view(result.lines[index], along);
            }
        }
    });
    return result;
}

}  // namespace conetrack
