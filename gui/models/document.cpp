#include "gui/models/document.h"

#include <algorithm>

#include "gui/models/text.h"

namespace conetrack {
namespace {

Setting named(const std::vector<Setting>& settings, std::string_view name) {
    const auto found = std::ranges::find(settings, name, [](const Setting& each) { return each.info.name; });
    if (found == settings.end()) {
        throw SettingError(fmt::format("there is no setting '{}'", name));
    }
    return *found;
}

}  // namespace

Performance Performance::of(const DeviceInfo& device, const FbpReport& report, const QString& throughput) {
    return {.device = formatted("{} ({})", device.name, device.description),
            .kernel = qt(report.variant),
            .compile_seconds = report.compile_seconds,
            .throughput = throughput};
}

class Document::Step final : public QUndoCommand {
public:
    Step(Document& document, Changes changes)
        : QUndoCommand(label_of(changes.front().first)),
          document_(&document),
          after_(std::move(changes)),
          drag_number_(document.drag_number_) {
        for (const auto& [name, value] : after_) {
            before_.emplace_back(name, document.setting(name).value);
        }
    }

    void redo() override { document_->apply(after_); }
    void undo() override { document_->apply(before_); }
    [[nodiscard]] int id() const override { return drag_number_; }

    bool mergeWith(const QUndoCommand* other) override {
        const Changes& later = dynamic_cast<const Step&>(*other).after_;
        const bool same_names =
            std::ranges::equal(later, after_, {}, &Changes::value_type::first, &Changes::value_type::first);
        if (same_names) {
            after_ = later;
        }
        return same_names;
    }

private:
    Document* document_;
    Changes before_;
    Changes after_;
    int drag_number_;
};

Document::Document() {
    report_from(job_);
    report_from(background_);
    report_from(saving_);
    connect(&job_, &Worker::changed, this, [this, was_busy = false]() mutable {
        if (std::exchange(was_busy, job_.is_busy()) != job_.is_busy()) {
            Q_EMIT state_changed();
        }
    });
}

void Document::report_from(Worker& worker) {
    connect(&worker, &Worker::failed, this, [this](const QString& cause) { Q_EMIT told(Severity::error, cause); });
    connect(&worker, &Worker::warned, this, [this](const QString& text) {
        // Every step of a drag would say it again.
        if (std::exchange(last_warning_, text) != text) {
            Q_EMIT told(Severity::warning, text);
        }
    });
    connect(&worker, &Worker::noted, this, [this](const QString& text) {
        const QString subject = text.section(':', 0, 0);
        if (const QString note = in_plain_words(text); !notes_.contains(note)) {
            notes_.removeIf([&](const QString& old) { return old.startsWith(in_plain_words(subject).chopped(1)); });
            notes_.append(note);
            Q_EMIT state_changed();
        }
    });
}

Setting Document::setting(std::string_view name) const {
    return named(settings_list(), name);
}

SettingValue Document::default_value(std::string_view name) const {
    return named(defaults_list(), name).value;
}

void Document::change(const Changes& changes) {
    end_drag();
    drag(changes);
    end_drag();
}

void Document::drag(const Changes& changes) {
    bool differs = false;
    try {
        for (const auto& [name, value] : changes) {
            const Setting old = setting(name);
            std::visit([&](const auto& typed) { SettingChecker()(old.info, typed); }, value);
            differs = differs || value != value_in_use(name);
        }
    } catch (const SettingError& error) {
        Q_EMIT settings_changed();  // Editors go back to the value that holds.
        Q_EMIT told(Severity::error, error.what());
        return;
    }
    if (differs) {
        history_.push(new Step(*this, completed(changes)));
    }
}

void Document::apply(const Changes& changes) {
    for (const auto& [name, value] : changes) {
        assign(name, value);
        notes_.removeIf([label = "“" + label_of(name) + "”"](const QString& note) { return note.contains(label); });
    }
    Q_EMIT settings_changed();
}

void Document::set_performance(Performance performance) {
    performance_ = std::move(performance);
    Q_EMIT state_changed();
}

void Document::write_settings(const std::filesystem::path& file, std::string text) {
    saving_.start("Saving",
                  [this, file, text = std::move(text), index = history_.index()](const Worker::Context& context) {
                      write_file(file, text);
                      context.post([this, index, file] { mark_saved(index, file); });
                  });
}

void Document::mark_saved(int index, const std::filesystem::path& file) {
    if (index == history_.index()) {
        history_.setClean();
    }
    Q_EMIT told(Severity::done, "Wrote " + path_text(file));
    Q_EMIT state_changed();
    Q_EMIT saved();
}

}  // namespace conetrack
