# Only headers: both libraries are opened at run time.
find_path(OPENCL_HEADERS CL/cl.h)
find_path(CLBLAST_HEADERS clblast_c.h)
set(lacking "")
if(NOT OPENCL_HEADERS OR NOT CLBLAST_HEADERS)
  set(lacking "the headers of OpenCL and CLBlast")
endif()
fluister_choose_device(builds OPENCL opencl "${lacking}" "opens the driver at run time")
if(NOT builds)
  return()
endif()

fluister_library(opencl
  SOURCES gpu.cc library.cc opencl_device.cc programs.cc ${CMAKE_CURRENT_BINARY_DIR}/embedded/code_of.cc
  PRIVATE fluister_gpu)
target_include_directories(fluister_opencl SYSTEM PRIVATE ${OPENCL_HEADERS} ${CLBLAST_HEADERS})
target_compile_definitions(fluister_opencl PRIVATE CL_TARGET_OPENCL_VERSION=120)
fluister_target_flags(fluister_opencl -O1)

foreach(code rows tiles_plain columns_plain narrow_plain floats attention_plain cross_attention join_parts self_attention
             subsample gated_convolution relative_attention store scores unpack_weights given_sums)
  fluister_kernel_text(text ${code} ${CMAKE_CURRENT_SOURCE_DIR}/dialect.cl)
  string(HEX "${text}" digits)
  string(REGEX REPLACE ".." "0x\\0," bytes "${digits}")
  string(APPEND arrays "static const std::uint8_t ${code}[] = {\n${bytes}};\n")
  string(APPEND cases "if (code == gpu::Code::${code}) return ${code};\n")
endforeach()
fluister_kernel_table(opencl std::uint8_t "${arrays}" "${cases}")

target_link_libraries(fluister_backends PRIVATE fluister_opencl)
target_compile_definitions(fluister_backends PRIVATE FLUISTER_HAS_OPENCL)
