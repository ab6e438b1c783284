find_package(dnnl CONFIG QUIET)
find_package(OpenMP QUIET)
set(lacking "")
if(NOT dnnl_FOUND OR dnnl_VERSION VERSION_LESS 2.6)
  set(lacking "oneDNN 2.6 or later")
elseif(NOT DNNL_CPU_RUNTIME STREQUAL OMP OR NOT OpenMP_CXX_FOUND)
  set(lacking "OpenMP, both in oneDNN and in the compiler")
endif()
fluister_choose_device(builds ONEDNN onednn:cpu "${lacking}" "oneDNN ${dnnl_VERSION}")
if(NOT builds)
  fluister_report_device(onednn:gpu off "needs onednn:cpu")
  return()
elseif(DNNL_GPU_RUNTIME STREQUAL OCL)
  fluister_report_device(onednn:gpu on "oneDNN's OpenCL runtime")
else()
  fluister_report_device(onednn:gpu off "needs a oneDNN with its OpenCL runtime")
endif()

fluister_module(onednn
  SOURCES attender.cc cache.cc context.cc engine.cc gpu_engine.cc library_thread.cc matrix.cc onednn_device.cc
          primitives.cc products.cc program.cc weights.cc
  LIBRARIES fluister_cpu DNNL::dnnl OpenMP::OpenMP_CXX)
target_compile_definitions(fluister_onednn PRIVATE CL_TARGET_OPENCL_VERSION=220)
# Only the two files below need speed. The rest uses -O1, which compiles faster.
fluister_target_flags(fluister_onednn -O1)
fluister_source_flags(matrix.cc -O3 -fno-trapping-math)
fluister_source_flags(primitives.cc -O3 -fno-trapping-math)
