#pragma once

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <functional>
#include <initializer_list>

// Small pieces that every page is built from. A name is the object's, by which tests and assistive tools find it.

namespace conetrack {

/// It wraps, and never takes its text for markup.
QLabel* plain_label(const QString& text = {}, const QString& name = {});
QLabel* faint_label(const QString& text = {}, const QString& name = {});
QLabel* heading(const QString& text, double scale = 1);

/// Hides the label while it has no text.
void set_text(QLabel* label, const QString& text);

QPushButton* button(const QString& text, const QString& tip, std::function<void()> action);

/// The one that moves a page's work on.
QPushButton* main_button(const QString& text, const QString& tip, std::function<void()> action);

/// A null widget stands for stretch.
QWidget* row_of(std::initializer_list<QWidget*> widgets);
QWidget* column_of(std::initializer_list<QWidget*> widgets);

QWidget* section(const QString& title, std::initializer_list<QWidget*> widgets);

/// It opens on a click.
QWidget* folded_section(const QString& title, std::initializer_list<QWidget*> widgets);

/// Sections that scroll, above a foot that stays in view. The width is in characters.
QWidget* sidebar(int width, std::initializer_list<QWidget*> sections, QWidget* foot = nullptr);

/// Calls `update` now, and on each signal.
template <class Sender, class Signal, class Update>
void follow(Sender& sender, Signal signal, QObject* observer, const Update& update) {
    QObject::connect(&sender, signal, observer, update);
    update();
}

/// 1, 2 or 5 times a power of ten: the largest that is at most `most`.
double round_step(double most);

}  // namespace conetrack
