#include <malloc.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <new>

#include "cli/commands.h"
#include "cli/interrupts.h"
#include "core/error.h"

namespace {

constexpr int failed = 1;
constexpr int wrong_usage = 2;

/// Image readers allocate and free megabytes for every view. By default each round would go back to the kernel.
void keep_freed_memory() {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);  // NOLINT(concurrency-mt-unsafe): no thread has started.
    mallopt(M_TRIM_THRESHOLD, 64 << 20);  // NOLINT(concurrency-mt-unsafe)
}

int run(int argc, char** argv) {
    keep_freed_memory();
    conetrack::Console console(conetrack::stop_on_interrupt());
    CLI::App app(
        "ConeTrack reconstructs cone-beam CT and tracks lung tumours. It is research software, not a medical device.",
        "conetrack");
    app.set_version_flag("--version", "conetrack " CONETRACK_VERSION);
    app.require_subcommand(0, 1);
    app.get_formatter()->column_width(34);
    app.get_formatter()->enable_footer_formatting(false);
    conetrack::add_commands(app, console);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : wrong_usage;
    }
    if (app.get_subcommands().empty()) {
        std::cerr << app.help();
        return wrong_usage;
    }
    return 0;
}

int report(const char* cause, int status) {
    std::cerr << "conetrack: " << cause << '\n';
    return status;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        return run(argc, argv);
    } catch (const conetrack::SettingError& error) {
        return report(error.what(), wrong_usage);
    } catch (const std::bad_alloc&) {
        return report("out of memory", failed);
    } catch (const std::exception& error) {
        return report(error.what(), failed);
    }
}
