# C++ users get one shared library, which keeps ITK, Highway and the rest out of their builds.
set(folders core kernels recon tracking datasets workflows)
add_library(conetrack_shared SHARED)
foreach(name IN LISTS folders ITEMS simulation)
  target_sources(conetrack_shared PRIVATE $<TARGET_OBJECTS:conetrack_${name}>)
endforeach()
target_link_libraries(conetrack_shared
  PUBLIC Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json TBB::tbb
  PRIVATE conetrack::workflows)
# In a conda environment, a system's older compiler must link the environment's C++ library.
target_link_directories(conetrack_shared INTERFACE $<INSTALL_INTERFACE:lib>)
target_compile_features(conetrack_shared PUBLIC cxx_std_20)
# Eigen's types must keep their layout and their allocator, whichever instructions a user compiles for.
target_compile_definitions(conetrack_shared INTERFACE
  EIGEN_MAX_ALIGN_BYTES=16 EIGEN_MAX_STATIC_ALIGN_BYTES=16 EIGEN_MALLOC_ALREADY_ALIGNED=1)
set_target_properties(conetrack_shared PROPERTIES OUTPUT_NAME conetrack EXPORT_NAME conetrack LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

install(TARGETS conetrack conetrack-gui RUNTIME DESTINATION bin)
install(TARGETS conetrack_shared EXPORT ConeTrackTargets LIBRARY DESTINATION lib INCLUDES DESTINATION include/conetrack)
list(TRANSFORM folders PREPEND ${PROJECT_SOURCE_DIR}/)
install(DIRECTORY ${folders} DESTINATION include/conetrack FILES_MATCHING PATTERN *.h)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(ConeTrackConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT ConeTrackTargets NAMESPACE ConeTrack:: DESTINATION lib/cmake/ConeTrack)
install(FILES ConeTrackConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/ConeTrackConfigVersion.cmake DESTINATION lib/cmake/ConeTrack)

# With whole paths, since a desktop does not search a conda environment.
set(entry ${CMAKE_CURRENT_BINARY_DIR}/conetrack.desktop)
install(CODE "configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/conetrack.desktop.in\" \"${entry}\" @ONLY)")
install(FILES ${entry} DESTINATION share/applications)
install(FILES conetrack.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/conetrack)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/conetrack)
