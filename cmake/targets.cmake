function(conetrack_configure target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -fno-math-errno -fno-trapping-math)
  # GCC reports this falsely where a std::variant of vectors is assigned.
  target_compile_options(${target} PRIVATE -Wno-free-nonheap-object)
endfunction()

# One static library per top-level folder.
function(conetrack_library name)
  add_library(conetrack_${name} STATIC ${ARGN})
  add_library(conetrack::${name} ALIAS conetrack_${name})
  conetrack_configure(conetrack_${name})
endfunction()

function(conetrack_executable name)
  add_executable(${name} ${ARGN})
  conetrack_configure(${name})
endfunction()
