# Script mode: writes OUTPUT, a C++ file that holds each of FILES (relative to ROOT) as a string.
set(entries "")
foreach(name IN LISTS FILES)
  file(READ ${ROOT}/${name} text)
  string(APPEND entries "    SourceFile{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include <array>
#include \"kernels/specialiser/embedded_sources.h\"
namespace conetrack {
constexpr std::array files{
${entries}};
std::span<const SourceFile> embedded_sources() { return files; }
}
")
