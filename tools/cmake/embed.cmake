# Run as a script: writes OUTPUT, a C++ source that holds files.
# With CLASSES, a folder of class files, it defines bridge_classes of injector-agent/probes/bridge.hpp.
# Otherwise it defines what tools/inject-agent/agent/embedded.hpp declares: AGENTS is a comma-separated list of
# C library and path, in turn, and SAMPLE is the sample application's jar.
set(arrays "")

function(embed variable path stem)
  file(SHA256 ${path} hash)
  string(SUBSTRING ${hash} 0 16 hash)
  cmake_path(GET path EXTENSION LAST_ONLY extension)
  file(READ ${path} hex HEX)
  file(SIZE ${path} size)
  # Eight bytes a number, as compilers are slow at long lists.
  math(EXPR padding "(8 - ${size} % 8) % 8")
  string(REPEAT 00 ${padding} zeros)
  string(REGEX REPLACE "(..)(..)(..)(..)(..)(..)(..)(..)" "0x\\8\\7\\6\\5\\4\\3\\2\\1,\n" words "${hex}${zeros}")
  set(arrays "${arrays}const std::uint64_t k${hash}[] = {\n${words}};\n" PARENT_SCOPE)
  set(${variable} "{\"${stem}-${hash}${extension}\", {reinterpret_cast<const char*>(k${hash}), ${size}}}" PARENT_SCOPE)
endfunction()

if(CLASSES)
  file(GLOB paths ${CLASSES}/*.class)
  foreach(path IN LISTS paths)
    embed(file ${path} class)
    string(APPEND files "File${file}.second,")
  endforeach()
  file(WRITE ${OUTPUT} "#include <cstdint>
#include <string_view>
#include <vector>
namespace inject::agent {
using File = std::pair<std::string_view, std::string_view>;
${arrays}
std::vector<std::string_view> bridge_classes() { return {${files}}; }
}
")
  return()
endif()

string(REPLACE "," ";" AGENTS "${AGENTS}")
while(AGENTS)
  list(POP_FRONT AGENTS c_library path)
  embed(file ${path} inject-agent)
  string(APPEND agents "{platform::CLibrary::${c_library}, ${file}},")
endwhile()
embed(sample ${SAMPLE} shop)

file(WRITE ${OUTPUT} "#include <bit>
#include <cstdint>
#include \"agent/embedded.hpp\"
namespace inject::tool {
static_assert(std::endian::native == std::endian::little, \"the bytes are packed into little-endian words\");
${arrays}
std::span<const EmbeddedAgent> embedded_agents() {
  static const EmbeddedAgent agents[] = {${agents}};
  return agents;
}
EmbeddedFile embedded_sample_application() { return ${sample}; }
}
")
