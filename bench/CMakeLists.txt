add_executable(fluister-divergence divergence.cc dense_windows.cc)
target_link_libraries(fluister-divergence PRIVATE fluister_engine fluister_audio fluister_hub)

add_executable(fluister-tokenize tokenize.cc)
target_link_libraries(fluister-tokenize PRIVATE fluister_engine fluister_hub nlohmann_json::nlohmann_json)

if(LINUX)
  set(pool_run _ZN8fluister10ThreadPool3runERKNS0_4LoopE)
  add_executable(fluister-simulated-cores simulated_cores.cc)
  target_compile_definitions(fluister-simulated-cores PRIVATE FLUISTER_POOL_RUN="${pool_run}")
  target_link_options(fluister-simulated-cores PRIVATE LINKER:--wrap=${pool_run})
  target_link_libraries(fluister-simulated-cores PRIVATE fluister_engine fluister_audio fluister_hub)
endif()

if(TARGET fluister_vulkan)
  add_executable(fluister-shader-statistics shader_statistics.cc)
  # The helper includes Vulkan's headers in the same way as the device.
  target_include_directories(fluister-shader-statistics SYSTEM PRIVATE $<TARGET_PROPERTY:fluister_vulkan,INCLUDE_DIRECTORIES>)
  target_compile_definitions(fluister-shader-statistics PRIVATE $<TARGET_PROPERTY:fluister_vulkan,COMPILE_DEFINITIONS>)
  target_link_libraries(fluister-shader-statistics PRIVATE fluister_vulkan fluister_gpu nlohmann_json::nlohmann_json)
  fluister_target_flags(fluister-shader-statistics -O0)
endif()
