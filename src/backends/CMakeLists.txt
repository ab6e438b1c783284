fluister_library(reference
  SOURCES reference/conformer.cc reference/host_ops.cc reference/reference_device.cc reference/rows.cc
  PUBLIC fluister_graph)

add_subdirectory(cpu)

fluister_library(checks
  SOURCES checks/conformer_trials.cc checks/host_op_cases.cc checks/merging_trials.cc checks/op_benchmark.cc
          checks/op_cases.cc checks/op_trials.cc checks/self_check.cc checks/tolerances.cc checks/trial.cc
  PUBLIC fluister_reference)
# Nothing here is hot, so a quicker build matters more.
fluister_target_flags(fluister_checks -O1)

if(NOT FLUISTER_DEVICES_ONLY)
  find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
  fluister_library(kept_files SOURCES kept_files.cc PUBLIC fluister_base)
  target_include_directories(fluister_kept_files SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
endif()

# Finds the modules and libraries of other vendors.
fluister_library(foreign
  SOURCES modules.cc onnx/installation.cc onnx/providers.cc
  PUBLIC fluister_base)
fluister_target_flags(fluister_foreign -O1)

fluister_library(backends
  SOURCES devices.cc
  PUBLIC fluister_checks fluister_cpu fluister_foreign)
target_compile_definitions(fluister_backends PRIVATE FLUISTER_VERSION="${PROJECT_VERSION}")
