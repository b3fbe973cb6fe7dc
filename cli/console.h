#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "workflows/job.h"

namespace indicators {
class ProgressBar;
}

namespace conetrack {

/// Messages on stderr, and a progress bar if that is a terminal.
class Console {
public:
    explicit Console(std::stop_token stop);
    ~Console();

    /// Valid while this object is. `quiet` drops everything but warnings.
    [[nodiscard]] JobListener listener(bool quiet);

    void print(std::string_view line);

private:
    void show_progress(std::string_view stage, double fraction);
    void remove_bar();

    std::stop_token stop_;
    std::unique_ptr<indicators::ProgressBar> bar_;
    std::string stage_;
    int percent_ = 0;
};

}  // namespace conetrack
