#include "kernels/views/cuda_view_reader.h"

#include <oneapi/tbb/parallel_invoke.h>

#include <algorithm>
#include <cstdint>

#include "kernels/cuda/gpu_arrays.h"

namespace conetrack {

void CudaViewReader::prepare(Gpu& gpu, const PixelCalibration& calibration, const CorrectionPlan& correction,
                             const StackShape& shape) {
    tbb::parallel_invoke([&] { gpu.prepare(CudaLineIntegrals::spec(calibration, shape)); },
                         [&] {
                             if (!correction.is_empty()) {
                                 gpu.prepare(CudaCorrection::spec(correction));
                             }
                         });
}

CudaViewReader::CudaViewReader(Gpu& gpu, const PixelCalibration& calibration, const CorrectionPlan& correction,
                               const StackShape& shape, int batch_views)
    : shape_(shape),
      batch_views_(batch_views),
      to_line_integrals_(gpu, calibration, shape),
      correction_(correction.is_empty() ? std::nullopt : std::optional(CudaCorrection(gpu, correction, batch_views))),
      raw_{gpu.allocate(batch_views * shape.view_bytes()), gpu.allocate(batch_views * shape.view_bytes())},
      line_integrals_(gpu.allocate(batch_views * shape.panel.pixels() * sizeof(float))),
      peak_(gpu.allocate(sizeof(float))),
      repair_counts_(gpu.allocate(shape.views * sizeof(std::uint32_t))),
      uploaded_(gpu.driver()),
      consumed_{Event(gpu.driver()), Event(gpu.driver())},
      copies_(gpu.driver()) {}

void CudaViewReader::convert(const Stream& work, int half, const Batch& batch) const {
    copies_.record(uploaded_);
    work.wait_for(uploaded_);
    to_line_integrals_.run(work, raw_.at(half).address(), batch.first_view, batch.views, batch.line_integrals,
                           batch.peak, repair_counts_.address() + batch.first_view * sizeof(std::uint32_t));
    work.record(consumed_.at(half));
    if (correction_) {
        correction_->run(work, batch.line_integrals, batch.views, batch.line_integrals, batch.peak);
    }
}

std::size_t CudaViewReader::read(const ProjectionSource& source, Staging& staging, const Stream& work,
                                 const std::function<void(const Batch&)>& use,
                                 const std::function<void(int views_done)>& report) {
    const auto send = [&](Staging::Piece piece, const auto& queue_copy_to) {
        const int place = piece.first % batch_views_;
        const int half = piece.first / batch_views_ % 2;
        if (place == 0) {
            copies_.wait_for(consumed_.at(half));
        }
        queue_copy_to(raw_.at(half).address() + place * shape_.view_bytes());
        if (place + piece.count == batch_views_ || piece.first + piece.count == shape_.views) {
            const Batch batch{line_integrals_.address(), peak_.address(), piece.first - place, place + piece.count};
            convert(work, half, batch);
            use(batch);
        }
        report(piece.first);
    };
    std::vector<std::uint32_t> counts(shape_.views);
    // After a failure too, queued work must end before its buffers go to other users.
    const std::shared_ptr<void> draining(nullptr, [&](void*) {
        copies_.drain();
        work.drain();
    });
    work.zero(repair_counts_.address(), std::span(counts).size_bytes());
    if (const auto* on_gpu = dynamic_cast<const GpuArraySource*>(&source)) {
        for (int first = 0; first < shape_.views; first += batch_views_) {
            const int count = std::min(batch_views_, shape_.views - first);
            consumed_.at(first / batch_views_ % 2).wait();  // Keeps progress, and cancelling, in step with the GPU.
            send({.first = first, .count = count}, [&](CUdeviceptr to) {
                copies_.copy(on_gpu->array().address() + first * shape_.view_bytes(), to, count * shape_.view_bytes());
            });
        }
    } else {
        staging.upload(
            copies_, shape_.views, shape_.view_bytes(), batch_views_,
            [&](int view, std::span<std::byte> pixels) { source.read_view(view, pixels); },
            [&](Staging::Piece piece, std::span<const std::byte> bytes) {
                send(piece, [&](CUdeviceptr to) { copies_.upload(bytes, to); });
            });
    }
    work.download(repair_counts_.address(), std::as_writable_bytes(std::span(counts)));
    work.finish();
    std::size_t repaired = 0;
    for (int view = 0; view < shape_.views; ++view) {
        source.check_usable(view, counts[view]);
        repaired += counts[view];
    }
    return repaired;
}

}  // namespace conetrack
