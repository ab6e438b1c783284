set(FLUISTER_GOOGLETEST_SOURCE "" CACHE PATH "GoogleTest's source, for a target that has no package of it")
if(FLUISTER_GOOGLETEST_SOURCE)
  block()
    set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
    set(CMAKE_CXX_FLAGS_RELEASE -O0)
    add_subdirectory(${FLUISTER_GOOGLETEST_SOURCE} googletest EXCLUDE_FROM_ALL SYSTEM)
  endblock()
else()
  find_package(GTest REQUIRED)
endif()
include(GoogleTest)

# The program NAME_test, of one folder under tests/.
function(fluister_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_test ${arg_SOURCES})
  fluister_read_paths_as_utf8(${name}_test)
  # Test code is compiled far more often than it is hot.
  fluister_target_flags(${name}_test -O0)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name}_test PRIVATE FLUISTER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${name} ENVIRONMENT FLUISTER_CACHE=${PROJECT_BINARY_DIR}/test-cache)
endfunction()

set(FLUISTER_TEST_ONNXRUNTIME ${PROJECT_SOURCE_DIR}/build/onnxruntime CACHE PATH
    "A folder with Microsoft's onnxruntime wheel in it, as scripts/test makes")

set(FLUISTER_CLIENT_PYTHON "" CACHE FILEPATH "One with the packages of tests/services, as scripts/test makes")

add_subdirectory(base)
add_subdirectory(graph)
add_subdirectory(backends)
if(NOT FLUISTER_DEVICES_ONLY)
  foreach(module faulty_device simulated_gpu)
    fluister_module(${module} SOURCES support/${module}.cc LIBRARIES fluister_cpu)
    fluister_target_flags(fluister_${module} -O0)
    target_include_directories(fluister_${module} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    set_target_properties(fluister_${module} PROPERTIES
      OUTPUT_NAME fluister-onednn LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${module})
  endforeach()

  foreach(folder audio text model fuzz hub whisper parakeet speakers output transcribe bindings)
    add_subdirectory(${folder})
  endforeach()
  # Those of the command line need Linux's calls and tools.
  if(NOT WIN32 AND NOT APPLE)
    add_subdirectory(cli)
    set(cli_test cli_test)
  endif()
  if(FLUISTER_CLIENT_PYTHON AND has_server AND has_microphone)
    add_subdirectory(services)
  endif()
  foreach(test transcribe_test ${cli_test})
    add_dependencies(${test} fluister_faulty_device fluister_simulated_gpu)
    target_compile_definitions(${test} PRIVATE FLUISTER_FAULTY_DEVICE="$<TARGET_FILE:fluister_faulty_device>"
                                               FLUISTER_SIMULATED_GPU="$<TARGET_FILE:fluister_simulated_gpu>")
  endforeach()
endif()
