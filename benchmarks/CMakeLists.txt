find_package(CLI11 REQUIRED)

conetrack_executable(conetrack-benchmark fdk_benchmark.cpp)
target_link_libraries(conetrack-benchmark PRIVATE conetrack::recon CLI11::CLI11 nlohmann_json::nlohmann_json)

conetrack_executable(conetrack-tracking-benchmark tracking_benchmark.cpp)
target_link_libraries(conetrack-tracking-benchmark
  PRIVATE conetrack::tracking conetrack::simulation nlohmann_json::nlohmann_json)
