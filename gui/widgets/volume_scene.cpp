#include "gui/widgets/volume_scene.h"

#include <vtkActor.h>
#include <vtkColorTransferFunction.h>
#include <vtkFloatArray.h>
#include <vtkGPUVolumeRayCastMapper.h>
#include <vtkImageData.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPlaneSource.h>
#include <vtkPointData.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkQImageToImageSource.h>
#include <vtkRenderer.h>
#include <vtkTexture.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

#include <QTimer>
#include <cmath>

#include "gui/models/worker.h"
#include "gui/widgets/image_view.h"
#include "gui/widgets/theme.h"

namespace conetrack {

VolumeScene::VolumeScene(VolumeModel& model) : SceneView("3D", "3D"), model_(&model) {
    // The slice views come first: this one follows a drag a few times a second.
    auto* later = new QTimer(this);
    later->setSingleShot(true);
    later->setInterval(150);
    connect(later, &QTimer::timeout, this, &VolumeScene::show_model);
    const auto soon = [later] {
        if (!later->isActive()) {
            later->start();
        }
    };
    connect(&model, &VolumeModel::pictures_changed, this, soon);
    connect(&model, &VolumeModel::contrast_changed, this, soon);
    connect(&model, &VolumeModel::transfer_changed, this, &VolumeScene::apply_transfer);
    show_model();
}

void VolumeScene::show_model() {
    if (model_->is_empty() || (rendered_ && rendered_ == model_->volume())) {
        return;
    }
    clear();
    property_ = nullptr;
    if (auto last = std::exchange(rendered_, model_->volume())) {
        Worker::discard(std::move(last));
    }
    const Grid& grid = model_->grid();
    add_outline(grid, QColor(80, 88, 100));
    if (rendered_) {
        add_volume(rendered_->thumbnail);
    } else {
        for (const Anatomical view : {Anatomical::sagittal, Anatomical::coronal, Anatomical::axial}) {
            add_slice(view);
        }
    }
    set_title(rendered_ ? "3D" : "3D: reconstruct for a volume rendering");
    if (const double size_mm = grid.spacing_mm.cwiseProduct(as_vector(grid.size)).norm();
        std::abs(framed_mm_ / size_mm - 1) > 0.15) {
        framed_mm_ = size_mm;
        reset_camera(1.2);
    }
    redraw();
}

void VolumeScene::add_slice(Anatomical view) {
    const Picture& picture = model_->picture(view);
    QImage grey = grey_image(picture.values, model_->contrast());
    const vtkNew<vtkQImageToImageSource> pixels;
    pixels->SetQImage(&grey);
    pixels->Update();
    const vtkNew<vtkTexture> texture;
    texture->SetInputData(pixels->GetOutput());
    texture->InterpolateOn();

    const auto corner = [&](const QPointF& flat_mm) {
        return model_->plane(view).point_mm(flat_mm, model_->cursor_mm());
    };
    const QRectF& extent = picture.extent;
    std::vector<Vector3> edge{corner(extent.bottomLeft()), corner(extent.bottomRight()), corner(extent.topRight()),
                              corner(extent.topLeft()), corner(extent.bottomLeft())};
    const vtkNew<vtkPlaneSource> plane;
    plane->SetOrigin(edge[0].data());
    plane->SetPoint1(edge[1].data());
    plane->SetPoint2(edge[3].data());
    const vtkNew<vtkPolyDataMapper> mapper;
    mapper->SetInputConnection(plane->GetOutputPort());
    const vtkNew<vtkActor> actor;
    actor->SetMapper(mapper);
    actor->SetTexture(texture);
    actor->ForceOpaqueOn();
    actor->GetProperty()->LightingOff();
    renderer().AddActor(actor);
    add_lines({edge}, colour_of(view), 1);
}

void VolumeScene::add_volume(const Volume& volume) {
    const Grid& grid = volume.grid();
    if (std::ranges::min(grid.size) < 2) {
        return;
    }
    const vtkNew<vtkFloatArray> values;
    // NOLINTNEXTLINE(*-const-cast): VTK only reads them.
    values->SetArray(const_cast<float*>(volume.values().data()), std::ssize(volume.values()), 1);
    const vtkNew<vtkImageData> image;
    image->SetDimensions(grid.size.data());
    image->SetSpacing(grid.spacing_mm.data());
    image->SetOrigin(grid.origin_mm.data());
    image->SetDirectionMatrix(Matrix3(grid.direction.transpose()).data());
    image->GetPointData()->SetScalars(values);

    const vtkNew<vtkGPUVolumeRayCastMapper> mapper;
    mapper->SetInputData(image);
    mapper->UseJitteringOn();
    mapper->LockSampleDistanceToInputSpacingOn();
    const vtkNew<vtkVolume> prop;
    prop->SetMapper(mapper);
    property_ = prop->GetProperty();
    property_->SetInterpolationTypeToLinear();
    property_->SetScalarOpacityUnitDistance(grid.spacing_mm.mean());
    property_->ShadeOn();
    property_->SetAmbient(0.35);
    property_->SetDiffuse(0.75);
    renderer().AddVolume(prop);
    apply_transfer();
}

void VolumeScene::apply_transfer() {
    if (property_ == nullptr) {
        return;
    }
    const vtkNew<vtkPiecewiseFunction> opacity;
    const vtkNew<vtkColorTransferFunction> colour;
    for (const TransferPoint& point : model_->transfer()) {
        const double stored = model_->scale().stored(point.value);
        opacity->AddPoint(stored, point.opacity);
        colour->AddRGBPoint(stored, point.colour.redF(), point.colour.greenF(), point.colour.blueF());
    }
    property_->SetScalarOpacity(opacity);
    property_->SetColor(colour);
    redraw();
}

}  // namespace conetrack
