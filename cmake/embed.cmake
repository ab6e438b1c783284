# Compiles the bytes of `file` into `target`, as `std::span<const std::uint8_t> fluister::embedded::NAME()`.
# The code that calls that function declares it.
function(fluister_embed target name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(SHA256 "${file}" file_hash)
  file(SHA256 "${CMAKE_CURRENT_FUNCTION_LIST_FILE}" recipe_hash)
  string(MD5 version "${file_hash}${recipe_hash}")
  set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}-${version}.cc")
  if(NOT EXISTS "${source}")
    file(SIZE "${file}" size)
    file(READ "${file}" digits HEX)
    math(EXPR padding "8 - ${size} % 8")
    string(REPEAT 00 ${padding} zeros)
    # An array of 64-bit words compiles several times as fast as an array of bytes. A string literal would be too long.
    string(REGEX REPLACE "(..)(..)(..)(..)(..)(..)(..)(..)" "0x\\8\\7\\6\\5\\4\\3\\2\\1,\n" words "${digits}${zeros}")
    file(WRITE "${source}.part" "#include <bit>
#include <cstdint>
#include <span>
static_assert(std::endian::native == std::endian::little);
namespace fluister::embedded {
static const std::uint64_t kWords[] = {
${words}};
std::span<const std::uint8_t> ${name}() {
return {reinterpret_cast<const std::uint8_t*>(kWords), ${size}};
}
}
")
    file(RENAME "${source}.part" "${source}")
  endif()
  target_sources(${target} PRIVATE "${source}")
  set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
