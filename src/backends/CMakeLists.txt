fluister_library(reference
  SOURCES reference/reference_device.cc
  PUBLIC fluister_graph)

add_subdirectory(cpu)
# Modules link these too. Hidden symbols keep that code as fast as a program's.
set_target_properties(fluister_base fluister_graph fluister_cpu PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

fluister_library(checks
  SOURCES checks/op_benchmark.cc checks/op_cases.cc checks/op_trials.cc checks/self_check.cc checks/tolerances.cc
          checks/trial.cc
  PUBLIC fluister_reference)
# Nothing here is hot, so a quicker build matters more.
target_compile_options(fluister_checks PRIVATE -O1)

fluister_library(backends
  SOURCES devices.cc modules.cc
  PUBLIC fluister_checks fluister_cpu
  PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(fluister_backends PRIVATE FLUISTER_VERSION="${PROJECT_VERSION}")
