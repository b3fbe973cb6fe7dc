#pragma once

#include <algorithm>

#include "core/projection_source.h"
#include "core/volume.h"

// Stand-ins for a disk. They copy every byte, through far more memory than a processor's caches hold.

namespace conetrack {

/// Goes round the views of another source, which must outlive it.
class RepeatedViews final : public ProjectionSource {
public:
    static constexpr int kept = 128;

    RepeatedViews(const ProjectionSource& some, int views) : some_(&some), views_(views) {}

    [[nodiscard]] StackShape shape() const override { return {.panel = some_->shape().panel, .views = views_}; }
    void read_view(int view, std::span<std::byte> pixels) const override {
        some_->read_view(view % some_->shape().views, pixels);
    }
    void read_rows(int view, std::span<const RowRange> ranges, std::span<std::byte> pixels) const override {
        some_->read_rows(view % some_->shape().views, ranges, pixels);
    }

private:
    const ProjectionSource* some_;
    int views_;
};

class RecentSlices final : public VolumeSink {
public:
    explicit RecentSlices(const Grid& grid) : slices_({.size = {grid.size[0], grid.size[1], kept}}) {}

    void write_slice(int z, std::span<const float> values) override { slices_.write_slice(z % kept, values); }

private:
    static constexpr int kept = 128;

    Volume slices_;
};

}  // namespace conetrack
