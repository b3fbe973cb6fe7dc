find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The package is put together in the build folder, from which it can be imported.
set(package ${CMAKE_CURRENT_BINARY_DIR}/conetrack)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS conetrack/*.py conetrack/*.pyi conetrack/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

nanobind_add_module(conetrack_python NOMINSIZE NB_SUPPRESS_WARNINGS
  arrays.cpp files.cpp job_thread.cpp jobs.cpp module.cpp tracking.cpp values.cpp)
conetrack_configure(conetrack_python)
target_link_libraries(conetrack_python PRIVATE conetrack::workflows)
# Its copies of templates must not be mixed up with those of other modules in the process.
target_link_options(conetrack_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(conetrack_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
add_custom_command(TARGET conetrack_python POST_BUILD
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/write_settings.py ${package})

set(CONETRACK_PYTHON_FOLDER lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages
  CACHE STRING "Where the Python package is installed, from the prefix")
install(TARGETS conetrack_python LIBRARY DESTINATION ${CONETRACK_PYTHON_FOLDER}/conetrack)
install(FILES ${sources} ${package}/_settings.py DESTINATION ${CONETRACK_PYTHON_FOLDER}/conetrack)
