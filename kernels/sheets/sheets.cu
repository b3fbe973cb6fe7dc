// A warp sums one tile of one output sheet over all input sheets. Its lanes lie along z, and a thread holds `lines`
// cells across z at each of `heights` places along it. A block's warps take neighbouring outputs, which read nearly
// the same cells.
#include "kernels/sheets/sheet_math.h"
#include "specialisation.h"

using namespace conetrack;

namespace {

// Boxes are between least_eighths / 8 and most_eighths / 8 cells wide. That bounds the input lines which each of a
// thread's outputs can touch, so all indices into registers are constants.
constexpr int half = lines / 2;
constexpr int eighths_down(int eighths) {
    return eighths >= 0 ? eighths / 8 : -((7 - eighths) / 8);
}
/// Counted from the input line that holds the edge in the middle of the thread's outputs.
constexpr int first_line(int output) {
    return eighths_down((output - half) * (output < half ? most_eighths : least_eighths));
}
constexpr int last_line(int output) {
    return -eighths_down(-(output + 1 - half) * (output + 1 < half ? least_eighths : most_eighths));
}

struct Sheet {
    const float* values;
    int width;
    int line_stride;
    int height;
    IndexSpan span;
};

struct Tile {
    int line;
    int height;  ///< That of the warp's first lane.
    float sums[lines][heights];

    /// The work for each line has no branch, so that all its loads can be under way at once.
    template <bool is_inside, int used_taps>
    void add_lines(const Sheet& sheet, int middle, const float (&edges)[lines + 1], const int (&bases)[heights],
                   const float (&weights)[heights][taps]) {
#pragma unroll
        for (int offset = first_line(0); offset <= last_line(lines - 1); ++offset) {
            const float* const cells =
                is_inside ? sheet.values + (long long)middle * sheet.line_stride + (long long)offset * sheet.line_stride
                          : sheet.values + (long long)clamped(middle + offset, 0, sheet.width - 1) * sheet.line_stride;
            float means[heights];
#pragma unroll
            for (int k = 0; k < heights; ++k) {
                means[k] = weights[k][0] * __ldg(cells + bases[k]);
#pragma unroll
                for (int tap = 1; tap < used_taps; ++tap) {
                    means[k] += weights[k][tap] * __ldg(cells + bases[k] + tap);
                }
            }
#pragma unroll
            for (int output = 0; output < lines; ++output) {
                if (offset >= first_line(output) && offset <= last_line(output)) {
                    const float overlap = saturated(edges[output + 1] - offset) - saturated(edges[output] - offset);
#pragma unroll
                    for (int k = 0; k < heights; ++k) {
                        sums[output][k] += overlap * means[k];
                    }
                }
            }
        }
    }

    void add(const Sheet& sheet, const SheetMap& map) {
        if (sheet.span.first >= sheet.span.end || map.across.edge(line) >= sheet.span.end ||
            map.across.edge(line + lines) <= sheet.span.first || map.up.edge(height) >= sheet.height ||
            map.up.edge(height + 32 * heights) <= 0) {
            return;
        }
        const float middle_edge = map.across.edge(line + half);
        const float middle = floorf(middle_edge);
        float edges[lines + 1];
#pragma unroll
        for (int output = 0; output <= lines; ++output) {
            edges[output] =
                fminf(fmaxf(middle_edge - middle + (output - half) * map.across.step, sheet.span.first - middle),
                      sheet.span.end - middle);
        }
        int bases[heights];
        float weights[heights][taps];
#pragma unroll
        for (int k = 0; k < heights; ++k) {
            const float low = map.up.edge(height + 32 * k + int(threadIdx.x % 32));
            bases[k] = clamped(__float2int_rd(low), 0, sheet.height - taps);
            const float from_base = low - bases[k];
#pragma unroll
            for (int tap = 0; tap < taps; ++tap) {
                weights[k][tap] = map.gain * (saturated(from_base + map.up.step - tap) - saturated(from_base - tap));
            }
        }
        const int index = middle;
        if (index + first_line(0) < 0 || index + last_line(lines - 1) >= sheet.width) {
            add_lines<false, taps>(sheet, index, edges, bases, weights);
        } else if (taps > 2 && map.up.step <= taps - 2 && map.up.edge(height + 32 * heights) < sheet.height - taps) {
            add_lines<true, taps - 1>(sheet, index, edges, bases, weights);
        } else {
            add_lines<true, taps>(sheet, index, edges, bases, weights);
        }
    }

    void write(float* sheet, int line_stride, int sheet_height, IndexSpan span, bool adds) const {
#pragma unroll
        for (int output = 0; output < lines; ++output) {
#pragma unroll
            for (int k = 0; k < heights; ++k) {
                const int z = height + 32 * k + threadIdx.x % 32;
                if (line + output >= span.first && line + output < span.end && z < sheet_height) {
                    float& cell = sheet[(long long)(line + output) * line_stride + z];
                    cell = sums[output][k] + (adds ? cell : 0);
                }
            }
        }
    }

    bool meets(IndexSpan span) const { return line < span.end && line + lines > span.first; }
};

Tile own_tile() {
    return {.line = int(blockIdx.y * block_tiles + threadIdx.x / 32 / block_sheets) * lines,
            .height = int(blockIdx.z) * 32 * heights};
}
int own_sheet() {
    return blockIdx.x * block_sheets + threadIdx.x / 32 % block_sheets;
}

template <int axis>
void sum_planes(const SheetShape& shape, const SheetView& view, const IndexSpan* spans, const float* volume,
                Tile& tile) {
#pragma unroll 1
    for (int plane = 0; plane < shape.planes(axis); ++plane) {
        tile.add({volume + (long long)plane * shape.plane_stride(axis), shape.plane_width(axis),
                  shape.line_stride(axis), shape.size_z, spans[shape.first_span(axis) + plane]},
                 view.map(plane, false));
    }
}

}  // namespace

/// In the adjoint, the launch for `axis` 0 replaces the volume, and that for 1 adds to it.
extern "C" __global__ void __launch_bounds__(32 * block_sheets * block_tiles, 16 / (block_sheets * block_tiles))
    sum_sheets(SheetShape shape_argument, const SheetView* __restrict__ views, int count, int axis,
               const IndexSpan* __restrict__ spans, const float* __restrict__ input, float* __restrict__ output) {
    const SheetShape shape = known(shape_argument);
    const long long view_cells = (long long)shape.columns * shape.rows;
    const int sheet = own_sheet();
    Tile tile = own_tile();
    if constexpr (adjoint) {
        if (sheet >= shape.planes(axis) || !tile.meets(spans[shape.first_span(axis) + sheet])) {
            return;
        }
#pragma unroll 1
        for (int index = 0; index < count; ++index) {
            if (const SheetView& view = views[index]; view.axis == axis) {
                tile.add({input + index * view_cells, shape.columns, shape.rows, shape.rows, view.columns},
                         view.map(sheet, true));
            }
        }
        tile.write(output + (long long)sheet * shape.plane_stride(axis), shape.line_stride(axis), shape.size_z,
                   spans[shape.first_span(axis) + sheet], axis == 1);
    } else {
        if (sheet >= count || !tile.meets(views[sheet].columns)) {
            return;
        }
        const SheetView view = views[sheet];
        if (view.axis == 0) {
            sum_planes<0>(shape, view, spans, input, tile);
        } else {
            sum_planes<1>(shape, view, spans, input, tile);
        }
        tile.write(output + sheet * view_cells, shape.rows, shape.rows, view.columns, false);
    }
}
