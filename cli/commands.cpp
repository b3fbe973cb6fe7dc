#include "cli/commands.h"

#include <fmt/ranges.h>

#include <functional>
#include <memory>

#include "cli/options.h"
#include "workflows/compare_job.h"
#include "workflows/convert_job.h"
#include "workflows/denoise_job.h"
#include "workflows/flow_job.h"
#include "workflows/info_job.h"
#include "workflows/project_job.h"
#include "workflows/recon_run.h"
#include "workflows/settings_file.h"
#include "workflows/signal_job.h"
#include "workflows/simulate_job.h"
#include "workflows/track_job.h"
#include "workflows/tune_job.h"

namespace conetrack {
namespace {

namespace fs = std::filesystem;

template <class Settings>
CLI::App* add_job(CLI::App& app, Console& console, const std::string& name, const std::string& summary,
                  std::function<void(const Settings&, const JobListener&)> run) {
    CLI::App* command = app.add_subcommand(name, summary);
    const auto settings = std::make_shared<Settings>();
    // CLI11 stores values in the order in which options were added, so typed options override the file's.
    if constexpr (requires { Settings::command; }) {
        command
            ->add_option_function<fs::path>(
                "--settings", [settings](const fs::path& file) { *settings = read_settings<Settings>(file); },
                "Start from the settings in an earlier result's record")
            ->option_text("FILE");
    }
    const CLI::Option* quiet = command->add_flag("-q,--quiet", "Print only warnings and errors");
    add_settings(*command, *settings);
    command->callback(
        [settings, quiet, run = std::move(run), &console] { run(*settings, console.listener(quiet->as<bool>())); });
    return command;
}

void print_facts(const Facts& facts) {
    for (const auto& [name, value] : facts) {
        fmt::println("{:<20}{}", name, value);
    }
}

void tune(const TuneSettings& settings, const JobListener& listener) {
    const std::vector<TuningResult> results = run_tune(settings, listener);
    if (results.empty()) {
        listener.note("Nothing to tune: only GPU kernels have parameters");
    }
    for (const TuningResult& result : results) {
        fmt::println("{} ({}): {:.3f} ms a batch, untuned {:.3f} ms; {} tried, {} rejected\n    {}", result.kernel,
                     fmt::join(result.problem, ", "), 1e3 * result.best_seconds, 1e3 * result.default_seconds,
                     result.tried, result.rejected, describe(result.best));
    }
}

void print_devices() {
    const DeviceList devices = list_devices();
    Facts facts;
    for (const DeviceInfo& device : devices.usable) {
        facts.emplace_back(device.name, device.description + (facts.empty() ? " (auto)" : ""));
    }
    for (const std::string& problem : devices.problems) {
        facts.emplace_back("unusable: cuda", problem);
    }
    facts.emplace_back("kernel cache", default_cache_folder());
    print_facts(facts);
}

void add_compare(CLI::App& app) {
    CLI::App* command =
        app.add_subcommand("compare", "Print statistics of a volume minus a reference on the same grid");
    const CLI::Option* volume = command->add_option("volume", "The volume to judge")->required()->option_text("FILE");
    const CLI::Option* reference =
        command->add_option("reference", "The volume to subtract")->required()->option_text("FILE");
    const CLI::Option* hu = command->add_flag("--hu", "Both are in 1/mm: give the differences in Hounsfield units");
    const CLI::Option* water = command->add_option("--water", "Attenuation of water")
                                   ->default_val(water_per_mm)
                                   ->check(CLI::PositiveNumber)
                                   ->option_text(fmt::format("1/MM [{}]", water_per_mm));
    command->callback([=] {
        const Comparison result = compare_volumes(volume->as<std::string>(), reference->as<std::string>());
        const auto scaled = [&](double value) {
            return fmt::format("{:.6g}", hu->as<bool>() ? 1000 * value / water->as<double>() : value);
        };
        print_facts(
            {{"bias", scaled(result.bias)},
             {"rmse", scaled(result.rmse)},
             {"largest", scaled(result.largest)},
             {"relative-rmse", fmt::format("{:.6g}", result.rmse == 0 ? 0 : result.rmse / result.reference_rms)}});
    });
}

}  // namespace

void add_commands(CLI::App& app, Console& console) {
    add_job<ReconSettings>(app, console, "recon", "Reconstruct a cone-beam scan", run_recon_on_ranks)
        ->footer(
            "Examples:\n"
            "  conetrack recon scanner-folder/ -o volume.nii.gz\n"
            "  conetrack recon scanner-folder/ --rings --find-scatter --find-water -o dicom/\n"
            "  conetrack recon projections.mha --geometry geometry.xml -o volume.nii\n"
            "  conetrack recon images/ --sad 300 --sdd 450 --pitch 0.2 --arc 360 -o volume.mha\n"
            "  conetrack recon few-views/ --method tv -o volume.nii\n"
            "  conetrack recon free-breathing/ --phases 10 -o phases.nii --mip mip.nii\n"
            "  mpirun -n 4 --bind-to none conetrack recon large-scan/ --memory 8G -o volume.mha\n"
            "  conetrack recon --settings volume.mha.json --filter hann -o smooth.mha");
    add_job<TrackSettings>(app, console, "track", "Track a tumour in fluoroscopy", run_track)
        ->footer(
            "Examples:\n"
            "  conetrack track cine.dcm --roi 410,300,60,60 -o track.csv --report track.html\n"
            "  conetrack track frames.mha --fps 11 --geometry geometry.xml --ct ct/ \\\n"
            "      --target rtstruct.dcm --structure GTV -o track.csv");
    add_job<SignalSettings>(app, console, "signal", "Find the breathing in a scan, a sequence or a track", run_signal)
        ->footer("Examples:\n  conetrack signal scan/ -o signal.csv\n  conetrack signal track.csv -o phases.txt");
    add_job<FlowSettings>(app, console, "flow", "Measure a dense motion field between images", run_flow)
        ->footer(
            "Examples:\n  conetrack flow a.tif b.tif -o field.csv --picture field.png\n"
            "  conetrack flow cine.dcm --window 64 -o field.csv --vtk field.vtk");
    add_job<DenoiseSettings>(app, console, "denoise", "Smooth a volume's noise, and keep its edges", run_denoise)
        ->footer("Example:\n  conetrack denoise volume.nii -o smooth.nii");
    add_job<ProjectSettings>(app, console, "project", "Project a volume into radiographs", run_project);
    add_job<ConvertSettings>(app, console, "convert", "Write a scan or its geometry for RTK and ASTRA", run_convert);
    add_job<ScanSettings>(app, console, "info", "Describe a scan, a volume or a geometry file",
                          [](const ScanSettings& settings, const JobListener& listener) {
                              print_facts(describe_file(settings, listener));
                          });
    add_job<SimulateSettings>(app, console, "simulate", "Simulate a scan of an analytic phantom", run_simulate)
        ->footer("Example:\n  conetrack simulate -o scan --photons 100000 --truth");
    add_compare(app);
    app.add_subcommand("devices", "List the devices that can compute")->callback(print_devices);
    add_job<TuneSettings>(app, console, "tune", "Find the fastest GPU kernels for a scan, or for common protocols",
                          tune);
}

}  // namespace conetrack
