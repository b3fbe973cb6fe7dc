#include "kernels/row_filter/cuda_row_filter.h"

#include <algorithm>
#include <complex>

#include "core/numbers.h"

namespace conetrack {
namespace {

RowFilterShape shape_of(const RowFilterPlan& plan, const PanelStore& store) {
    return {.columns = plan.panel.columns,
            .read = plan.read,
            .filtered = plan.filtered,
            .transposed = plan.transposed ? 1 : 0,
            .flipped = plan.flipped ? 1 : 0,
            .resample = plan.resample ? 1 : 0,
            .extend = plan.extend ? 1 : 0,
            .fft_length = plan.fft_length(),
            .first_column = plan.first_column,
            .filtered_columns = plan.filtered_columns,
            .stored_columns = store.columns,
            .stored_rows = store.rows};
}

std::size_t spectrum_bytes(const RowFilterPlan& plan) {
    return sizeof(std::complex<float>) * plan.fft_length() * divide_up(plan.filtered.count, 2);
}

/// cuFFT always transforms a whole chunk, so chunks divide the batch as evenly as they can.
int views_per_chunk(const RowFilterPlan& plan, int batch_views, int chunk_mib) {
    const auto fitting = static_cast<int>((static_cast<std::size_t>(chunk_mib) << 20U) / spectrum_bytes(plan));
    return divide_up(batch_views, divide_up(batch_views, std::max(fitting, 1)));
}

}  // namespace

KernelSpec CudaRowFilter::spec(const RowFilterPlan& plan, const PanelStore& store, const Parameters& parameters) {
    return {.source = "kernels/row_filter/row_filter.cu",
            .constants = {{"block_threads", parameters.at("block_threads")},
                          {"rows_per_thread", parameters.at("rows_per_thread")},
                          {"layout", static_cast<int>(store.layout)}},
            .shape = shape_fields(shape_of(plan, store))};
}

SearchSpace CudaRowFilter::search_space(const RowFilterPlan& plan, const GpuProperties& gpu) {
    // A chunk that stays in the L2 cache passes through five kernels for the price of one.
    const int chunk_mib = gpu.l2_bytes >= (32 << 20) ? 16 : 32;
    return {.kernel = plan.resample ? "row filter, tilted panel" : "row filter",
            .problem = {plan.fft_length(), plan.filtered.count},
            .candidates = combinations(
                {{"block_threads", {128, 256}}, {"rows_per_thread", {4, 8, 16}}, {"chunk_mib", {16, 32, 128}}}),
            .default_choice = {{"block_threads", 128}, {"rows_per_thread", 8}, {"chunk_mib", chunk_mib}}};
}

std::size_t CudaRowFilter::memory_bytes(const RowFilterPlan& plan, int batch_views, const Parameters& parameters) {
    // cuFFT may take as much again as the spectra.
    return views_per_chunk(plan, batch_views, parameters.at("chunk_mib")) *
           (2 * spectrum_bytes(plan) + (plan.resample ? plan.upright_pixels() * sizeof(float) : 0));
}

CudaRowFilter::CudaRowFilter(Gpu& gpu, const RowFilterPlan& plan, const PanelStore& store, int batch_views,
                             const Parameters& parameters)
    : shape_(shape_of(plan, store)),
      redundancy_(plan.redundancy),
      store_(store),
      block_threads_(parameters.at("block_threads")),
      rows_per_thread_(parameters.at("rows_per_thread")),
      chunk_views_(views_per_chunk(plan, batch_views, parameters.at("chunk_mib"))),
      resample_(gpu.kernel(spec(plan, store, parameters), "resample")),
      weigh_(resample_.sibling("weigh")),
      multiply_(resample_.sibling("multiply")),
      pack_(resample_.sibling("pack")),
      fft_(gpu.fft_plan(FftShape::of_rows(plan.fft_length(), chunk_views_ * divide_up(plan.filtered.count, 2)))),
      views_(gpu.upload(plan.views)),
      response_(gpu.upload(plan.response)),
      upright_(gpu.allocate(plan.resample ? chunk_views_ * plan.upright_pixels() * sizeof(float) : 0)),
      spectra_(gpu.allocate(chunk_views_ * spectrum_bytes(plan))) {}

Launch CudaRowFilter::launch_over(int columns, int rows, int views) const {
    return {.blocks = {divide_up(columns, block_threads_), divide_up(rows, rows_per_thread_), views},
            .threads = block_threads_};
}

void CudaRowFilter::run(const Stream& stream, CUdeviceptr line_integrals, int first_view, int views, CUdeviceptr peak,
                        CUdeviceptr panels) const {
    const std::size_t image_bytes = sizeof(float) * shape_.columns * shape_.read.count;
    const CUdeviceptr spectra = spectra_.address();
    for (int done = 0; done < views; done += chunk_views_) {
        const int count = std::min(chunk_views_, views - done);
        const CUdeviceptr weights = views_.address() + (first_view + done) * sizeof(ViewWeights);
        CUdeviceptr images = line_integrals + done * image_bytes;
        if (shape_.resample != 0) {
            stream.launch(resample_, launch_over(shape_.columns, shape_.filtered.count, count), shape_, weights, images,
                          upright_.address());
            images = upright_.address();
        }
        const Launch over_bins = launch_over(shape_.fft_length, shape_.filtered.count, count);
        stream.launch(weigh_, over_bins, shape_, weights, redundancy_, images, spectra);
        fft_->forward(stream, spectra);
        stream.launch(multiply_, over_bins, shape_, response_.address(), spectra);
        fft_->inverse(stream, spectra);
        stream.launch(pack_, launch_over(store_.columns, store_.rows, count), shape_, spectra, peak, store_.gain,
                      panels + done * store_.view_bytes());
    }
}

}  // namespace conetrack
