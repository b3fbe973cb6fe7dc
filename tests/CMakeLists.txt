find_package(GTest REQUIRED)
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

# No ITK, so that this executable is small enough to copy to a machine with a GPU.
conetrack_executable(conetrack-tests
  core/geometry_test.cpp
  core/memory_test.cpp
  core/pending_file_test.cpp
  kernels/cache_test.cpp
  kernels/compile_test.cpp
  kernels/correlation_test.cpp
  kernels/gpu_test.cpp
  kernels/image_test.cpp
  kernels/joseph_reference_test.cpp
  kernels/projection_test.cpp
  kernels/stencil_test.cpp
  kernels/tuner_test.cpp
  kernels/window_test.cpp
  recon/axis_test.cpp
  recon/calibration_test.cpp
  recon/correction_test.cpp
  recon/coverage_test.cpp
  recon/denoise_test.cpp
  recon/fdk_phantom_test.cpp
  recon/fdk_reference_test.cpp
  recon/iterative_test.cpp
  recon/motion_test.cpp
  recon/phases_test.cpp
  recon/preview_test.cpp
  recon/projector_pair_test.cpp
  recon/ramp_filter_test.cpp
  recon/slabs_test.cpp
  support/artefacts.cpp
  support/devices.cpp
  support/scans.cpp
  tracking/box_test.cpp
  tracking/breathing_test.cpp
  tracking/flow_test.cpp
  tracking/motion_test.cpp)
target_link_libraries(conetrack-tests PRIVATE conetrack::recon conetrack::tracking conetrack::simulation GTest::gmock GTest::gtest_main)
set(takes_the_whole_gpu "*AnotherProgramTakesTheMemory")
gtest_discover_tests(conetrack-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_FILTER "-${takes_the_whole_gpu}")
gtest_discover_tests(conetrack-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_FILTER "${takes_the_whole_gpu}"
  PROPERTIES RUN_SERIAL TRUE)

find_package(Qt6 REQUIRED COMPONENTS Test Widgets)
conetrack_executable(conetrack-gui-tests
  gui/app_driver.cpp
  gui/corrections_test.cpp
  gui/iteration_test.cpp
  gui/motion_test.cpp
  gui/opening_test.cpp
  gui/real_data_test.cpp
  gui/recon_test.cpp
  gui/track_test.cpp)
target_link_libraries(conetrack-gui-tests PRIVATE conetrack::gui Qt6::Test GTest::gmock)
target_compile_definitions(conetrack-gui-tests PRIVATE COMMAND_LINE_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  PYTHON_PROGRAM="${Python_EXECUTABLE}" SCAN_WRITERS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/cli")
add_dependencies(conetrack-gui-tests conetrack)
foreach(suite CorrectionsWindow IterationWindow MotionWindow Opening RealData ReconWindow TrackWindow)
  add_test(NAME gui.${suite} COMMAND bash ${PROJECT_SOURCE_DIR}/tools/with_display.sh $<TARGET_FILE:conetrack-gui-tests> --gtest_filter=${suite}.*)
  set_tests_properties(gui.${suite} PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests.[^F]*$")
endforeach()
add_test(NAME gui.WithoutOpenGl COMMAND bash ${PROJECT_SOURCE_DIR}/tools/with_display.sh $<TARGET_FILE:conetrack-gui-tests> --gtest_filter=WithoutOpenGl.*)
set_tests_properties(gui.WithoutOpenGl PROPERTIES ENVIRONMENT QT_XCB_GL_INTEGRATION=none)

# With CONETRACK_FUZZ and Clang, a libFuzzer program. Otherwise it is only compiled.
if(CONETRACK_FUZZ)
  conetrack_executable(conetrack-fuzzer fuzz/readers_fuzzer.cpp)
  target_link_options(conetrack-fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(conetrack-fuzzer OBJECT fuzz/readers_fuzzer.cpp)
  conetrack_configure(conetrack-fuzzer)
endif()
target_link_libraries(conetrack-fuzzer PRIVATE conetrack::workflows)

# Stands in for the library of a driver that is too old.
find_package(CUDAToolkit REQUIRED)
add_library(old_driver SHARED support/old_driver.cpp)
target_include_directories(old_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
set_target_properties(old_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/old_driver)

# One test for each file of pytest's. A file whose tests all skip is shown as skipped.
file(GLOB pytest_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(file IN LISTS pytest_files)
  string(REGEX REPLACE "(.*)/(.*)\\.py" "\\1.\\2" name ${file})
  add_test(NAME ${name} COMMAND Python::Interpreter -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "CONETRACK_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_BINARY_DIR}/python"
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()
