find_package(CUDAToolkit 13 REQUIRED)
find_package(hwy REQUIRED)
find_library(FFTW_FLOAT fftw3f REQUIRED)
find_library(FFTW_FLOAT_THREADS fftw3f_threads REQUIRED)
find_library(XXHASH xxhash REQUIRED)

# What NVRTC may compile or include.
file(GLOB_RECURSE device_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.cu *.cuh *_math.h)
list(TRANSFORM device_sources PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE device_source_paths)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_sources.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${device_sources}" -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_sources.cmake
  DEPENDS ${device_source_paths} ${PROJECT_SOURCE_DIR}/cmake/embed_sources.cmake
  VERBATIM)

conetrack_library(kernels
  ${embedded}
  device.cpp
  device_team.cpp
  backprojection/backprojection_plan.cpp
  backprojection/backprojection_simd.cpp
  backprojection/cpu_backprojector.cpp
  backprojection/cuda_backprojector.cpp
  backprojection/tiling.cpp
  correction/cpu_correction.cpp
  correction/cuda_correction.cpp
  correlation/correlation_simd.cpp
  correlation/correlator.cpp
  correlation/cpu_correlator.cpp
  correlation/cuda_correlator.cpp
  correlation/cuda_correlator_tuning.cpp
  correlation/cuda_window_matcher.cpp
  correlation/peaks.cpp
  correlation/product_plan.cpp
  correlation/template_set.cpp
  correlation/window_matcher.cpp
  correlation/windows_simd.cpp
  cpu/cpu_device.cpp
  cpu/simd_target.cpp
  cuda/cuda_device.cpp
  cuda/driver.cpp
  cuda/fft_plan.cpp
  cuda/gpu.cpp
  cuda/gpu_arrays.cpp
  cuda/staging.cpp
  cuda/stream.cpp
  cuda/trial.cpp
  fbp/band_source.cpp
  fbp/cpu_fbp.cpp
  fbp/cuda_fbp.cpp
  fbp/cuda_fbp_tuning.cpp
  fbp/fbp_plan.cpp
  fbp/slab_rows.cpp
  fbp/slabs.cpp
  image/image_simd.cpp
  line_integrals/cuda_line_integrals.cpp
  line_integrals/line_integrals.cpp
  line_integrals/line_integrals_simd.cpp
  projection/cpu_projector.cpp
  projection/cuda_adjoint.cpp
  projection/cuda_projector.cpp
  projection/projection.cpp
  projection/ray_fans.cpp
  projection/ray_fans_simd.cpp
  rebinning/cpu_rebinning.cpp
  rebinning/cuda_rebinning.cpp
  rebinning/rebinning_simd.cpp
  row_filter/cpu_row_filter.cpp
  row_filter/cuda_row_filter.cpp
  row_filter/row_filter_simd.cpp
  sheets/cpu_sheets.cpp
  sheets/cuda_sheets.cpp
  sheets/sheet_tiling.cpp
  sheets/sheets_simd.cpp
  slices/cpu_resident_scan.cpp
  slices/cuda_resident_scan.cpp
  specialiser/compiler.cpp
  specialiser/digest.cpp
  specialiser/kernel_cache.cpp
  specialiser/tuner.cpp
  specialiser/tuning_store.cpp
  stencil/cuda_stencils.cpp
  stencil/stencil_simd.cpp
  stencil/stencil_tiling.cpp
  views/cuda_view_reader.cpp
  workspace/cpu_workspace.cpp
  workspace/cuda_workspace.cpp
  workspace/workspace.cpp)

# CUDA's libraries are opened on first use, so only their headers are needed here.
target_include_directories(conetrack_kernels SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(conetrack_kernels
  PUBLIC conetrack::core TBB::tbb
  PRIVATE hwy::hwy nlohmann_json::nlohmann_json ${FFTW_FLOAT} ${FFTW_FLOAT_THREADS} ${XXHASH})
target_compile_definitions(conetrack_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")
