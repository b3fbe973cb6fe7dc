find_package(ITK 5.4 REQUIRED COMPONENTS
  ITKGDCM ITKIOGDCM ITKIOGIPL ITKIOHDF5 ITKIOMeta ITKIOMRC ITKIONIFTI ITKIONRRD ITKIOPNG ITKIOTIFF ITKIOVTK)
find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
find_path(FFMPEG_INCLUDE_DIR libavformat/avformat.h REQUIRED)  # Its libraries are opened on first use.

# Simulation is a library of its own, so that the kernels' tests and benchmarks need no ITK.
conetrack_library(simulation phantom.cpp simulated_scan.cpp)
target_link_libraries(conetrack_simulation PUBLIC conetrack::core)

conetrack_library(datasets
  dicom_header.cpp
  grey_png.cpp
  image_file.cpp
  image_series.cpp
  image_stack.cpp
  itk_io.cpp
  number_table.cpp
  planning_files.cpp
  rtk_geometry.cpp
  sequence.cpp
  slice_picture.cpp
  stored_bytes.cpp
  video.cpp
  volume_file.cpp)
target_include_directories(conetrack_datasets SYSTEM PRIVATE ${ITK_INCLUDE_DIRS} ${FFMPEG_INCLUDE_DIR})
target_link_libraries(conetrack_datasets PUBLIC conetrack::simulation
  PRIVATE ${ITK_LIBRARIES} PNG::PNG pugixml::pugixml ZLIB::ZLIB)
