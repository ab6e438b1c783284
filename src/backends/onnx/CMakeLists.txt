# Only the headers are needed, because the runtime is loaded at run time. scripts/setup.sh may have put them in build/.
find_path(ONNXRUNTIME_HEADERS onnxruntime_ep_device_ep_metadata_keys.h
          HINTS ${PROJECT_SOURCE_DIR}/build/onnxruntime-headers/include
          PATH_SUFFIXES onnxruntime onnxruntime/core/session NO_CMAKE_FIND_ROOT_PATH)
if(ONNXRUNTIME_HEADERS)
  file(STRINGS ${ONNXRUNTIME_HEADERS}/onnxruntime_c_api.h is_new_enough REGEX "define ORT_API_VERSION (2[4-9]|[3-9].)")
endif()
set(lacking "")
if(NOT is_new_enough)
  set(lacking "ONNX Runtime's headers, 1.24 or later")
endif()
fluister_choose_device(builds ONNX "directml, qnn..." "${lacking}" "opens ONNX Runtime at run time")
if(NOT builds)
  return()
endif()

fluister_library(onnx
  SOURCES calibration.cc emitter.cc engine.cc model_writer.cc onnx_device.cc plan.cc program.cc runtime.cc session.cc
          translation.cc
  PRIVATE fluister_kept_files fluister_foreign fluister_graph)
if(WIN32)
  fluister_system_sources(fluister_onnx directml.cc)
endif()
target_include_directories(fluister_onnx SYSTEM PRIVATE ${ONNXRUNTIME_HEADERS} ${PROTOZERO_HEADERS})
target_compile_definitions(fluister_onnx PRIVATE ORT_API_MANUAL_INIT)
# Only converting the weights needs speed. The rest uses -O1, which compiles faster.
fluister_target_flags(fluister_onnx -O1)
fluister_source_flags(emitter.cc -O3 -fno-math-errno -fno-trapping-math)
target_link_libraries(fluister_backends PRIVATE fluister_onnx)
target_compile_definitions(fluister_backends PRIVATE FLUISTER_HAS_ONNX)
