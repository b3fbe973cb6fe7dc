find_package(CLI11 REQUIRED)
find_package(ITK 5.4 REQUIRED COMPONENTS ITKAnisotropicSmoothing)
find_package(OpenMP REQUIRED COMPONENTS CXX)

foreach(name scan matching live stencil window)
  conetrack_executable(conetrack-${name}-benchmark ${name}_benchmark.cpp)
  target_link_libraries(conetrack-${name}-benchmark
    PRIVATE conetrack::recon conetrack::tracking conetrack::simulation CLI11::CLI11 nlohmann_json::nlohmann_json)
endforeach()

target_link_libraries(conetrack-window-benchmark PRIVATE conetrack::gui_models)
target_sources(conetrack-stencil-benchmark PRIVATE itk_peer.cpp openmp_peer.cpp)
set_source_files_properties(openmp_peer.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
target_include_directories(conetrack-stencil-benchmark SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(conetrack-stencil-benchmark PRIVATE ${ITK_LIBRARIES} OpenMP::OpenMP_CXX)
