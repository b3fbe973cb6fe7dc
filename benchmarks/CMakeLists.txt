find_package(CLI11 REQUIRED)

conetrack_executable(conetrack-benchmark fdk_benchmark.cpp)
target_link_libraries(conetrack-benchmark PRIVATE conetrack::recon CLI11::CLI11 nlohmann_json::nlohmann_json)
