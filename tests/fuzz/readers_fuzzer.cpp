// Replaces one file of a small scan with the fuzzer's bytes, and opens the scan as `conetrack recon` does.
// CONETRACK_FUZZ_SCAN names the scan, and CONETRACK_FUZZ_FILE that file.
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <numeric>

#include "workflows/breathing.h"
#include "workflows/frame_table.h"
#include "workflows/preparation.h"

namespace {

using namespace conetrack;

std::filesystem::path path_in(const char* variable) {
    const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets one.
    return value != nullptr ? value : "";
}

void open_scan(const std::filesystem::path& path, bool calibrates) {
    if (path.extension() == ".csv") {
        read_frame_table(path);
        static_cast<void>(BreathingSignal::read(path, {}).description());
        return;
    }
    ReconSettings settings;
    settings.input.scan = path;
    settings.input.axis_offset = 0;
    settings.compute.threads = 1;
    Preparation preparation(open_projections(settings.input, {}));
    const Scan scan = preparation.place(settings.input, {});
    plan_fdk(scan.geometry, job_grid({.size = {4}, .spacing = {}, .center = {}}, scan.orbit, scan.coverage), {});
    read_image(*scan.stack.source, 0);
    if (calibrates) {
        preparation.prepare(settings, {});
    }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    std::ofstream(path_in("CONETRACK_FUZZ_FILE"), std::ios::binary)
        .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
    try {
        // Calibration takes many times as long as parsing, so one input in eight gets it.
        open_scan(path_in("CONETRACK_FUZZ_SCAN"), std::reduce(data, data + size, 0U) % 8 == 0);
    } catch (const Error&) {
        return 0;  // A refusal is the right answer to most inputs.
    }
    return 0;
}
