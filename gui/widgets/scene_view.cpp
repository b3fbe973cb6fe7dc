#include "gui/widgets/scene_view.h"

#include <QVTKOpenGLNativeWidget.h>
#include <vtkActor.h>
#include <vtkAnnotatedCubeActor.h>
#include <vtkCamera.h>
#include <vtkCellArray.h>
#include <vtkGenericOpenGLRenderWindow.h>
#include <vtkOrientationMarkerWidget.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkRenderer.h>
#include <vtkSphereSource.h>

#include <QEvent>
#include <QOffscreenSurface>
#include <QOpenGLContext>
#include <QTimer>

#include "core/slices.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/theme.h"

namespace conetrack {
namespace {

vtkActor& add_actor(vtkRenderer& renderer, vtkPolyData* shape, const QColor& colour) {
    const vtkNew<vtkPolyDataMapper> mapper;
    mapper->SetInputData(shape);
    const vtkNew<vtkActor> actor;
    actor->SetMapper(mapper);
    actor->GetProperty()->SetColor(colour.redF(), colour.greenF(), colour.blueF());
    renderer.AddActor(actor);
    return *actor;
}

void add_cube(vtkOrientationMarkerWidget& corner, vtkRenderWindowInteractor* interactor) {
    const vtkNew<vtkAnnotatedCubeActor> cube;
    cube->SetXPlusFaceText("L");
    cube->SetXMinusFaceText("R");
    cube->SetYPlusFaceText("P");
    cube->SetYMinusFaceText("A");
    cube->SetZPlusFaceText("S");
    cube->SetZMinusFaceText("I");
    cube->SetZFaceTextRotation(90);
    cube->SetFaceTextScale(0.65);
    cube->SetTextEdgesVisibility(0);
    cube->GetCubeProperty()->SetColor(0.25, 0.33, 0.45);
    cube->GetCubeProperty()->SetAmbient(0.4);
    corner.SetOrientationMarker(cube);
    corner.SetInteractor(interactor);
    corner.SetViewport(0.8, 0.02, 0.99, 0.21);
    corner.EnabledOn();
    corner.InteractiveOff();
}

}  // namespace

struct SceneView::Vtk {
    vtkNew<vtkRenderer> renderer;
    vtkNew<vtkOrientationMarkerWidget> corner;
    QVTKOpenGLNativeWidget* widget = nullptr;
    QLabel* title = nullptr;
    QTimer drawing;
};

void prepare_opengl() {
    QSurfaceFormat::setDefaultFormat(QVTKOpenGLNativeWidget::defaultFormat());
}

bool has_opengl() {
    static const bool found = [] {
        QOffscreenSurface surface;
        surface.create();
        QOpenGLContext context;
        return context.create() && context.makeCurrent(&surface) && context.format().version() >= std::pair(3, 2);
    }();
    return found;
}

SceneView::SceneView(const QString& name, const QString& title) : vtk_(std::make_unique<Vtk>()) {
    setObjectName(name);
    setAccessibleName(name);
    setMinimumSize(160, 140);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    QPalette dark = palette();
    dark.setColor(QPalette::Window, colours::backdrop);
    dark.setColor(QPalette::WindowText, colours::caption);
    setPalette(dark);
    setAutoFillBackground(true);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    vtk_->title = plain_label(title);
    vtk_->title->setContentsMargins(7, 4, 7, 0);
    layout->addWidget(vtk_->title);
    if (!has_opengl()) {
        QLabel* notice = plain_label(
            "3D views need OpenGL 3.2, which this display does not offer. Everything else works.", "No OpenGL");
        notice->setAlignment(Qt::AlignCenter);
        notice->setMargin(12);
        layout->addWidget(notice, 1);
        return;
    }
    vtk_->widget = new QVTKOpenGLNativeWidget(vtkNew<vtkGenericOpenGLRenderWindow>().Get());
    vtk_->widget->renderWindow()->AddRenderer(vtk_->renderer);
    vtk_->widget->installEventFilter(this);
    vtk_->widget->setToolTip("Drag to turn, right-drag to zoom, and middle-drag to pan");
    layout->addWidget(vtk_->widget, 1);
    renderer().SetBackground(colours::backdrop.redF(), colours::backdrop.greenF(), colours::backdrop.blueF());
    add_cube(*vtk_->corner, vtk_->widget->interactor());
    vtk_->drawing.setSingleShot(true);
    vtk_->drawing.setInterval(40);
    connect(&vtk_->drawing, &QTimer::timeout, this, [this] {
        if (isVisible() && vtk_->widget->isValid()) {
            renderer().ResetCameraClippingRange();
            vtk_->widget->renderWindow()->Render();
        }
    });
}

SceneView::~SceneView() = default;

vtkRenderer& SceneView::renderer() const {
    return *vtk_->renderer;
}

void SceneView::set_title(const QString& title) {
    vtk_->title->setText(title);
}

void SceneView::clear() {
    renderer().RemoveAllViewProps();
}

vtkActor& SceneView::add_lines(const std::vector<std::vector<Vector3>>& lines, const QColor& colour, float width) {
    const vtkNew<vtkPoints> points;
    const vtkNew<vtkCellArray> cells;
    for (const std::vector<Vector3>& line : lines) {
        cells->InsertNextCell(static_cast<int>(line.size()));
        for (const Vector3& point : line) {
            cells->InsertCellPoint(points->InsertNextPoint(point.data()));
        }
    }
    const vtkNew<vtkPolyData> shape;
    shape->SetPoints(points);
    shape->SetLines(cells);
    vtkActor& actor = add_actor(renderer(), shape, colour);
    actor.GetProperty()->SetLineWidth(width * static_cast<float>(devicePixelRatio()));
    actor.GetProperty()->LightingOff();
    return actor;
}

vtkActor& SceneView::add_ball(double radius_mm, const QColor& colour) {
    const vtkNew<vtkSphereSource> ball;
    ball->SetRadius(radius_mm);
    ball->SetThetaResolution(20);
    ball->SetPhiResolution(20);
    ball->Update();
    return add_actor(renderer(), ball->GetOutput(), colour);
}

void SceneView::add_outline(const Grid& grid, const QColor& colour) {
    const auto corner = [&](int bits) {
        return grid.position_mm(Vector3(Eigen::Vector3i(bits % 2, bits / 2 % 2, bits / 4 % 2).cast<double>())
                                    .cwiseProduct(as_vector(grid.size)) -
                                Vector3::Constant(0.5));
    };
    std::vector<std::vector<Vector3>> edges;
    for (int bits = 0; bits < 8; ++bits) {
        for (const int bit : {1, 2, 4}) {
            if (bits / bit % 2 == 0) {
                edges.push_back({corner(bits), corner(bits + bit)});
            }
        }
    }
    add_lines(edges, colour, 1);
}

void SceneView::reset_camera(double zoom) {
    vtkCamera& camera = *renderer().GetActiveCamera();
    camera.SetFocalPoint(0, 0, 0);
    camera.SetPosition(0.5, -1, 0.45);
    camera.SetViewUp(0, 0, 1);
    renderer().ResetCamera();
    camera.Dolly(zoom);
}

void SceneView::redraw() {
    if (vtk_->widget != nullptr && !vtk_->drawing.isActive()) {
        vtk_->drawing.start();
    }
}

bool SceneView::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::MouseButtonDblClick) {
        Q_EMIT double_clicked();
    }
    // VTK's own keys would switch to stereo or wireframes.
    return event->type() == QEvent::MouseButtonDblClick || event->type() == QEvent::KeyPress;
}

void SceneView::showEvent(QShowEvent* /*event*/) {
    redraw();
}

}  // namespace conetrack
