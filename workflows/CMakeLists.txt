conetrack_library(workflows
  compare_job.cpp
  html.cpp
  info_job.cpp
  job.cpp
  project_job.cpp
  recon_job.cpp
  scan.cpp
  settings.cpp
  settings_file.cpp
  simulate_job.cpp
  track_job.cpp
  track_report.cpp
  track_result.cpp
  tune_job.cpp
  virtual_scanner.cpp)
target_link_libraries(conetrack_workflows
  PUBLIC conetrack::recon conetrack::tracking conetrack::datasets nlohmann_json::nlohmann_json)
