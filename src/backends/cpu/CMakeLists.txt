fluister_library(cpu
  SOURCES
    attention_steps.cc byte_cache.cc byte_matrix.cc ceilings.cc cpu_device.cc float_cache.cc float_matrix.cc
    instruction_sets.cc loader.cc logit_refiner.cc product_step.cc provided_matrix.cc row_table.cc simple_steps.cc
    stages.cc weights.cc kernels/portable.cc
  PUBLIC fluister_graph)

# Neither errno nor floating-point traps are used, and both keep loops from being vectorized.
target_compile_options(fluister_cpu PRIVATE -fno-math-errno -fno-trapping-math)

fluister_simd_loops(kernels/portable.cc)

# Only these files may use instructions that some CPUs lack.
function(add_kernels source)
  target_sources(fluister_cpu PRIVATE kernels/${source})
  set_source_files_properties(kernels/${source} PROPERTIES COMPILE_OPTIONS "${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  find_path(XBYAK_INCLUDE_DIR xbyak/xbyak.h REQUIRED)
  target_include_directories(fluister_cpu SYSTEM PRIVATE ${XBYAK_INCLUDE_DIR})
  set(avx2 -mavx2 -mfma -mf16c)
  add_kernels(lane_code.cc)
  add_kernels(avx2.cc ${avx2})
  add_kernels(avx512.cc ${avx2})  # Only its generated code is wider.
  add_kernels(avx_vnni.cc ${avx2} -mavxvnni)
  add_kernels(avx512_vnni.cc ${avx2} -mavx512f -mavx512vnni)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  add_kernels(neon.cc -march=armv8-a)
  add_kernels(neon_dot.cc -march=armv8.2-a+dotprod)
  add_kernels(neon_i8mm.cc -march=armv8.2-a+dotprod+i8mm)
endif()
