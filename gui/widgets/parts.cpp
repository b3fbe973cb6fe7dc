#include "gui/widgets/parts.h"

#include <QScrollArea>
#include <QToolButton>
#include <cmath>
#include <utility>

namespace conetrack {
namespace {

QWidget* box_of(QBoxLayout::Direction direction, std::initializer_list<QWidget*> widgets) {
    auto* box = new QWidget;
    auto* layout = new QBoxLayout(direction, box);
    layout->setContentsMargins({});
    layout->setSpacing(5);
    for (QWidget* widget : widgets) {
        if (widget != nullptr) {
            layout->addWidget(widget);
        } else {
            layout->addStretch(1);
        }
    }
    return box;
}

void embolden(QWidget* widget, double scale) {
    QFont font = widget->font();
    font.setBold(true);
    font.setPointSizeF(scale * font.pointSizeF());
    widget->setFont(font);
}

}  // namespace

QLabel* plain_label(const QString& text, const QString& name) {
    auto* label = new QLabel(text);
    label->setObjectName(name);
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setFocusPolicy(Qt::NoFocus);
    return label;
}

QLabel* faint_label(const QString& text, const QString& name) {
    QLabel* label = plain_label(text, name);
    label->setForegroundRole(QPalette::PlaceholderText);
    return label;
}

QLabel* heading(const QString& text, double scale) {
    QLabel* label = plain_label(text);
    embolden(label, scale);
    return label;
}

void set_text(QLabel* label, const QString& text) {
    label->setText(text);
    label->setHidden(text.isEmpty());
}

QPushButton* button(const QString& text, const QString& tip, std::function<void()> action) {
    auto* made = new QPushButton(text);
    made->setObjectName(text);
    made->setToolTip(tip);
    QObject::connect(made, &QPushButton::clicked, made, std::move(action));
    return made;
}

QPushButton* main_button(const QString& text, const QString& tip, std::function<void()> action) {
    QPushButton* made = button(text, tip, std::move(action));
    made->setStyleSheet(
        "QPushButton {background: #2670c4; color: white; font-weight: bold; border-radius: 4px; padding: 7px 16px}"
        "QPushButton:hover, QPushButton:focus {background: #3381d8}"
        "QPushButton:disabled {background: rgba(128, 128, 128, 50); color: gray}");
    return made;
}

QWidget* row_of(std::initializer_list<QWidget*> widgets) {
    return box_of(QBoxLayout::LeftToRight, widgets);
}

QWidget* column_of(std::initializer_list<QWidget*> widgets) {
    return box_of(QBoxLayout::TopToBottom, widgets);
}

QWidget* section(const QString& title, std::initializer_list<QWidget*> widgets) {
    return column_of({heading(title), column_of(widgets)});
}

QWidget* folded_section(const QString& title, std::initializer_list<QWidget*> widgets) {
    auto* toggle = new QToolButton;
    toggle->setObjectName(title);
    toggle->setText(title);
    toggle->setAutoRaise(true);
    toggle->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    toggle->setArrowType(Qt::RightArrow);
    toggle->setIconSize({10, 10});
    embolden(toggle, 1);
    QWidget* content = column_of(widgets);
    QWidget* whole = column_of({toggle, content});
    content->hide();
    QObject::connect(toggle, &QToolButton::clicked, content, [=] {
        content->setHidden(!content->isHidden());
        toggle->setArrowType(content->isHidden() ? Qt::RightArrow : Qt::DownArrow);
    });
    return whole;
}

QWidget* sidebar(int width, std::initializer_list<QWidget*> sections, QWidget* foot) {
    QWidget* content = column_of(sections);
    content->layout()->setSpacing(11);
    content->layout()->setContentsMargins(10, 8, 10, 4);
    dynamic_cast<QBoxLayout&>(*content->layout()).addStretch(1);
    auto* area = new QScrollArea;
    area->setWidget(content);
    area->setWidgetResizable(true);
    area->setFrameShape(QFrame::NoFrame);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    QWidget* bar = column_of({area});
    if (foot != nullptr) {
        foot->layout()->setContentsMargins(10, 0, 10, 6);
        auto* rule = new QFrame;
        rule->setFrameStyle(QFrame::HLine | QFrame::Sunken);
        bar->layout()->addWidget(rule);
        bar->layout()->addWidget(foot);
    }
    bar->setFixedWidth(width * bar->fontMetrics().horizontalAdvance('0'));
    return bar;
}

double round_step(double most) {
    const double power = std::pow(10, std::floor(std::log10(most)));
    if (most >= 5 * power) {
        return 5 * power;
    }
    return most >= 2 * power ? 2 * power : power;
}

}  // namespace conetrack
