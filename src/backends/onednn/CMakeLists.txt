find_package(dnnl CONFIG QUIET)
find_package(OpenMP QUIET)
if(NOT dnnl_FOUND OR dnnl_VERSION VERSION_LESS 2.6)
  message(WARNING "oneDNN 2.6 or later is not installed, so this build has no devices onednn:cpu and onednn:gpu.")
  return()
elseif(NOT DNNL_CPU_RUNTIME STREQUAL OMP OR NOT OpenMP_CXX_FOUND)
  message(WARNING "oneDNN and the compiler must both have OpenMP, so this build has no onednn:cpu and onednn:gpu.")
  return()
endif()

fluister_module(onednn
  SOURCES attender.cc cache.cc context.cc engine.cc gpu_engine.cc library_thread.cc matrix.cc onednn_device.cc
          primitives.cc products.cc program.cc weights.cc
  LIBRARIES fluister_cpu DNNL::dnnl OpenMP::OpenMP_CXX)
target_compile_definitions(fluister_onednn PRIVATE CL_TARGET_OPENCL_VERSION=220)
# Only these two are hot, and the rest compiles faster so.
target_compile_options(fluister_onednn PRIVATE -O1)
set_source_files_properties(matrix.cc primitives.cc PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
