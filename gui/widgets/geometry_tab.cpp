#include "gui/widgets/geometry_tab.h"

#include <QPainter>
#include <cmath>

#include "core/numbers.h"
#include "gui/models/text.h"
#include "gui/widgets/frame_view.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/settings_form.h"
#include "gui/widgets/theme.h"
#include "gui/widgets/transport.h"

namespace conetrack {
namespace {

/// The scanner from above, not to scale, with the numbers that are known.
class Diagram final : public QWidget {
public:
    explicit Diagram(ReconDocument& document) : document_(&document) {
        setObjectName("Diagram");
        setMinimumHeight(13 * fontMetrics().height());
        connect(&document, &Document::state_changed, this, [this] { update(); });
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        const ScanSettings& input = document_->settings().input;
        const Scan* const scan = document_->scan();
        const bool is_read = scan != nullptr && !scan->source->form.empty();
        const double line = fontMetrics().height();
        const double half = (height() - 6 * line) / 2;
        const QPointF source(3 * line, 1.8 * line + half);
        const QPointF panel(width() - 7 * line, source.y());
        const QPointF axis = source + 0.62 * (panel - source);

        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.fillRect(rect(), palette().base());
        painter.setPen(Qt::NoPen);
        painter.setBrush(translucent(colours::yellow, 70));
        painter.drawPolygon(QPolygonF{{source, panel - QPointF(0, half), panel + QPointF(0, half)}});
        painter.setBrush(colours::orange);
        painter.drawEllipse(source, 6, 6);
        painter.setBrush(translucent(colours::blue, 90));
        painter.drawEllipse(axis, 0.4 * half, 0.4 * half);
        painter.setBrush(palette().text());
        painter.drawEllipse(axis, 2.5, 2.5);
        painter.drawRect(QRectF(panel.x(), panel.y() - half, 5, 2 * half));

        const double arc_deg = input.step ? *input.step * document_->projections().count() : input.arc.value_or(360);
        paint_arc(painter, axis, 0.55 * half, std::clamp(arc_deg, -340.0, 340.0));
        label(painter, source - QPointF(0, 1.2 * line), "Source");
        label(painter, axis - QPointF(0, 0.55 * half + line), is_read ? "Axis" : formatted("Axis; arc {:g}°", arc_deg));
        label(painter, panel - QPointF(0, half + 0.8 * line), "Panel");
        const auto& grid = document_->stack().grid;
        const std::optional<double> stored_pitch = grid ? std::optional(grid->spacing_mm.x()) : std::nullopt;
        const std::optional<double> stated_pitch = input.pitch.empty() ? stored_pitch : input.pitch.front();
        label(painter, panel + QPointF(3.6 * line, 0),
              "Pitch\n" + length_text(is_read ? scan->geometry.views[0].column_step_mm.norm() : stated_pitch));
        dimension(painter, source.x(), axis.x(), height() - 2.4 * line,
                  "SAD " + length_text(is_read ? scan->source_to_axis_mm() : input.sad));
        dimension(painter, source.x(), panel.x(), height() - 0.7 * line,
                  "SDD " + length_text(is_read ? scan->source_to_panel_mm() : input.sdd));
    }

private:
    static QString length_text(std::optional<double> length_mm) {
        return length_mm ? formatted("{:g} mm", *length_mm) : "?";
    }

    void label(QPainter& painter, const QPointF& centre, const QString& text) const {
        painter.setPen(palette().color(QPalette::Text));
        painter.drawText(QRectF(centre, QSizeF(0, 0)), Qt::AlignCenter | Qt::TextDontClip, text);
    }

    void dimension(QPainter& painter, double left, double right, double y, const QString& text) const {
        painter.setPen(palette().color(QPalette::PlaceholderText));
        painter.drawLines(
            {QLineF(left, y, right, y), QLineF(left, y - 4, left, y + 4), QLineF(right, y - 4, right, y + 4)});
        label(painter, {(left + right) / 2, y - 0.6 * fontMetrics().height()}, text);
    }

    /// The way that the source goes, which from above is anticlockwise for a positive arc.
    static void paint_arc(QPainter& painter, const QPointF& centre, double radius, double arc_deg) {
        painter.setPen(QPen(colours::blue, 2));
        painter.drawArc(QRectF(centre - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius)), 180 * 16,
                        qRound(16 * arc_deg));
        const QPointF tip = QLineF::fromPolar(radius, 180 + arc_deg).p2() + centre;
        for (const double spread : {-30, 30}) {
            painter.drawLine(QLineF::fromPolar(8, 180 + arc_deg - std::copysign(90, arc_deg) + spread).translated(tip));
        }
    }

