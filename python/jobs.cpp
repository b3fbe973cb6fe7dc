#include "python/jobs.h"

#include <fmt/format.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <regex>
#include <utility>
#include <vector>

namespace conetrack {
namespace {

constexpr std::chrono::milliseconds between_looks{20};

nb::object package_folder() {
    return nb::module_::import_("conetrack").attr("__path__")[0];
}

/// What a job has to tell, until Python's thread fetches it.
class Mailbox {
public:
    JobListener listener(std::stop_token stop) {
        const auto post = [this](bool is_warning) {
            return [this, is_warning](const std::string& text) {
                const std::scoped_lock lock(mutex_);
                news_.messages.emplace_back(is_warning, text);
            };
        };
        const auto observe = [this](std::string_view stage, double fraction) {
            const std::scoped_lock lock(mutex_);
            news_.stage = stage;
            news_.fraction = fraction;
        };
        return {.progress = Progress(observe, std::move(stop)), .note = post(false), .warning = post(true)};
    }

    void deliver(nb::handle progress) {
        const News news = [&] {
            const std::scoped_lock lock(mutex_);
            return std::exchange(news_, {});
        }();
        for (const auto& [is_warning, text] : news.messages) {
            if (is_warning) {
                nb::module_::import_("warnings")
                    .attr("warn")(in_python_terms(text),
                                  nb::arg("skip_file_prefixes") = nb::make_tuple(package_folder()));
            } else {
                nb::module_::import_("logging")
                    .attr("getLogger")("conetrack")
                    .attr("info")("%s", in_python_terms(text));
            }
        }
        if (!progress.is_none() && !news.stage.empty()) {
            progress(news.stage, news.fraction);
        }
    }

private:
    struct News {
        std::vector<std::pair<bool, std::string>> messages;
        std::string stage;
        double fraction = 0;
    };

    std::mutex mutex_;
    News news_;
};

/// Lists within lists, such as several boxes, become one.
Json json_of(nb::handle given, const std::string& name) {
    if (nb::isinstance<nb::str>(given) || nb::hasattr(given, "__fspath__")) {
        const auto bytes = nb::cast<nb::bytes>(nb::module_::import_("os").attr("fsencode")(given));
        return std::string(bytes.c_str(), bytes.size());
    }
    const nb::object value = nb::module_::import_("numpy").attr("asarray")(given);
    const auto kind = nb::cast<std::string>(value.attr("dtype").attr("kind"));
    const bool is_single = nb::cast<int>(value.attr("ndim")) == 0;
    if (kind == "b" && is_single) {
        return nb::cast<bool>(value.attr("item")());
    }
    if (kind != "i" && kind != "u" && kind != "f") {
        throw nb::type_error(fmt::format("{} cannot be {}", name, nb::repr(given).c_str()).c_str());
    }
    Json numbers = Json::array();
    for (const nb::handle number : value.attr("astype")("float64").attr("ravel")().attr("tolist")()) {
        numbers.push_back(nb::cast<double>(number));
    }
    return is_single ? numbers.front() : numbers;
}

void run_on(JobThread& thread, nb::handle progress, const std::function<void(const JobListener&)>& work) {
    const std::stop_source stop;
    Mailbox mailbox;
    const auto task = std::make_shared<std::packaged_task<void()>>([&] { work(mailbox.listener(stop.get_token())); });
    // A job that is still waiting its turn can be withdrawn.
    const auto is_claimed = std::make_shared<std::atomic_flag>();
    std::future<void> job = task->get_future();
    thread.post([task, is_claimed] {
        if (!is_claimed->test_and_set()) {
            (*task)();
        }
    });
    try {
        for (bool is_done = false; !is_done;) {
            {
                const nb::gil_scoped_release unlocked;
                is_done = job.wait_for(between_looks) == std::future_status::ready;
            }
            if (PyErr_CheckSignals() != 0) {
                throw nb::python_error();
            }
            mailbox.deliver(progress);
        }
    } catch (...) {
        stop.request_stop();
        if (is_claimed->test_and_set()) {
            const nb::gil_scoped_release unlocked;
            job.wait();
        }
        throw;
    }
    job.get();
}

}  // namespace

void run_job(nb::handle progress, const std::function<void(const JobListener&)>& work) {
    JobThread thread;
    run_on(thread, progress, work);
}

SharedDevice::SharedDevice(const nb::dict& settings) {
    const DeviceOptions options = device_options(settings_of<DeviceSettings>(settings).compute);
    run_job(nb::none(), [&](const JobListener& listener) { device_ = announce(open_device(options), listener); });
}

void SharedDevice::run(nb::handle progress, const std::function<void(Device&, const JobListener&)>& work) {
    run_on(thread_, progress,
           [&](const JobListener& listener) { device_->with_threads([&] { work(*device_, listener); }); });
}

Json settings_json(const nb::dict& keywords) {
    Json values = Json::object();
    for (const auto [keyword, value] : keywords) {
        const auto name = nb::cast<std::string>(keyword);
        std::string dashed = name;
        std::ranges::replace(dashed, '_', '-');
        values[dashed] = value.is_none() ? Json() : json_of(value, name);
    }
    return values;
}

nb::str in_python_terms(const std::string& message) {
    const std::regex option(R"((^| )--([a-z][a-z-]*))");
    std::string text;
    std::string rest = message;
    for (std::smatch found; std::regex_search(rest, found, option); rest = found.suffix()) {
        text += found.prefix().str() + found.str(1) + std::regex_replace(found.str(2), std::regex("-"), "_");
    }
    text += rest;
    return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

}  // namespace conetrack
