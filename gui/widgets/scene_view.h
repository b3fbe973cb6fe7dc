#pragma once

#include <QColor>
#include <QWidget>
#include <memory>
#include <vector>

#include "core/grid.h"

// NOLINTBEGIN(*-identifier-naming, *-virtual-class-destructor): they are VTK's, whose headers are slow to compile.
class vtkActor;
class vtkRenderer;
class vtkVolumeProperty;
// NOLINTEND(*-identifier-naming, *-virtual-class-destructor)

namespace conetrack {

/// Whether VTK can draw here: it needs OpenGL 3.2.
bool has_opengl();

/// Call before the application object is made.
void prepare_opengl();

/// A VTK scene in LPS that the mouse turns, with a cube that names the sides. Without OpenGL it says so.
class SceneView : public QWidget {
    Q_OBJECT

public:
    SceneView(const QString& name, const QString& title);
    ~SceneView() override;

Q_SIGNALS:
    void double_clicked();

protected:
    [[nodiscard]] vtkRenderer& renderer() const;
    void set_title(const QString& title);
    void clear();
    vtkActor& add_lines(const std::vector<std::vector<Vector3>>& lines, const QColor& colour, float width);
    vtkActor& add_ball(double radius_mm, const QColor& colour);
    void add_outline(const Grid& grid, const QColor& colour);

    /// From the front, a little to the patient's left and above.
    void reset_camera(double zoom);

    /// Soon, and only while it can be seen.
    void redraw();

    bool eventFilter(QObject* watched, QEvent* event) override;
    void showEvent(QShowEvent* event) override;

private:
    struct Vtk;

    std::unique_ptr<Vtk> vtk_;
};

}  // namespace conetrack
