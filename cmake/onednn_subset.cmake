# This file is injected into oneDNN's build to shorten it. oneDNN compiles even the primitives that its options disable,
# and leaves it to the linker to drop them. This file removes their sources from the build instead.
function(leave_out_unused_primitives folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(unused ${target} SOURCES)
    list(FILTER unused INCLUDE REGEX "/src/[cg]pu/.*(rnn|lrn|pool|resampling|shuffle|prelu|bnorm|(batch|group)_norm).*\\.cpp$")
    # Keep the files that other code depends on. That includes every OpenCL kernel source, since one table lists them
    # all.
    list(FILTER unused EXCLUDE REGEX "(_list|ocl/.*_(kernel|header))\\.cpp$|rnn_(utils|reorders)|thread|zero_pool|shuffle_splitter")
    if(unused)
      set_source_files_properties(${unused} TARGET_DIRECTORY ${target} PROPERTIES HEADER_FILE_ONLY ON)
    endif()
  endforeach()
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    leave_out_unused_primitives(${subfolder})
  endforeach()
endfunction()

# The headers precompiled here account for half of each file's compile time.
function(finish_subset)
  leave_out_unused_primitives(${CMAKE_SOURCE_DIR})
  if(TARGET dnnl_cpu_x64)
    target_precompile_headers(dnnl_cpu PRIVATE <common/primitive.hpp>)
    target_precompile_headers(dnnl_cpu_x64 PRIVATE <common/primitive.hpp> <cpu/x64/jit_generator.hpp>)
  endif()
  target_precompile_headers(dnnl_gpu_intel_ocl PRIVATE <gpu/intel/gpu_primitive.hpp>)
endfunction()

cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL finish_subset)
