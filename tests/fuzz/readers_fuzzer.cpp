// Replaces one file of a small scan with the fuzzer's bytes, and opens the scan as `conetrack recon` does.
// CONETRACK_FUZZ_SCAN names the scan, and CONETRACK_FUZZ_FILE that file.
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "datasets/number_table.h"
#include "workflows/preparation.h"

namespace {

using namespace conetrack;

std::filesystem::path path_in(const char* variable) {
    const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets one.
    return value != nullptr ? value : "";
}

void open_scan(const std::filesystem::path& path) {
    if (path.extension() == ".csv") {
        read_number_table(path);
        return;
    }
    ReconSettings settings;
    settings.input.scan = path;
    settings.input.axis_offset = 0;
    settings.compute.threads = 1;
    const PreparedScan prepared = Preparation(open_projections(settings.input, {})).prepare(settings, {});
    plan_fdk(prepared.scan.geometry,
             job_grid({.size = {4}, .spacing = {}, .center = {}}, prepared.scan.orbit, prepared.scan.coverage), {});
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    std::ofstream(path_in("CONETRACK_FUZZ_FILE"), std::ios::binary)
        .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
    try {
        open_scan(path_in("CONETRACK_FUZZ_SCAN"));
    } catch (const Error&) {
        return 0;  // A refusal is the right answer to most inputs.
    }
    return 0;
}
