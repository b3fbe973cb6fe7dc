#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "core/progress.h"
#include "core/volume.h"
#include "kernels/rebinning/rebinning_plan.h"
#include "kernels/sheets/projector_pair.h"
#include "kernels/sheets/sheet_plan.h"
#include "kernels/stencil/stencil_call.h"
#include "kernels/workspace/field.h"

namespace conetrack {

/// Arrays that stay on a device, and what can be done to them there. Calls take effect in their order.
class Workspace {
public:
    virtual ~Workspace() = default;

    /// Throws LimitError, naming `purpose` and its need, unless fields of this many bytes fit.
    virtual void check_room(double bytes, std::string_view purpose) const = 0;

    /// It starts as zeros.
    [[nodiscard]] virtual Field allocate(const FieldSize& size) = 0;

    virtual void upload(std::span<const float> values, const Field& field) = 0;
    virtual void download(const Field& field, VolumeSink& sink) = 0;
    virtual void copy(const Field& from, const Field& to) = 0;

    /// Takes `from` as a matrix with rows of `row_length` values.
    virtual void transpose(const Field& from, std::size_t row_length, const Field& to) = 0;

    /// Waits until all calls so far have taken effect.
    virtual void finish() = 0;

    /// Fills two fields of zeros, and returns how many pixels were repaired.
    virtual std::size_t rebin(const RebinningPlan& plan, const ProjectionSource& source, const Field& sums,
                              const Field& weights, const Progress& progress) = 0;

    /// It must outlive neither this nor `progress`, which it only asks whether to stop.
    [[nodiscard]] virtual std::unique_ptr<ProjectorPair> projector_pair(const SheetPlan& plan,
                                                                        const Progress& progress) = 0;

    /// Runs a stencil over fields of one size: first that for its result, if it has one, and then its arguments.
    /// A field that is read with its neighbours cannot be written in the same call. Returns the stencil's sum, or 0.
    template <class Stencil, class... Fields>
    double apply(const Stencil& stencil, const Fields&... fields) {
        static_assert(sizeof...(Fields) == SignatureOf<Stencil>::arguments + (SignatureOf<Stencil>::writes ? 1 : 0));
        return run(checked_call(AnyStencil(stencil), std::array<Field, sizeof...(Fields)>{fields...}));
    }

    /// Compiles several stencils at once, which `apply` would compile one by one.
    virtual void prepare(std::span<const AnyStencil> /*stencils*/, const FieldSize& /*size*/) {}

    /// Finds and stores the fastest of the ways to run a stencil that agree with `fixed`, where there is a choice.
    virtual std::optional<TuningResult> tune(const AnyStencil& /*stencil*/, const FieldSize& /*size*/,
                                             const Parameters& /*fixed*/, const Progress& /*progress*/) {
        return std::nullopt;
    }

protected:
    virtual double run(const StencilCall& call) = 0;

private:
    static StencilCall checked_call(const AnyStencil& stencil, std::span<const Field> fields);
};

}  // namespace conetrack
