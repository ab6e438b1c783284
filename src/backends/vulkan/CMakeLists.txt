# Only the headers and the shader compiler are needed, because the Vulkan loader is opened at run time.
# scripts/setup.sh may have put them in build/vulkan-sdk.
set(sdks $ENV{VULKAN_SDK} ${PROJECT_SOURCE_DIR}/build/vulkan-sdk)
find_path(VULKAN_HEADERS vulkan/vulkan_raii.hpp HINTS ${sdks} PATH_SUFFIXES include NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
find_path(VULKAN_ALLOCATOR_HEADER vk_mem_alloc.h HINTS ${sdks} PATH_SUFFIXES include include/vma vma NO_CACHE
          NO_CMAKE_FIND_ROOT_PATH)
find_program(GLSLANG glslang HINTS ${sdks} PATH_SUFFIXES bin NO_CACHE)
if(VULKAN_HEADERS)
  file(STRINGS ${VULKAN_HEADERS}/vulkan/vulkan_core.h knows_matrices REGEX "define VK_KHR_cooperative_matrix 1")
endif()
set(lacking "")
if(NOT knows_matrices)
  set(lacking "Vulkan's headers, 1.3.255 or later")
elseif(NOT VULKAN_ALLOCATOR_HEADER)
  set(lacking "Vulkan Memory Allocator")
elseif(NOT GLSLANG)
  set(lacking "glslang 13 or later")
endif()
fluister_choose_device(builds VULKAN vulkan "${lacking}" "opens the driver at run time")
if(NOT builds)
  return()
endif()

# The headers get a folder of their own, since an SDK's may hold other libraries' too.
set(include ${CMAKE_CURRENT_BINARY_DIR}/include)
file(COPY ${VULKAN_HEADERS}/vulkan ${VULKAN_HEADERS}/vk_video ${VULKAN_ALLOCATOR_HEADER}/vk_mem_alloc.h
     DESTINATION ${include})

foreach(code rows tiles_plain tiles_dot tiles_half matrices byte_matrices columns_plain columns_dot narrow_plain
             narrow_dot floats attention_plain attention_half attention_dot attention_matrices cross_attention join_parts self_attention
             subsample gated_convolution relative_attention store scores)
  fluister_kernel_text(text ${code} ${CMAKE_CURRENT_SOURCE_DIR}/dialect.glsl)
  file(CONFIGURE OUTPUT ${code}.comp CONTENT "#version 450\n@text@" @ONLY)
  add_custom_command(OUTPUT ${code}.words DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${code}.comp
    COMMAND ${GLSLANG} --quiet --target-env vulkan1.1 -x -o ${code}.words ${code}.comp
    VERBATIM)
  list(APPEND words ${CMAKE_CURRENT_BINARY_DIR}/${code}.words)
  string(APPEND arrays "static const std::uint32_t ${code}[] = {\n#include \"../${code}.words\"\n};\n")
  string(APPEND cases "if (code == gpu::Code::${code}) return ${code};\n")
endforeach()
fluister_kernel_table(vulkan std::uint32_t "${arrays}" "${cases}")
file(CONFIGURE OUTPUT embedded/allocator.cc CONTENT "#define VMA_IMPLEMENTATION\n#include <vk_mem_alloc.h>\n")

fluister_library(vulkan
  SOURCES buffer.cc gpu.cc pipelines.cc recording.cc vulkan_device.cc ${words}
          ${CMAKE_CURRENT_BINARY_DIR}/embedded/allocator.cc ${CMAKE_CURRENT_BINARY_DIR}/embedded/code_of.cc
  PRIVATE fluister_gpu ${CMAKE_DL_LIBS})
target_include_directories(fluister_vulkan SYSTEM PRIVATE ${include})
target_compile_definitions(fluister_vulkan PRIVATE
  VK_NO_PROTOTYPES VMA_STATIC_VULKAN_FUNCTIONS=0 VMA_DYNAMIC_VULKAN_FUNCTIONS=1 VMA_STATS_STRING_ENABLED=0
  VULKAN_HPP_NO_SETTERS VULKAN_HPP_NO_STRUCT_SETTERS VULKAN_HPP_NO_SMART_HANDLE VULKAN_HPP_NO_SPACESHIP_OPERATOR)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded/allocator.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Nothing here is hot, and vulkan.hpp is slow to compile.
fluister_target_flags(fluister_vulkan -O1)
target_link_libraries(fluister_backends PRIVATE fluister_vulkan)
target_compile_definitions(fluister_backends PRIVATE FLUISTER_HAS_VULKAN)
