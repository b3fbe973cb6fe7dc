// Times what a user waits for in the window, short of drawing, and prints one JSON object.
#include <QCoreApplication>
#include <nlohmann/json.hpp>

#include "benchmarks/harness.h"
#include "gui/models/recon_document.h"
#include "gui/models/session.h"
#include "gui/models/track_document.h"
#include "tracking/statistics.h"

namespace conetrack {
namespace {

void wait_while(const std::function<bool()>& is_waiting) {
    while (is_waiting()) {
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
}

double job_ms(Document& document, const std::function<void()>& start) {
    const Stopwatch stopwatch;
    start();
    wait_while([&] { return document.job().is_busy(); });
    return 1e3 * stopwatch.seconds();
}

/// From each change until its first picture.
double preview_ms(ReconDocument& scan, const std::function<void(int)>& change) {
    std::vector<double> times_ms;
    for (int step = 1; step <= 9; ++step) {
        wait_while([&] { return scan.background().is_busy(); });
        bool is_shown = false;
        const QObject listener;
        QObject::connect(&scan.volume(), &VolumeModel::pictures_changed, &listener, [&] { is_shown = true; });
        const Stopwatch stopwatch;
        change(step);
        is_shown = false;
        wait_while([&] { return !is_shown && scan.background().is_busy(); });
        times_ms.push_back(1e3 * stopwatch.seconds());
    }
    return quantile(times_ms, 0.5);
}

nlohmann::ordered_json time_work(const std::filesystem::path& settings) {
    const Stopwatch opening;
    Session session;
    session.open(settings);
    wait_while([&] { return session.opener().is_busy(); });
    nlohmann::ordered_json result;
    if (auto* const scan = dynamic_cast<ReconDocument*>(session.document())) {
        wait_while([&] { return scan->volume().is_empty() && scan->background().is_busy(); });
        result["opening_ms"] = 1e3 * opening.seconds();
        result["drag_ms"] = preview_ms(*scan, [&](int step) { scan->drag({{"cutoff", 1 - 1e-3 * step}}); });
        result["crosshair_ms"] =
            preview_ms(*scan, [&](int step) { scan->volume().set_cursor(Vector3::Constant(5 * step)); });
        result["result_ms"] = job_ms(*scan, [&] { scan->reconstruct(); });
    } else if (auto* const sequence = dynamic_cast<TrackDocument*>(session.document())) {
        result["result_ms"] = job_ms(*sequence, [&] { sequence->track(); });
    }
    if (session.document() == nullptr || !session.document()->has_unsaved_result()) {
        throw FileError(settings, "it gave no volume and no track");
    }
    return result;
}

}  // namespace
}  // namespace conetrack

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    std::filesystem::path settings;
    const int status = conetrack::run_benchmark(argc, argv, "Times the window's models", [&](CLI::App& app) {
        app.add_option("settings", settings, "The record of a reconstruction or a track")->required();
        app.callback([&] { std::cout << conetrack::time_work(settings) << '\n'; });
    });
    conetrack::Worker::wait_for_all();
    return status;
}
