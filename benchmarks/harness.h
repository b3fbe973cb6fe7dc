#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>

namespace conetrack {

/// A benchmark's `main`. `declare` adds its options, and its work as the callback.
inline int run_benchmark(int argc, char** argv, const char* summary, const std::function<void(CLI::App&)>& declare) {
    try {
        CLI::App app(summary);
        declare(app);
        CLI11_PARSE(app, argc, argv);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}

}  // namespace conetrack
