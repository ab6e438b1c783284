fluister_library(gpu
  SOURCES cache.cc context.cc control.cc gpu_device.cc kept_files.cc launches.cc plan.cc program.cc settings.cc
          tuner.cc variant_log.cc variants.cc weights.cc
  PUBLIC fluister_cpu fluister_kept_files
  PRIVATE fluister_checks)
# Only packing the weights needs speed. The rest uses -O1, which compiles faster.
fluister_target_flags(fluister_gpu -O1)
fluister_source_flags(weights.cc -O3 -fno-trapping-math)

file(GLOB kernel_files CONFIGURE_DEPENDS kernels/* ../*/dialect.* ../*/*.glsl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
foreach(file IN LISTS kernel_files)
  file(MD5 ${file} hash)
  string(MD5 kernels_hash "${kernels_hash}${hash}")
endforeach()
set_source_files_properties(kept_files.cc PROPERTIES
  COMPILE_DEFINITIONS "FLUISTER_VERSION=\"${PROJECT_VERSION}\";FLUISTER_KERNELS_HASH=\"${kernels_hash}\"")

# Sets `result` to the text of the kernel `code` (see driver.h), in the language of the file `dialect`.
function(fluister_kernel_text result code dialect)
  set(product_end product_end.kernel write_results.kernel)
  if(code MATCHES "^(tiles|columns)_")
    set(parts product_start.kernel product_${CMAKE_MATCH_1}.kernel ${product_end})
  elseif(code MATCHES "^(byte_)?matrices$")
    set(parts product_start.kernel ../../vulkan/product_matrices.glsl ${product_end})
  elseif(code STREQUAL given_sums)
    set(parts product_start.kernel product_given.kernel ${product_end})
  elseif(code STREQUAL floats)
    set(parts product_start.kernel product_floats.kernel ${product_end})
  elseif(code MATCHES ^narrow_)
    set(parts product_narrow.kernel)
  elseif(code MATCHES ^attention_)
    set(method encoder_attention_vectors.kernel)
    if(code MATCHES matrices)
      set(method ../../vulkan/encoder_attention_matrices.glsl)
    endif()
    set(parts encoder_attention_start.kernel ${method} encoder_attention.kernel write_results.kernel)
  elseif(code MATCHES "^(cross|self)_")
    set(parts decoder_attention.kernel write_results.kernel)
  elseif(code MATCHES "^(rows|join_parts|gated_convolution|relative_attention)$")
    set(parts ${code}.kernel write_results.kernel)
  else()
    set(parts ${code}.kernel)
  endif()

  set(text "")
  foreach(rule _dot$=DOT "_half$|^attention_(dot|matrices)=HALF" matrices$=MATRICES ^attention=AMONG_ROWS ^self=MASKED
               ^columns=COLUMNS ^floats=FLOAT_WEIGHTS ^byte_=BYTES)
    string(REPLACE = ";" rule ${rule})
    list(POP_FRONT rule pattern)
    if(code MATCHES ${pattern})
      string(APPEND text "#define ${rule}\n")
    endif()
  endforeach()
  list(PREPEND parts ${dialect} interface.h common.kernel)
  foreach(part IN LISTS parts)
    cmake_path(ABSOLUTE_PATH part BASE_DIRECTORY ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernels)
    file(READ ${part} more)
    string(APPEND text "${more}")
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Writes embedded/code_of.cc, whose NAMESPACE::code_of() runs `cases` to find a kernel's code among `arrays`.
function(fluister_kernel_table namespace element arrays cases)
  file(CONFIGURE OUTPUT embedded/code_of.cc @ONLY CONTENT [[
#include "backends/gpu/driver.h"
namespace fluister::@namespace@ {
@arrays@
std::span<const @element@> code_of(gpu::Code code) {
@cases@return {};
}
}
]])
endfunction()
