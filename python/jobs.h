#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <string>

#include "python/job_thread.h"
#include "workflows/job.h"
#include "workflows/settings_file.h"

namespace conetrack {

namespace nb = nanobind;

/// Runs `work` on another thread, without the GIL. Meanwhile this one heeds Ctrl-C, calls `progress` unless that is
/// None, and hands notes to `logging` and warnings to `warnings`.
void run_job(nb::handle progress, const std::function<void(const JobListener&)>& work);

/// A device that Python's threads take turns on.
class SharedDevice {
public:
    explicit SharedDevice(const nb::dict& settings);

    /// As `run_job`, and on the device's threads.
    void run(nb::handle progress, const std::function<void(Device&, const JobListener&)>& work);

private:
    std::unique_ptr<Device> device_;
    JobThread thread_;
};

/// Keywords have _ where settings have -.
Json settings_json(const nb::dict& keywords);

template <class Settings>
Settings settings_of(const nb::dict& keywords) {
    auto settings = read_settings<Settings>(SettingsReader(settings_json(keywords)));
    check_settings(settings);
    return settings;
}

/// A message's --long-names as keywords.
nb::str in_python_terms(const std::string& message);

/// With `memory`, which the command line has only for `recon`.
struct DeviceSettings {
    ComputeSettings compute;

    static void visit(auto& s, auto& visitor) {
        ComputeSettings::visit(s.compute, visitor);
        visitor(SettingInfo{"memory", "SIZE", "The most working memory, such as 2G"}, s.compute.memory);
    }
};

}  // namespace conetrack
