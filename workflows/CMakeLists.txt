find_path(MPI_INCLUDE_DIR mpi.h REQUIRED)  # Open MPI's. Its library is opened only under mpirun.

conetrack_library(workflows
  box_marks.cpp
  breathing.cpp
  cluster.cpp
  compare_job.cpp
  convert_job.cpp
  denoise_job.cpp
  field_files.cpp
  flow_job.cpp
  frame_table.cpp
  html.cpp
  identify.cpp
  info_job.cpp
  job.cpp
  motion_track.cpp
  output_form.cpp
  pixel_values.cpp
  preparation.cpp
  preview_job.cpp
  project_job.cpp
  recon_job.cpp
  recon_outputs.cpp
  recon_run.cpp
  samples.cpp
  scan.cpp
  scan_geometry.cpp
  settings.cpp
  settings_file.cpp
  settings_list.cpp
  signal_job.cpp
  simulate_job.cpp
  track_boxes.cpp
  track_job.cpp
  track_plan.cpp
  track_report.cpp
  track_result.cpp
  track_run.cpp
  tune_job.cpp
  virtual_scanner.cpp
  volume_meaning.cpp)
target_include_directories(conetrack_workflows SYSTEM PRIVATE ${MPI_INCLUDE_DIR})
target_link_libraries(conetrack_workflows
  PUBLIC conetrack::recon conetrack::tracking conetrack::datasets nlohmann_json::nlohmann_json)
