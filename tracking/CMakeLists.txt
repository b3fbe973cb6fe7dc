conetrack_library(tracking
  box_model.cpp
  depth_model.cpp
  fixed_detector.cpp
  image_ops.cpp
  layers.cpp
  planned_views.cpp
  planning_layers.cpp
  predictor.cpp
  rotating_detector.cpp
  statistics.cpp
  track_filter.cpp
  tracker.cpp)
target_link_libraries(conetrack_tracking PUBLIC conetrack::kernels PRIVATE Threads::Threads)
