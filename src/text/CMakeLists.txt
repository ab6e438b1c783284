pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8)
# The name of utfcpp's own CMake target differs between its versions.
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

fluister_library(text
  SOURCES byte_pair_encoder.cc languages.cc pattern.cc text_file.cc tokenizer.cc word_splitter.cc words.cc
  PUBLIC fluister_base
  PRIVATE PkgConfig::PCRE2)
target_include_directories(fluister_text SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
# Without this, PCRE2's header expects a DLL. Its pkg-config file omits the definition.
if(WIN32 AND NOT PCRE2_LINK_LIBRARIES MATCHES "\\.dll\\.a")
  target_compile_definitions(fluister_text PRIVATE PCRE2_STATIC)
endif()
