#include "gui/models/typed_value.h"

#include <QDir>
#include <QRegularExpression>

#include "core/error.h"
#include "gui/models/text.h"

namespace conetrack {

SettingValue typed_value(std::string_view name, const QString& text, const SettingValue& preset) {
    QString typed = text.trimmed();
    if (typed.isEmpty()) {
        return preset;
    }
    if (std::holds_alternative<std::string>(preset)) {
        return typed.toStdString();
    }
    if (std::holds_alternative<std::filesystem::path>(preset)) {
        return std::filesystem::absolute(
            (typed.startsWith("~/") ? QDir::homePath() + typed.mid(1) : typed).toStdString());
    }
    const bool whole = std::holds_alternative<int>(preset) || std::holds_alternative<std::vector<int>>(preset);
    const bool list =
        std::holds_alternative<std::vector<int>>(preset) || std::holds_alternative<std::vector<double>>(preset);
    std::vector<double> numbers;
    for (const QString& word : typed.replace("−", "-").split(QRegularExpression(R"([\s,;x×]+)"), Qt::SkipEmptyParts)) {
        bool valid = false;
        numbers.push_back(whole ? word.toInt(&valid) : word.toDouble(&valid));
        if (!valid) {
            throw SettingError(
                fmt::format("--{} takes {}numbers, not '{}'", name, whole ? "whole " : "", text.toStdString()));
        }
    }
    if (list) {
        return whole ? SettingValue(std::vector<int>(numbers.begin(), numbers.end())) : SettingValue(numbers);
    }
    if (numbers.size() != 1) {
        throw SettingError(
            fmt::format("--{} takes one number, with a point before its decimals, not '{}'", name, text.toStdString()));
    }
    if (whole) {
        return static_cast<int>(numbers[0]);
    }
    return std::holds_alternative<double>(preset) ? SettingValue(numbers[0]) : SettingValue(std::optional(numbers[0]));
}

}  // namespace conetrack
