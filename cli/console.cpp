#include "cli/console.h"

#include <unistd.h>

#include <indicators/progress_bar.hpp>
#include <iostream>
#include <utility>

namespace conetrack {

Console::Console(std::stop_token stop) : stop_(std::move(stop)) {}

Console::~Console() {
    remove_bar();
}

JobListener Console::listener(bool quiet) {
    JobListener listener;
    Progress::Observer observer;
    if (!quiet && isatty(STDERR_FILENO) != 0) {
        observer = [this](std::string_view stage, double fraction) { show_progress(stage, fraction); };
    }
    listener.progress = Progress(observer, stop_);
    listener.warning = [this](const std::string& text) { print("Warning: " + text); };
    if (!quiet) {
        listener.note = [this](const std::string& text) { print(text); };
    }
    return listener;
}

void Console::print(std::string_view line) {
    remove_bar();
    std::cerr << line << '\n';
}

void Console::show_progress(std::string_view stage, double fraction) {
    namespace option = indicators::option;
    const auto percent = static_cast<int>(100 * fraction);
    if (percent >= 100) {
        remove_bar();
        return;
    }
    if (!bar_ || stage != stage_) {
        remove_bar();
        stage_ = stage;
        bar_ = std::make_unique<indicators::ProgressBar>(option::PrefixText{stage_ + " "}, option::BarWidth{24},
                                                         option::ShowPercentage{true}, option::ShowRemainingTime{true},
                                                         option::Stream{std::cerr});
    } else if (percent == percent_) {
        return;
    }
    percent_ = percent;
    bar_->set_progress(percent);
}

void Console::remove_bar() {
    if (bar_) {
        bar_.reset();
        std::cerr << "\r\033[K";
    }
}

}  // namespace conetrack
