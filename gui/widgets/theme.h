#pragma once

#include <QColor>
#include <QIcon>
#include <QString>
#include <QStringList>

#include "gui/models/plane.h"

namespace conetrack {

QStringList theme_names();
QString stored_theme();

/// Applies it to the whole program, and remembers it.
void set_theme(const QString& name);

QIcon program_icon();

/// Each can be seen on black and in both themes, and told apart with the common kinds of colour blindness.
namespace colours {
inline constexpr QColor blue(56, 142, 224);
inline constexpr QColor orange(230, 144, 20);
inline constexpr QColor green(20, 178, 130);
inline constexpr QColor red(226, 76, 60);
inline constexpr QColor yellow(245, 214, 60);
inline constexpr QColor backdrop(14, 16, 20);
inline constexpr QColor caption(226, 230, 236);
}  // namespace colours

QColor colour_of(Anatomical view);
QColor translucent(QColor colour, int alpha);

}  // namespace conetrack
