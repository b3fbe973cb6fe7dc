find_package(CLI11 REQUIRED)

foreach(name scan matching live)
  conetrack_executable(conetrack-${name}-benchmark ${name}_benchmark.cpp)
  target_link_libraries(conetrack-${name}-benchmark
    PRIVATE conetrack::recon conetrack::tracking conetrack::simulation CLI11::CLI11 nlohmann_json::nlohmann_json)
endforeach()
