#pragma once

#include "kernels/workspace/workspace.h"
#include "recon/iterative/plane_panels.h"

namespace conetrack {

/// A domain, with the views as its solver sees them.
struct Level {
    Domain domain;
    PlanePanels panels;

    [[nodiscard]] FieldSize volume_size() const { return panels.sheets().volume_size(); }
    [[nodiscard]] FieldSize views_size() const { return panels.sheets().views_size(panels.sheets().view_count()); }
};

/// A volume as a ProjectorPair takes it, with z contiguous.
inline Field upload_columns(Workspace& space, const Volume& volume) {
    const FieldSize& size = volume.grid().size;
    const Field slices = space.allocate(size);
    space.upload(volume.values(), slices);
    Field columns = space.allocate({size[2], size[0], size[1]});
    space.transpose(slices, slices.slice_count(), columns);
    return columns;
}

inline void download_columns(Workspace& space, const Field& columns, VolumeSink& sink) {
    const FieldSize& size = columns.size();
    const Field slices = space.allocate({size[1], size[2], size[0]});
    space.transpose(columns, size[0], slices);
    space.download(slices, sink);
}

}  // namespace conetrack
