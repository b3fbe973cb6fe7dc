conetrack_library(recon calibration.cpp coverage.cpp fdk.cpp grid_fit.cpp orbit.cpp precision.cpp preview.cpp
  ramp_filter.cpp upright_scan.cpp)
target_link_libraries(conetrack_recon PUBLIC conetrack::kernels)
