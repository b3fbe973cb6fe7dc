find_package(Qt6 6.8 REQUIRED COMPONENTS Gui Widgets OpenGLWidgets)
find_package(VTK 9.7 REQUIRED COMPONENTS
  FiltersSources GUISupportQt InteractionStyle InteractionWidgets RenderingAnnotation RenderingOpenGL2 RenderingQt
  RenderingVolumeOpenGL2)

# State and jobs. They cannot reach a widget, since they do not link Qt's.
conetrack_library(gui_models
  models/cine_field.cpp
  models/contrast.cpp
  models/document.cpp
  models/found_settings.cpp
  models/measurement.cpp
  models/plane.cpp
  models/player.cpp
  models/recon_document.cpp
  models/session.cpp
  models/shown_volume.cpp
  models/sinograms.cpp
  models/text.cpp
  models/track_document.cpp
  models/transfer_function.cpp
  models/typed_value.cpp
  models/volume_document.cpp
  models/volume_model.cpp
  models/worker.cpp)
target_link_libraries(conetrack_gui_models PUBLIC conetrack::workflows Qt6::Gui)
target_compile_definitions(conetrack_gui_models PUBLIC QT_NO_KEYWORDS)  # oneTBB has a function named emit.

conetrack_library(gui
  widgets/cine_view.cpp
  widgets/dialogs.cpp
  widgets/display_panel.cpp
  widgets/frame_view.cpp
  widgets/geometry_tab.cpp
  widgets/image_view.cpp
  widgets/main_window.cpp
  widgets/method_panel.cpp
  widgets/motion_views.cpp
  widgets/orbit_scene.cpp
  widgets/page.cpp
  widgets/parts.cpp
  widgets/path_scene.cpp
  widgets/plot.cpp
  widgets/projections_tab.cpp
  widgets/recon_page.cpp
  widgets/scene_view.cpp
  widgets/settings_form.cpp
  widgets/slice_view.cpp
  widgets/start_page.cpp
  widgets/status_widgets.cpp
  widgets/theme.cpp
  widgets/track_page.cpp
  widgets/track_plots.cpp
  widgets/track_sidebar.cpp
  widgets/transfer_editor.cpp
  widgets/transport.cpp
  widgets/view_grid.cpp
  widgets/volume_page.cpp
  widgets/volume_scene.cpp
  widgets/volume_views.cpp)
target_link_libraries(conetrack_gui PUBLIC conetrack::gui_models Qt6::Widgets PRIVATE Qt6::OpenGLWidgets ${VTK_LIBRARIES})
vtk_module_autoinit(TARGETS conetrack_gui MODULES ${VTK_LIBRARIES})
set_target_properties(conetrack_gui_models conetrack_gui PROPERTIES AUTOMOC ON)

conetrack_executable(conetrack-gui main.cpp)
target_link_libraries(conetrack-gui PRIVATE conetrack::gui)
