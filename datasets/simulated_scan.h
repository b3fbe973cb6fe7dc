#pragma once

#include <cstdint>
#include <functional>

#include "core/projection_source.h"
#include "datasets/phantom.h"

namespace conetrack {

/// A phantom's line integrals, worked out as they are read. A view is the same however often it is read.
class SimulatedScan final : public ProjectionSource {
public:
    /// `photons` is the mean count of a pixel in air, from which Poisson noise follows. 0 means no noise.
    SimulatedScan(Phantom phantom, ScanGeometry geometry, double photons = 0, std::uint32_t seed = 0);

    /// For a phantom that changes from view to view.
    SimulatedScan(std::function<Phantom(int view)> phantom_at, ScanGeometry geometry, double photons = 0,
                  std::uint32_t seed = 0);

    [[nodiscard]] StackShape shape() const override;
    void read_view(int view, std::span<std::byte> pixels) const override;

private:
    std::function<Phantom(int)> phantom_at_;
    ScanGeometry geometry_;
    double photons_;
    std::uint32_t seed_;
};

}  // namespace conetrack
