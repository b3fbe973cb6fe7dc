#pragma once

#include <functional>
#include <stop_token>
#include <string_view>
#include <utility>

#include "core/error.h"

namespace conetrack {

/// How a long job reports how far it is, and learns that it should stop.
class Progress {
public:
    /// May be called on any thread, but by one at a time.
    using Observer = std::function<void(std::string_view stage, double fraction)>;

    Progress() = default;
    Progress(Observer observer, std::stop_token stop) : observer_(std::move(observer)), stop_(std::move(stop)) {}

    void throw_if_cancelled() const {
        if (stop_.stop_requested()) {
            throw Cancelled();
        }
    }

    void report(std::string_view stage, double fraction) const {
        throw_if_cancelled();
        if (observer_) {
            observer_(stage, fraction);
        }
    }

    /// For a step that takes the fractions from `first` to `last` of a stage. It must not outlive this object.
    [[nodiscard]] Progress part(std::string_view stage, double first, double last) const {
        return {[=, this](std::string_view, double fraction) { report(stage, first + fraction * (last - first)); },
                stop_};
    }

private:
    Observer observer_;
    std::stop_token stop_;
};

}  // namespace conetrack
