#pragma once

#include <memory>

#include "workflows/job.h"
#include "workflows/settings_list.h"

namespace conetrack {

/// Stays open from one job to the next, while their settings agree. It serves one thread at a time.
class KeptDevice {
public:
    [[nodiscard]] bool suits(const ComputeSettings& settings) const {
        return device_ && same_settings(settings_, settings);
    }

    Device& open(const ComputeSettings& settings, const JobListener& listener) {
        if (!suits(settings)) {
            device_ = announce(open_device(device_options(settings)), listener);
            settings_ = settings;
        }
        return *device_;
    }

    /// The one that was opened last.
    [[nodiscard]] const Device& last() const { return *device_; }

private:
    ComputeSettings settings_;
    std::unique_ptr<Device> device_;
};

}  // namespace conetrack
