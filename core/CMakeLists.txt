conetrack_library(core buffer.cpp geometry.cpp grid.cpp image.cpp limits.cpp memory.cpp pending_file.cpp
  projection_source.cpp shared_library.cpp slices.cpp volume.cpp)
target_link_libraries(conetrack_core PUBLIC Eigen3::Eigen fmt::fmt PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(conetrack_core PUBLIC CONETRACK_VERSION="${PROJECT_VERSION}")
