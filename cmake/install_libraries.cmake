# Installs the libraries and their headers. The replacements for whisper.cpp's libraries go in the subfolder
# whisper-cpp.
include(CMakePackageConfigHelpers)

# Installs a .pc file whose paths are relative to the file itself, so that the installation can be moved.
function(fluister_install_pkg_config name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "VERSION;LIBS;LIBS_PRIVATE;INCLUDE" "")
  set(file ${PROJECT_BINARY_DIR}/pkgconfig/${name}.pc)
  file(GENERATE OUTPUT ${file} CONTENT "libdir=\${pcfiledir}/..
Name: ${name}
Description: ${PROJECT_DESCRIPTION}
Version: ${arg_VERSION}
Cflags: -I\${libdir}/${arg_INCLUDE}
Libs: -L\${libdir} ${arg_LIBS}
Libs.private: ${arg_LIBS_PRIVATE}
")
  install(FILES ${file} DESTINATION ${folder}/pkgconfig)
endfunction()

set(libraries fluister_shared)
set(others "")
if(FLUISTER_INSTALL_STATIC)
  get_target_property(others fluister_static INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM others PREPEND -l REGEX "^[a-z0-9_]+$")
  list(JOIN others " " others)
  string(APPEND others " -lstdc++ -lm")
  list(APPEND libraries fluister_static)
endif()
install(TARGETS ${libraries} EXPORT fluister RUNTIME DESTINATION ${programs} LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(DIRECTORY include/fluister DESTINATION include)
install(EXPORT fluister NAMESPACE fluister:: FILE fluister-config.cmake DESTINATION lib/cmake/fluister)
write_basic_package_version_file(fluister-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/fluister-config-version.cmake DESTINATION lib/cmake/fluister)
fluister_install_pkg_config(fluister lib VERSION ${PROJECT_VERSION} INCLUDE ../include LIBS -lfluister
                            LIBS_PRIVATE "${others}")

set(drop_ins ${programs}/whisper-cpp)
install(TARGETS whisper ggml DESTINATION ${drop_ins})
install(DIRECTORY bindings/whisper/include DESTINATION ${drop_ins})
fluister_install_pkg_config(whisper ${drop_ins} VERSION ${whisper_cpp_version} INCLUDE include LIBS "-lwhisper -lggml")

if(FLUISTER_JAVA)
  install(TARGETS fluister_jni RUNTIME DESTINATION ${programs} LIBRARY DESTINATION lib)
  install(DIRECTORY bindings/java/fluister DESTINATION share/fluister/java)
endif()
