#include "gui/models/text.h"

#include <QLocale>
#include <QMap>
#include <QRegularExpression>
#include <QStringList>

namespace conetrack {

QString label_of(std::string_view name) {
    const QString label = qt(name).replace('-', ' ');
    if (QStringList{"ct", "fps", "hu", "mip", "roi", "sad", "sdd"}.contains(label)) {
        return label.toUpper();
    }
    const int capitals = label.startsWith("tv ") ? 2 : 1;
    return label.left(capitals).toUpper() + label.mid(capitals);
}

QString unit_of(const SettingInfo& info) {
    const QMap<QString, QString> units{{"MM", "mm"}, {"DEG", "°"}, {"PX", "px"}, {"S", "s"}, {"1/MM", "1/mm"}};
    return info.name == "center" || info.name == "isocenter" || info.name.ends_with("-at")
               ? "mm"
               : units.value(qt(info.unit).section('[', 0, 0));
}

QString help_of(const SettingInfo& info) {
    const QString unit = unit_of(info).replace("°", "degrees");
    return in_plain_words(qt(info.help).remove('`')) + (unit.isEmpty() ? "" : "\nUnit: " + unit);
}

QString in_plain_words(const QString& message) {
    QString text;
    qsizetype done = 0;
    for (const auto& option : QRegularExpression(R"((?<!\S)--([a-z]+(?:-[a-z]+)*)(?: FILE)?)").globalMatch(message)) {
        text +=
            message.mid(done, option.capturedStart() - done) + "“" + label_of(option.captured(1).toStdString()) + "”";
        done = option.capturedEnd();
    }
    text += message.mid(done);
    text.replace(QRegularExpression(R"((?<=\d) x (?=\d))"), " × ");
    return text.left(1).toUpper() + text.mid(1) + (text.endsWith('.') ? "" : ".");
}

QString bytes_text(double bytes) {
    return QLocale::c().formattedDataSize(static_cast<qint64>(bytes), bytes < 1e9 ? 0 : 1, QLocale::DataSizeSIFormat);
}

}  // namespace conetrack
