fluister_test(cli
  SOURCES bulk_test.cc conversion_test.cc first_minute_test.cc install_test.cc installed_library_test.cc job_queue_test.cc
          lost_sound_test.cc many_inputs_test.cc model_test.cc shell.cc speakers_test.cc text_test.cc
          transcribe_test.cc usage_test.cc user_cases_test.cc user_files_property_test.cc user_files_test.cc whisper_cpp_test.cc
          devices/automatic_device_test.cc devices/devices_test.cc devices/mixed_devices_test.cc devices/report_test.cc
  LIBRARIES fluister_audio fluister_cli_parts fluister_fake_hub fluister_hub fluister_test_models
            nlohmann_json::nlohmann_json)

# The tests share prepared weights, but only those that this build of the program made.
set(cache ${CMAKE_CURRENT_BINARY_DIR}/cache)
add_custom_command(OUTPUT cache-emptied DEPENDS fluister
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${cache}
  COMMAND ${CMAKE_COMMAND} -E touch cache-emptied
  VERBATIM)
target_sources(cli_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/cache-emptied)
target_compile_definitions(cli_test PRIVATE FLUISTER_PROGRAM_DIR="$<TARGET_FILE_DIR:fluister>"
                                            FLUISTER_TEST_CACHE="${cache}"
                                            FLUISTER_CMAKE="${CMAKE_COMMAND}" FLUISTER_BUILD="${PROJECT_BINARY_DIR}")

add_library(faulty_provider MODULE devices/faulty_provider.cc)
target_include_directories(faulty_provider PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(faulty_provider PROPERTIES OUTPUT_NAME fluister-openblas PREFIX "")
target_compile_definitions(cli_test PRIVATE FLUISTER_FAULTY_MODULES="$<TARGET_FILE_DIR:faulty_provider>")
add_dependencies(cli_test fluister faulty_provider whisper-bench whisper-cli whisper-quantize
                 fluister_shared fluister_static whisper)

if(FLUISTER_GPU_APIS)
  target_sources(cli_test PRIVATE devices/gpu_test.cc)
  target_compile_definitions(cli_test PRIVATE "FLUISTER_GPU_APIS=${FLUISTER_GPU_APIS}")
endif()

if(TARGET fluister_vulkan)
  add_library(crashing_vulkan_driver MODULE devices/crashing_vulkan_driver.cc)
  target_include_directories(crashing_vulkan_driver SYSTEM PRIVATE $<TARGET_PROPERTY:fluister_vulkan,INCLUDE_DIRECTORIES>)
  target_link_libraries(crashing_vulkan_driver PRIVATE ${CMAKE_DL_LIBS})
  target_sources(cli_test PRIVATE devices/crashing_driver_test.cc)
  target_compile_definitions(cli_test PRIVATE FLUISTER_CRASHING_DRIVER="$<TARGET_FILE:crashing_vulkan_driver>")
  add_dependencies(cli_test crashing_vulkan_driver)
endif()

if(TARGET fluister_onnx)
  target_sources(cli_test PRIVATE devices/onnx_test.cc)
  target_compile_definitions(cli_test PRIVATE FLUISTER_TEST_ONNXRUNTIME="${FLUISTER_TEST_ONNXRUNTIME}")
endif()

if(FLUISTER_JAVA)
  target_sources(cli_test PRIVATE java_test.cc)
  add_dependencies(cli_test fluister_jni)
endif()
