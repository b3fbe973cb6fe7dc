find_package(ITK 5.4 REQUIRED COMPONENTS
  ITKGDCM ITKIOBMP ITKIOGDCM ITKIOGIPL ITKIOHDF5 ITKIOMeta ITKIOMRC ITKIONIFTI ITKIONRRD ITKIOPNG ITKIOTIFF ITKIOVTK)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
find_path(FFMPEG_INCLUDE_DIR libavformat/avformat.h REQUIRED)  # Its libraries are opened on first use.

# Simulation is a library of its own, so that the kernels' tests and benchmarks need no ITK.
conetrack_library(simulation phantom.cpp simulated_scan.cpp)
target_link_libraries(conetrack_simulation PUBLIC conetrack::core)

conetrack_library(datasets
  binary_file.cpp
  dicom_check.cpp
  dicom_header.cpp
  dicom_series.cpp
  frames/frame.cpp
  frames/frame_stack.cpp
  frames/his_frame.cpp
  frames/hnd_frame.cpp
  frames/varian_codec.cpp
  frames/xim_frame.cpp
  geometry_rows.cpp
  grey_png.cpp
  gzip_writer.cpp
  image_file.cpp
  image_series.cpp
  image_stack.cpp
  ini_file.cpp
  itk_io.cpp
  number_table.cpp
  plain_views.cpp
  planning_files.cpp
  raw_volume.cpp
  rtk_geometry.cpp
  scanners/dicom_rotation.cpp
  scanners/nikon.cpp
  scanners/obi.cpp
  scanners/readers.cpp
  scanners/scanner_files.cpp
  scanners/skyscan.cpp
  scanners/truebeam.cpp
  scanners/walnut.cpp
  scanners/xvi.cpp
  sequence.cpp
  slice_picture.cpp
  stack_file.cpp
  stored_bytes.cpp
  text_file.cpp
  tiff_pages.cpp
  video.cpp
  volume_file.cpp
  volume_writer.cpp
  xml_file.cpp)
target_include_directories(conetrack_datasets SYSTEM PRIVATE ${ITK_INCLUDE_DIRS} ${FFMPEG_INCLUDE_DIR})
target_link_libraries(conetrack_datasets PUBLIC conetrack::simulation
  PRIVATE ${ITK_LIBRARIES} ICU::uc PNG::PNG pugixml::pugixml TBB::tbb TIFF::TIFF ZLIB::ZLIB)
target_compile_definitions(conetrack_datasets PRIVATE ZLIB_CONST)
