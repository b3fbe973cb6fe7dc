#include "gui/models/recon_document.h"

#include <QThread>
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/limits.h"
#include "core/memory.h"
#include "gui/models/text.h"
#include "workflows/frame_table.h"

namespace conetrack {
namespace {

/// With those that only shape the output at their defaults.
ReconSettings deciding(ReconSettings settings) {
    settings.output = settings.preview = settings.breathing.mean = settings.breathing.mip = std::filesystem::path();
    settings.hu = settings.anonymize = false;
    settings.hounsfield.water = water_per_mm;
    settings.hounsfield.air_attenuation = 0;
    return settings;
}

std::string times_written(const ReconSettings& settings) {
    return time_written(settings.motion) + " " + time_written(settings.breathing.signal);
}

QStringList missing_from(const ScanSettings& settings, const ImageStack& stack) {
    QStringList missing;
    std::ranges::transform(missing_geometry(settings, stack), std::back_inserter(missing), label_of);
    return missing;
}

double volume_bytes(const Grid& grid) {
    return sizeof(float) * static_cast<double>(grid.voxels());
}

}  // namespace

ReconDocument::ReconDocument(ReconSettings settings, ImageStack stack)
    : SettingsDocument(std::move(settings), ".nii"),
      preview_(std::make_shared<PreviewJob>(stack)),
      stack_(std::move(stack)),
      projections_(stack_.source) {
    report_from(projections_.reader());
    report_from(sinogram_reader_);
    connect(this, &Document::settings_changed, this, &ReconDocument::refresh);
    connect(&job(), &Worker::changed, this, [this] {
        if (!job().is_busy() && is_iterating()) {
            keep_estimate();
        }
    });
    connect(&volume_, &VolumeModel::cursor_changed, this, [this] {
        if (!is_up_to_date()) {
            refresh();
        }
    });
    for (const auto& [from, to] : {std::pair(&volume_, &uncompensated_), {&uncompensated_, &volume_}}) {
        connect(from, &VolumeModel::cursor_changed, this, [this, from = from, to = to] {
            if (has_comparison()) {
                to->set_cursor(from->cursor_mm());
            }
        });
        connect(from, &VolumeModel::contrast_changed, this, [this, from = from, to = to] {
            if (has_comparison() && std::abs(to->contrast().low() - from->contrast().low()) +
                                            std::abs(to->contrast().window - from->contrast().window) >
                                        1e-9 * from->contrast().window) {
                to->set_contrast(from->contrast());
            }
        });
    }
    refresh();
}

ReconDocument::~ReconDocument() {
    Worker::discard(std::move(preview_));
    Worker::discard(std::move(result_));
}

bool ReconDocument::is_up_to_date() const {
    return result_ && same_settings(deciding(result_->settings), deciding(settings())) &&
           result_->times_written == times_written(settings());
}

ReconSettings ReconDocument::effective_settings() const {
    ReconSettings effective = settings();
    effective.preview = effective.breathing.mean = effective.breathing.mip = std::filesystem::path();
    return effective;
}

void ReconDocument::refresh() {
    if (result_ && is_up_to_date()) {
        background().cancel();
        take_found(result_->settings, result_->prepared.settings);
        volume_.show(result_->shown, ValueScale::hounsfield(scale()));
        if (result_->uncompensated) {
            const Contrast contrast = volume_.contrast();
            uncompensated_.show(result_->uncompensated, volume_.scale());
            uncompensated_.set_cursor(volume_.cursor_mm());
            volume_.set_contrast(contrast);
        }
        residuals_ = result_->record.residuals;
        showing_ = "Reconstructed volume";
        if (!residuals_.empty()) {
            showing_ = result_->is_estimate ? formatted("Iteration {}…", residuals_.size())
                                            : showing_ + formatted(", after {} iterations", residuals_.size());
        }
        take_scan({result_, &result_->prepared}, {});
        set_performance(result_->performance);
        return;
    }
    if (!is_iterating()) {
        residuals_.clear();
    }
    background().start("Previewing",
                       [this, job = preview_, settings = settings(), cursor_mm = volume_.cursor_mm()](
                           const Worker::Context& context) { run_preview(this, *job, settings, cursor_mm, context); });
}

void ReconDocument::run_preview(ReconDocument* document, PreviewJob& job, const ReconSettings& settings,
                                const Vector3& cursor_mm, const Worker::Context& context) {
    const JobListener& listener = context.listener;
    Preparation& preparation = job.preparation();
    if (const QStringList missing = missing_from(settings.input, preparation.stack()); !missing.isEmpty()) {
        context.post([=] { document->take_scan(nullptr, missing); });
        return;
    }
    note_assumptions(settings.input, preparation.stack(), listener);
    std::shared_ptr<const PreparedScan> prepared;
    try {
        prepared = std::make_shared<const PreparedScan>(preparation.prepare(settings, listener));
    } catch (const Cancelled&) {
        throw;
    } catch (const Error&) {
        context.post([=] { document->take_scan(nullptr, {}); });
        throw;
    }
    context.post([=] {
        document->take_found(settings, prepared->settings);
        document->take_scan(prepared, {});
    });
    const Grid grid = recon_grid(settings, prepared->scan);
    check_host_memory(volume_bytes(grid), "a volume of " + describe(grid));
    const PreviewRequest request{.geometry = prepared->scan.geometry,
                                 .grid = grid,
                                 .options = fdk_options(*prepared),
                                 .through_mm = cursor_mm.allFinite() ? cursor_mm : grid.centre_mm()};
    Preview& preview = job.load(*prepared, listener);
    const auto show = [&](Preview::Detail detail, const Progress& progress) {
        context.post([=, picture = preview.reconstruct(request, detail, progress), device = job.device().info()] {
            document->take_picture(picture, grid, device, detail == Preview::Detail::draft);
        });
    };
    // The first picture is always finished, or a steady drag would show none.
    if (!preview.needs_draft(request)) {
        show(Preview::Detail::full, context.unhurried);
        return;
    }
    show(Preview::Detail::draft, context.unhurried);
    constexpr int rest_ms = 60;
    for (int waited_ms = 0; waited_ms < rest_ms; ++waited_ms) {
        listener.progress.throw_if_cancelled();
        QThread::msleep(1);
    }
    show(Preview::Detail::full, listener.progress);
}

void ReconDocument::take_scan(std::shared_ptr<const PreparedScan> prepared, const QStringList& missing) {
    prepared_ = std::move(prepared);
    missing_geometry_ = missing;
    geometry_was_tried_ = true;
    if (!prepared_) {
        showing_ = volume_.is_empty() ? "" : "Out of date: the settings are incomplete or wrong";
    }
    Q_EMIT state_changed();
}

void ReconDocument::take_found(const ReconSettings& asked, const ReconSettings& settled) {
    if (found_.take(asked, settled)) {
        Q_EMIT values_found();
    }
}

SettingValue ReconDocument::value_in_use(std::string_view name) const {
    const std::optional<SettingValue> found = found_.value(name, settings());
    return found ? *found : setting(name).value;
}

Document::Changes ReconDocument::completed(Changes changes) const {
    return FoundSettings::pinned(std::move(changes), *this);
}

HounsfieldScale ReconDocument::scale() const {
    return {.water = std::get<double>(value_in_use("water")), .air = std::get<double>(value_in_use("air-attenuation"))};
}

void ReconDocument::take_picture(const PreviewPicture& picture, const Grid& grid, const DeviceInfo& device,
                                 bool is_draft) {
    if (is_up_to_date()) {
        return;
    }
    const auto [bin, views] = picture.thinning;
    const bool differs = settings().method.method != "fdk" || settings().denoise > 0 || settings().breathing.phases > 0;
    showing_ = QString(differs ? "Plain FDK preview" : "Preview") + (is_draft ? ", sharpening…" : "");
    if (!is_draft && (bin > 1 || views < projections_.count())) {
        showing_ += formatted(" from {} views, binned {} × {} to fit the device", views, bin, bin);
    }
    volume_.show(picture.slices, grid, ValueScale::hounsfield(scale()));
    set_performance(
        Performance::of(device, picture.report, formatted("three slices in {:.0f} ms", 1e3 * picture.seconds)));
}

QString ReconDocument::volume_summary() const {
    try {
        const Grid grid = prepared_ ? recon_grid(settings(), prepared_->scan) : Grid();
        return prepared_ ? in_plain_words(qt(describe(grid))) + " Needs " +
                               bytes_text(prepared_->volume_count() * volume_bytes(grid)) + " of the " +
                               bytes_text(static_cast<double>(HostMemory::read().total_bytes)) + " of memory" +
                               (settings().method.method == "fdk" ? "." : ", and several times that to iterate.")
                         : "";
    } catch (const Error& error) {
        return in_plain_words(error.what());
    }
}

std::shared_ptr<const ReconDocument::Result> ReconDocument::compute(ReconDocument* document,
                                                                    const ReconSettings& settings,
                                                                    const ImageStack& stack,
                                                                    const Worker::Context& context) {
    const Stopwatch stopwatch;
    const std::string written = times_written(settings);
    const PreparedScan prepared = Preparation(stack).prepare(settings, context.listener);
    const Grid grid = recon_grid(settings, prepared.scan);
    const auto device = open_device(device_options(settings.compute)).device;
    const auto without_motion = [&] {
        PreparedScan plain = prepared;
        plain.motion.reset();
        std::vector<Volume> volumes = empty_volumes(plain);
        conetrack::reconstruct(plain, *device, volumes, context.listener);
        return shown_phases(std::move(volumes));
    };
    const auto result_of = [&](const VolumeFiller& fill, bool is_estimate) {
        std::vector<Volume> volumes = empty_volumes(prepared);
        ReconRecord record = fill(volumes);
        const double updates = static_cast<double>(grid.voxels()) * prepared.scan.geometry.view_count();
        const Performance performance =
            Performance::of(device->info(), record.report,
                            record.residuals.empty()
                                ? formatted("{:.1f} billion voxel updates a second; the volume in {:.2f} s",
                                            updates / record.report.backprojection_seconds / 1e9, stopwatch.seconds())
                                : formatted("{} iterations in {:.2f} s", record.residuals.size(), stopwatch.seconds()));
        return std::make_shared<const Result>(settings, prepared, written, shown_phases(std::move(volumes)),
                                              prepared.motion ? without_motion() : nullptr, std::move(record),
                                              performance, is_estimate);
    };
    // Showing estimates takes at most a fifth of the time.
    const auto show = [&, due_s = 0.0](const VolumeFiller& finish) mutable {
        if (const double begun_s = stopwatch.seconds(); begun_s >= due_s) {
            context.post([document, estimate = result_of(finish, true)] { document->take_result(estimate); });
            due_s = begun_s + std::max(5 * (stopwatch.seconds() - begun_s), 0.15);
        }
    };
    return result_of(
        [&](std::span<Volume> volumes) {
            return conetrack::reconstruct(prepared, *device, volumes, context.listener, show);
        },
        false);
}

void ReconDocument::keep_estimate() {
    const bool was_shown = is_up_to_date();
    Result kept = *result_;
    kept.is_estimate = false;
    const int iterations = kept.settings.iteration.iterations = static_cast<int>(kept.record.residuals.size());
    result_ = std::make_shared<const Result>(std::move(kept));
    if (was_shown) {
        change({{"iterations", iterations}});
    }
    refresh();
}

void ReconDocument::take_result(std::shared_ptr<const Result> result) {
    Worker::discard(std::exchange(result_, std::move(result)));
    result_exported_ = false;
    refresh();
}

void ReconDocument::reconstruct() {
    job().start("Reconstructing", [this, settings = settings(), stack = stack_](const Worker::Context& context) {
        context.post([this, result = compute(this, settings, stack, context)] { take_result(result); });
    });
}

void ReconDocument::export_volume(const std::filesystem::path& file) {
    ReconSettings named = effective_settings();
    named.output = file;
    job().start("Writing", [this, named, stack = stack_, ready = is_up_to_date() ? result_ : nullptr,
                            index = history().index(), in_use = scale()](const Worker::Context& context) {
        const JobListener& listener = context.listener;
        ReconOutputs outputs(named, ready ? ready->prepared.scan : Preparation(stack).place(named.input, listener));
        const auto result = ready ? ready : compute(this, named, stack, context);
        if (!ready) {
            context.post([this, result] { take_result(result); });
        }
        listener.progress.report("Writing", 0);
        std::vector<Volume> copies;
        for (const ShownVolume& phase : *result->shown) {
            std::ranges::copy(phase.volume.values(), copies.emplace_back(phase.volume.grid()).values().begin());
        }
        const HounsfieldScale scale = ready ? in_use : result->prepared.settings.hounsfield.scale();
        ReconRecord record = result->record;
        record.json["used"].update({{"water", scale.water}, {"air-attenuation", scale.air}});
        outputs.write(std::move(copies), result->prepared.bins, scale, record.json, listener.progress);
        context.post([this, index, file = named.output] {
            result_exported_ = true;
            mark_saved(index, file);
        });
    });
}

void ReconDocument::reconstruct_region(Anatomical view, const QRectF& region_mm) {
    constexpr double wanted_side = 256;
    const Grid& old = volume_.grid();
    const Plane plane = volume_.plane(view);
    const QRectF within = region_mm.normalized() & volume_.picture(view).extent;
    if (std::min(within.width(), within.height()) < 2 * old.spacing_mm.minCoeff()) {
        return;
    }
    const Vector3 first = plane.point_mm(within.topLeft(), volume_.cursor_mm());
    const Vector3 last = plane.point_mm(within.bottomRight(), volume_.cursor_mm());
    Vector3 extent_mm = (old.direction.transpose() * (last - first)).cwiseAbs();
    const int normal = plane.normal_axis();
    extent_mm[normal] = std::min(extent_mm.maxCoeff(), old.size.at(normal) * old.spacing_mm[normal]);
    // Two digits keep it easy to read and to type.
    const double spacing_mm =
        formatted("{:.2g}", std::min(extent_mm.maxCoeff() / wanted_side, 0.75 * old.spacing_mm.minCoeff())).toDouble();
    const Eigen::Vector3i size = (extent_mm / spacing_mm).array().ceil().cast<int>();
    ReconSettings edited = settings();
    edited.grid = grid_settings(
        Grid::centred({size.x(), size.y(), size.z()}, Vector3::Constant(spacing_mm), (first + last) / 2, old.direction),
        edited.grid.frame);
    volume_.set_cursor((first + last) / 2);
    change(changes_to(edited));
}

void ReconDocument::show_whole_field() {
    ReconSettings edited = settings();
    edited.grid = {.size = {}, .spacing = {}, .center = {}, .frame = edited.grid.frame};
    change(changes_to(edited));
}

void ReconDocument::read_sinograms() {
    const bool of_columns = prepared_ && prepared_->scan.axis_is_horizontal;
    if (sinogram_reader_.is_busy() || (sinograms_ && sinograms_->of_columns == of_columns)) {
        return;
    }
    sinogram_reader_.start("Reading", [this, views = stack_.source, of_columns](const Worker::Context& context) {
        context.post([this, read = std::make_shared<const Sinograms>(
                                Sinograms::read(*views, of_columns, context.listener.progress))] {
            sinograms_ = read;
            Q_EMIT state_changed();
        });
    });
}

}  // namespace conetrack
