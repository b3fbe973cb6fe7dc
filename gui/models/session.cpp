#include "gui/models/session.h"

#include <QSettings>
#include <utility>

#include "gui/models/recon_document.h"
#include "gui/models/text.h"
#include "gui/models/track_document.h"
#include "gui/models/volume_document.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

constexpr int most_recent_files = 8;
constexpr const char* recent_key = "recent-files";

/// Runs on the interface thread, and cannot fail.
using Maker = std::function<std::unique_ptr<Document>()>;

Maker load(const ReconSettings& settings, const JobListener& listener) {
    check_settings(settings);
    return [=, stack = open_projections(settings.input, listener)] {
        return std::make_unique<ReconDocument>(settings, stack);
    };
}

Maker load(const TrackSettings& settings, const JobListener& /*listener*/) {
    check_settings(settings);
    box_marks(settings);
    return [=, sequence = open_frames(settings)] { return std::make_unique<TrackDocument>(settings, sequence); };
}

Maker load(const DenoiseSettings& settings, const JobListener& /*listener*/) {
    check_settings(settings);
    return [=, volume = VolumeOnDisk::read(settings.volume)] {
        return std::make_unique<VolumeDocument>(settings, volume);
    };
}

fs::path tidy(const fs::path& path) {
    const fs::path normal = fs::absolute(path.empty() ? "." : path).lexically_normal();
    return normal.has_filename() ? normal : normal.parent_path();
}

}  // namespace

Session::Session() {
    // This also starts the GPU while the user is still choosing a file.
    device_finder_.start("Finding devices", [this](const Worker::Context& context) {
        context.post([this, found = list_devices().usable] {
            for (const DeviceInfo& device : found) {
                devices_.append(qt(device.name));
            }
            Q_EMIT devices_changed();
        });
    });
}

void Session::open(const fs::path& path) {
    open(tidy(path), [path = tidy(path)](const JobListener&) { return identify(path); });
}

void Session::open_as(const fs::path& path, WorkKind kind) {
    open({}, [=](const JobListener&) { return work_on(path, kind); });
}

void Session::open(Sample sample) {
    open({}, [=](const JobListener& listener) { return sample_work(sample, listener); });
}

void Session::open(const fs::path& remembered, std::function<Work(const JobListener&)> find_work) {
    opener_.start("Opening", [this, remembered, find_work = std::move(find_work)](const Worker::Context& context) {
        const JobListener& listener = context.listener;
        const Maker make = std::visit([&](const auto& work) { return load(work, listener); }, find_work(listener));
        listener.progress.throw_if_cancelled();
        context.post([this, remembered, make] {
            adopt(make());
            if (!remembered.empty()) {
                remember(remembered);
            }
        });
    });
}

void Session::close() {
    opener_.cancel();
    adopt(nullptr);
}

void Session::adopt(std::unique_ptr<Document> document) {
    const std::unique_ptr<Document> last = std::exchange(document_, std::move(document));
    Q_EMIT document_changed();
}

QStringList Session::recent_files() {
    return QSettings().value(recent_key).toStringList();
}

void Session::remember(const fs::path& path) {
    QStringList files = recent_files();
    files.removeAll(path_text(path));
    files.prepend(path_text(path));
    QSettings().setValue(recent_key, files.mid(0, most_recent_files));
    Q_EMIT recent_files_changed();
}

void Session::forget_recent_files() {
    QSettings().remove(recent_key);
    Q_EMIT recent_files_changed();
}

}  // namespace conetrack
