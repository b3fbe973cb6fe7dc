#include "kernels/correction/cuda_correction.h"

#include "core/numbers.h"

namespace conetrack {
namespace {

constexpr int block_threads = 128;
constexpr int lattice_threads = 1024;
constexpr int rows_per_thread = 8;

CorrectionShape shape_of(const CorrectionPlan& plan) {
    return {.columns = plan.panel.columns,
            .rows = plan.panel.rows,
            .has_rings = plan.rings.empty() ? 0 : 1,
            .cell_px = plan.scatter.cell_px,
            .cell_columns = plan.scatter.cells.columns,
            .cell_rows = plan.scatter.cells.rows};
}

}  // namespace

KernelSpec CudaCorrection::spec(const CorrectionPlan& plan) {
    return {.source = "kernels/correction/correction.cu",
            .constants = {{"block_threads", block_threads},
                          {"lattice_threads", lattice_threads},
                          {"rows_per_thread", rows_per_thread}},
            .shape = shape_fields(shape_of(plan))};
}

CudaCorrection::CudaCorrection(Gpu& gpu, const CorrectionPlan& plan, int batch_views)
    : shape_(shape_of(plan)),
      strengths_(plan.scatter.strengths),
      hardening_(plan.hardening),
      correct_(gpu.kernel(spec(plan), "correct")),
      average_cells_(correct_.sibling("average_cells")),
      estimate_scatter_(correct_.sibling("estimate_scatter")),
      rings_(gpu.upload(plan.rings)),
      column_taps_(gpu.upload(plan.scatter.column_taps)),
      row_taps_(gpu.upload(plan.scatter.row_taps)),
      emission_(gpu.upload(plan.scatter.emission)),
      sensitivity_(gpu.upload(plan.scatter.sensitivity)),
      means_(gpu.allocate(batch_views * plan.scatter.cells.pixels() * sizeof(CellMeans))),
      scatter_(gpu.allocate(batch_views * plan.scatter.cells.pixels() * sizeof(float))) {}

void CudaCorrection::run(const Stream& stream, CUdeviceptr line_integrals, int views, CUdeviceptr corrected,
                         CUdeviceptr peak) const {
    if (shape_.cell_px != 0) {
        const int blocks = divide_up(shape_.cell_columns * shape_.cell_rows, block_threads / 32);
        stream.launch(average_cells_, {.blocks = {blocks, views, 1}, .threads = block_threads}, shape_, line_integrals,
                      rings_.address(), means_.address());
        stream.launch(estimate_scatter_, {.blocks = {views, 1, 1}, .threads = lattice_threads}, shape_, strengths_,
                      means_.address(), column_taps_.address(), row_taps_.address(), emission_.address(),
                      sensitivity_.address(), scatter_.address());
    }
    const Launch over_pixels{
        .blocks = {divide_up(shape_.columns, block_threads), divide_up(shape_.rows, rows_per_thread), views},
        .threads = block_threads};
    stream.launch(correct_, over_pixels, shape_, line_integrals, rings_.address(), scatter_.address(), strengths_,
                  hardening_, corrected, peak);
}

}  // namespace conetrack
