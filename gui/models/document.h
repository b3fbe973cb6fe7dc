#pragma once

#include <QStringList>
#include <QUndoStack>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "gui/models/worker.h"
#include "workflows/identify.h"
#include "workflows/settings_file.h"
#include "workflows/settings_list.h"

namespace conetrack {

enum class Severity : std::uint8_t { done, warning, error };

/// What the device panel shows.
struct Performance {
    QString device;
    QString kernel;
    double compile_seconds = 0;
    QString throughput;

    static Performance of(const DeviceInfo& device, const FbpReport& report, const QString& throughput);
};

/// One open scan, sequence or volume: its settings with their history, and its jobs.
class Document : public QObject {
    Q_OBJECT

public:
    using Changes = std::vector<std::pair<std::string, SettingValue>>;

    [[nodiscard]] virtual WorkKind kind() const = 0;
    [[nodiscard]] virtual std::filesystem::path input() const = 0;
    [[nodiscard]] virtual std::vector<Setting> settings_list() const { return {}; }
    [[nodiscard]] virtual std::vector<Setting> defaults_list() const { return {}; }
    [[nodiscard]] virtual QString command() const { return {}; }
    [[nodiscard]] virtual bool has_unsaved_result() const { return false; }

    /// Writes the settings file that the command line runs.
    virtual void save(const std::filesystem::path& /*file*/) {}

    [[nodiscard]] Setting setting(std::string_view name) const;
    [[nodiscard]] SettingValue default_value(std::string_view name) const;

    /// The setting's value, or the one that was found in its place.
    [[nodiscard]] virtual SettingValue value_in_use(std::string_view name) const { return setting(name).value; }

    /// One step of the history. A value out of range is reported and not taken.
    void change(const Changes& changes);

    /// Like `change`, but all calls for the same settings until `end_drag` are one step.
    void drag(const Changes& changes);
    void end_drag() { ++drag_number_; }

    [[nodiscard]] QUndoStack& history() { return history_; }
    [[nodiscard]] bool has_unsaved_work() const { return has_unsaved_result() || !history_.isClean(); }

    /// The long job, which the user starts and can cancel.
    [[nodiscard]] Worker& job() { return job_; }

    /// A shorter one that the user may be waiting for.
    [[nodiscard]] Worker& background() { return background_; }

    [[nodiscard]] const QStringList& notes() const { return notes_; }
    [[nodiscard]] const Performance& performance() const { return performance_; }

Q_SIGNALS:
    void settings_changed();
    void values_found();

    /// Anything else that this document or its subclass gives.
    void state_changed();
    void told(conetrack::Severity severity, const QString& text);
    void saved();

protected:
    Document();

    virtual void assign(std::string_view /*name*/, const SettingValue& /*value*/) {}

    /// What the user changed, with whatever has to change along with it.
    [[nodiscard]] virtual Changes completed(Changes changes) const { return changes; }

    void report_from(Worker& worker);
    void set_performance(Performance performance);
    void write_settings(const std::filesystem::path& file, std::string text);

    /// `index` is the history's when the writing began.
    void mark_saved(int index, const std::filesystem::path& file);

private:
    class Step;

    void apply(const Changes& changes);

    QUndoStack history_;
    int drag_number_ = 0;
    QStringList notes_;
    QString last_warning_;
    Performance performance_;
    Worker job_;
    Worker background_;
    Worker saving_;
};

template <class Settings>
class SettingsDocument : public Document {
public:
    [[nodiscard]] const Settings& settings() const { return settings_; }
    [[nodiscard]] std::vector<Setting> settings_list() const override { return list_settings(settings_); }
    [[nodiscard]] std::vector<Setting> defaults_list() const override { return list_settings(Settings()); }
    [[nodiscard]] QString command() const override {
        return QString::fromStdString(command_line(with_output("result")));
    }

    void save(const std::filesystem::path& file) override {
        write_settings(file,
                       settings_text(with_output(std::filesystem::path(file).replace_extension()), Json::object()));
    }

protected:
    SettingsDocument(Settings settings, std::string output_ending)
        : settings_(std::move(settings)), output_ending_(std::move(output_ending)) {}

    /// Those that a job gets.
    [[nodiscard]] virtual Settings effective_settings() const { return settings_; }

    /// Where `edited` differs from the settings.
    [[nodiscard]] Changes changes_to(const Settings& edited) const {
        Changes changes;
        for (const auto& [info, value] : list_settings(edited)) {
            if (value != setting(info.name).value) {
                changes.emplace_back(info.name, value);
            }
        }
        return changes;
    }

    void assign(std::string_view name, const SettingValue& value) final { assign_setting(settings_, name, value); }

private:
    /// An output that came with opened work is an earlier result, which new settings must not replace.
    [[nodiscard]] Settings with_output(std::filesystem::path stem) const {
        Settings named = effective_settings();
        named.output = stem.concat(output_ending_);
        return named;
    }

    Settings settings_;
    std::string output_ending_;
};

}  // namespace conetrack
