#pragma once

#include <QGridLayout>
#include <QWidget>
#include <vector>

namespace conetrack {

/// Views in two rows and two columns. A double-click gives one of them all the room, and the next gives it back.
class ViewGrid final : public QWidget {
public:
    ViewGrid();

    template <class View>
    View* add(View* view, int row, int column, int rows = 1) {
        places_.push_back({.view = view, .row = row, .column = column, .rows = rows});
        layout_->addWidget(view, row, column, rows, 1);
        connect(view, &View::double_clicked, this, [this, view] { toggle(view); });
        return view;
    }

private:
    struct Place {
        QWidget* view;
        int row;
        int column;
        int rows;
    };

    void toggle(QWidget* view);

    QGridLayout* layout_;
    std::vector<Place> places_;
    bool maximised_ = false;
};

}  // namespace conetrack
