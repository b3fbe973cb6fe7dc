#include "gui/widgets/method_panel.h"

#include <algorithm>

#include "gui/widgets/parts.h"
#include "gui/widgets/plot.h"
#include "gui/widgets/settings_form.h"
#include "gui/widgets/theme.h"

namespace conetrack {

QWidget* method_panel(ReconDocument& document) {
    auto* method = new SettingsForm(document, {"method"});
    auto* passes = new SettingsForm(document, {"iterations"});
    auto* subsets = new SettingsForm(document, {"subsets"});
    auto* strength = new SettingsForm(document, {"tv-strength"});
    auto* after = new SettingsForm(document, {"denoise"});
    after->add("motion", "no track");
    after->add("phases");
    auto* bins = new SettingsForm(document, {"bin-by"});
    bins->add("signal", "from the views");
    auto* streaks = new SettingsForm(document);
    streaks->add("no-mkb", "Plain FDK of each phase");
    auto* time = new SettingsForm(document, {"tv-time"});
    QWidget* panel = section("Method", {method, passes, subsets, strength, after, bins, streaks, time});
    follow(document, &Document::settings_changed, panel, [=, &document] {
        const std::string& name = document.settings().method.method;
        passes->setHidden(name == "fdk");
        subsets->setHidden(name == "fdk" || name == "cgls");
        strength->setHidden(name != "tv");
        const bool is_4d = document.settings().breathing.phases > 0;
        bins->setHidden(!is_4d);
        streaks->setHidden(!is_4d || name != "fdk");
        time->setHidden(!is_4d || name != "tv");
    });
    return panel;
}

QWidget* convergence_panel(ReconDocument& document) {
    auto* plot = new Plot("Residual");
    plot->setFixedHeight(8 * plot->fontMetrics().height());
    QPushButton* stop = button("Stop here", "End the iterations, and keep the volume that is shown",
                               [&document] { document.job().cancel(); });
    QWidget* panel = column_of({plot, stop});
    panel->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    panel->hide();
    QObject::connect(&document, &Document::state_changed, panel, [=, &document] {
        Plot::Line line{.points = {}, .colour = colours::blue};
        for (const double residual : document.residuals()) {
            line.points.append({static_cast<double>(line.points.size() + 1), 100 * residual});
        }
        panel->setHidden(line.points.isEmpty());
        stop->setHidden(!document.is_iterating());
        if (!line.points.isEmpty()) {
            plot->set_content({.title = "Residual, %",
                               .x_unit = "iteration",
                               .lines = {line},
                               .x_range = Span(1, std::max(line.points.back().x(), 5.0)),
                               .y_range = Span(0, 105 * std::ranges::max(document.residuals()) + 1e-9)});
        }
    });
    return panel;
}

}  // namespace conetrack
