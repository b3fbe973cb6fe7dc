#include "gui/widgets/view_grid.h"

namespace conetrack {

ViewGrid::ViewGrid() : layout_(new QGridLayout(this)) {
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    layout_->setContentsMargins({});
    layout_->setSpacing(2);
    for (int index = 0; index < 2; ++index) {
        layout_->setRowStretch(index, 1);
        layout_->setColumnStretch(index, 1);
    }
}

void ViewGrid::toggle(QWidget* view) {
    maximised_ = !maximised_;
    for (const auto& [each, row, column, rows] : places_) {
        each->setVisible(!maximised_ || each == view);
        layout_->removeWidget(each);
        if (maximised_) {
            layout_->addWidget(each, 0, 0, 2, 2);
        } else {
            layout_->addWidget(each, row, column, rows, 1);
        }
    }
}

}  // namespace conetrack
