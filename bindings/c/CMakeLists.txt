# libfluister: the C API, and all the parts under src/.
fluister_library(c_api
  SOURCES boundary.cc diarizer.cc lists.cc live.cc models.cc transcribing.cc transcripts.cc
  PUBLIC fluister_engine fluister_hub fluister_output)
target_compile_definitions(fluister_c_api PRIVATE FLUISTER_MAKES_DLL FLUISTER_VERSION="${PROJECT_VERSION}")
fluister_target_flags(fluister_c_api -O1)

# Appends what `target` links, at any depth: our parts to `objects`, and other libraries to `others`.
function(fluister_collect_links target)
  get_target_property(is_imported ${target} IMPORTED)
  get_target_property(type ${target} TYPE)
  if(NOT is_imported)
    list(APPEND objects $<TARGET_OBJECTS:${target}>)
  elseif(NOT type STREQUAL INTERFACE_LIBRARY)
    # Link by file path, so that the installed package does not need this project's code to find the library.
    get_target_property(file ${target} LOCATION)
    list(APPEND others ${file})
  endif()
  get_property(links TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  foreach(link IN LISTS links)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" link ${link})
    if(TARGET ${link})
      fluister_collect_links(${link})
    elseif(NOT link MATCHES "^::@")
      list(APPEND others ${link})
    endif()
  endforeach()
  set(objects ${objects} PARENT_SCOPE)
  set(others ${others} PARENT_SCOPE)
endfunction()

fluister_collect_links(fluister_c_api)
list(REMOVE_DUPLICATES objects)
# A static library must come after all libraries that depend on it.
list(REVERSE others)
list(REMOVE_DUPLICATES others)
list(REVERSE others)

add_library(fluister_static STATIC ${objects})
target_link_libraries(fluister_static INTERFACE ${others})
set_target_properties(fluister_static PROPERTIES EXPORT_NAME static OUTPUT_NAME fluister$<$<BOOL:${MSVC}>:-static>)
add_library(fluister::static ALIAS fluister_static)

add_library(fluister_shared SHARED ${objects})
target_link_libraries(fluister_shared PRIVATE fluister_c_api)
fluister_export_only(fluister_shared fluister_* _ZN8fluister* _ZNK8fluister* _ZTIN8fluister* _ZTSN8fluister*
                     _ZTVN8fluister*)
set_target_properties(fluister_shared PROPERTIES EXPORT_NAME fluister OUTPUT_NAME fluister PREFIX lib SOVERSION 1)
add_library(fluister::fluister ALIAS fluister_shared)

foreach(kind static shared)
  target_include_directories(fluister_${kind} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_compile_features(fluister_${kind} INTERFACE cxx_std_20)
  set_target_properties(fluister_${kind} PROPERTIES LINKER_LANGUAGE CXX)
endforeach()
