add_executable(fluister-divergence divergence.cc dense_windows.cc)
target_link_libraries(fluister-divergence PRIVATE fluister_engine fluister_audio fluister_hub)

add_executable(fluister-tokenize tokenize.cc)
target_link_libraries(fluister-tokenize PRIVATE fluister_engine fluister_hub nlohmann_json::nlohmann_json)

add_executable(fluister-diarize diarize.cc)
target_link_libraries(fluister-diarize PRIVATE fluister_speakers fluister_hub nlohmann_json::nlohmann_json)

add_executable(fluister-dry-run dry_run.cc)
target_link_libraries(fluister-dry-run PRIVATE fluister_engine)
fluister_target_flags(fluister-dry-run -O0)

if(LINUX)
  set(pool_run _ZN8fluister10ThreadPool3runERKNS0_4LoopE)
  add_executable(fluister-simulated-cores simulated_cores.cc)
  target_compile_definitions(fluister-simulated-cores PRIVATE FLUISTER_POOL_RUN="${pool_run}")
  target_link_options(fluister-simulated-cores PRIVATE LINKER:--wrap=${pool_run})
  target_link_libraries(fluister-simulated-cores PRIVATE fluister_engine fluister_audio fluister_hub)
endif()

if(LINUX AND TARGET fluister_opencl)
  add_library(onednn_without_gpu MODULE onednn_without_gpu.cc)
  target_include_directories(onednn_without_gpu SYSTEM PRIVATE ${OPENCL_HEADERS})
  target_compile_definitions(onednn_without_gpu PRIVATE CL_TARGET_OPENCL_VERSION=120)
  target_link_libraries(onednn_without_gpu PRIVATE ${CMAKE_DL_LIBS} OpenCL)
  target_link_options(onednn_without_gpu PRIVATE LINKER:--no-as-needed)
endif()

if(TARGET fluister_vulkan)
  add_executable(fluister-shader-statistics shader_statistics.cc)
  # The helper includes Vulkan's headers in the same way as the device.
  target_include_directories(fluister-shader-statistics SYSTEM PRIVATE $<TARGET_PROPERTY:fluister_vulkan,INCLUDE_DIRECTORIES>)
  target_compile_definitions(fluister-shader-statistics PRIVATE $<TARGET_PROPERTY:fluister_vulkan,COMPILE_DEFINITIONS>)
  target_link_libraries(fluister-shader-statistics PRIVATE fluister_vulkan fluister_gpu nlohmann_json::nlohmann_json)
  fluister_target_flags(fluister-shader-statistics -O0)
endif()
