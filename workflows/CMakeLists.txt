conetrack_library(workflows compare_job.cpp info_job.cpp job.cpp recon_job.cpp scan.cpp settings.cpp settings_file.cpp simulate_job.cpp tune_job.cpp)
target_link_libraries(conetrack_workflows PUBLIC conetrack::recon conetrack::datasets nlohmann_json::nlohmann_json)