    ReconDocument* document_;
};

FrameView* axis_view(ReconDocument& document) {
    auto* view = new FrameView("Images", document.projections());
    follow(document, &Document::state_changed, view, [view, &document] {
        const PanelSize size = document.projections().size();
        const Vector2 middle = size.centre_px();
        const std::string& axis = document.settings().input.axis;
        const bool horizontal = axis == "left" || axis == "right" || axis == "horizontal";
        QLineF line =
            horizontal ? QLineF(0, middle.y(), size.columns, middle.y()) : QLineF(middle.x(), size.rows, middle.x(), 0);
        if (const Scan* scan = document.scan()) {
            const auto seen = [&](double along_mm) {
                const Vector2 px =
                    scan->geometry.views.front().project(scan->orbit.centre_mm + along_mm * scan->orbit.axis());
                return QPointF(px.x(), px.y());
            };
            line = {seen(-scan->coverage.half_height_mm), seen(scan->coverage.half_height_mm)};
        }
        view->set_guides({{.line_px = line, .colour = colours::blue.lighter(130), .label = "top of the axis"}});
    });
    return view;
}

void add_bare_geometry(SettingsForm& form, const ImageStack& stack) {
    form.add("sad", "needed without a file");
    form.add("sdd", "needed without a file");
    form.add("pitch", stack.grid ? "from the images" : "needed");
    form.add("arc", "360");
    form.add("step", "from the arc");
    form.add("start-angle", "0");
    form.add("axis", stack.grid ? "as stored" : "up (usual)");
    form.add("mirror");
}

}  // namespace

Page* geometry_tab(Session& session, ReconDocument& document, std::function<void()> show_slices) {
    auto* file = new SettingsForm(document);
    file->add("geometry", "none");
    auto* numbers = new SettingsForm(document);
    const bool from_scanner = document.stack().scanner != nullptr;
    if (from_scanner) {
        for (const char* name : {"sad", "sdd"}) {
            numbers->add(name, "from the scanner");
        }
    } else {
        add_bare_geometry(*numbers, document.stack());
    }
    auto* orientation = new SettingsForm(document);
    orientation->add("patient-position", from_scanner ? "from the scanner, or HFS" : "HFS");
    orientation->add("turn");
    orientation->add("reverse", "Turns the other way");
    orientation->add("flip", "Mirror along the axis");
    QLabel* status = plain_label({}, "Geometry status");
    QPushButton* done = main_button("Show slices", "See the preview for this geometry", std::move(show_slices));
    follow(document, &Document::state_changed, status, [=, &document] {
        const Scan* const scan = document.scan();
        const QStringList& missing = document.missing_geometry();
        done->setEnabled(scan != nullptr);
        if (scan != nullptr) {
            status->setText(scan->source->file.empty() ? "The geometry is complete."
                                                       : "Read from " + path_text(scan->source->file.filename()) + ".");
        } else {
            status->setText(missing.isEmpty() ? "" : "Still to give: " + missing.join(", ") + ".");
        }
    });
    QPushButton* instead = button("Track them instead", "Open these images as fluoroscopy", [&session, &document] {
        Q_EMIT session.asked_to_reopen(document.input(), WorkKind::sequence);
    });
    QWidget* form = sidebar(
        42,
        {section("From a file", {file}),
         section("Or from numbers",
                 {numbers,
                  faint_label(from_scanner ? "Numbers that you give replace the scanner's."
                                           : "Play the images: features circle round the dashed line "
                                             "if “Axis” is right. Its offset and tilt are then found in the images.")}),
         column_of({status, done}), section("Orientation", {orientation}),
         section("Not a scan?", {row_of({instead, nullptr})})});
    auto* page = new Page;
    auto* layout = new QHBoxLayout(page);
    layout->setContentsMargins(0, 4, 4, 2);
    layout->addWidget(form);
    layout->addWidget(column_of({new Diagram(document), axis_view(document),
                                 transport(document.projections(), new Timeline(document.projections()), "View")}),
                      1);
    return page;
}

}  // namespace conetrack
