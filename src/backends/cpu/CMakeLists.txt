fluister_library(cpu
  SOURCES
    attention_steps.cc int8_cache.cc int8_matrix.cc ceilings.cc cpu_device.cc float_cache.cc float_matrix.cc
    frame_spans.cc instruction_sets.cc loader.cc logit_refiner.cc merge_steps.cc matmul_step.cc provided_matrix.cc
    convolution_steps.cc relative_attention_step.cc row_table.cc simple_steps.cc stages.cc thinned_head.cc
    host_graphs.cc host_op_steps.cc weights.cc kernels/portable.cc
  PUBLIC fluister_graph)

# Neither errno nor floating-point traps are used, and both keep loops from being vectorized.
fluister_target_flags(fluister_cpu -fno-math-errno -fno-trapping-math)

# A multiplication and an addition are fused only where the code says so. Otherwise the instruction sets of one family
# would not be bit-identical, and a row's result could depend on its place in the batch.
fluister_simd_loops(kernels/portable.cc -ffp-contract=off)

# Only these files may use instructions that some CPUs lack.
function(add_kernels source)
  target_sources(fluister_cpu PRIVATE kernels/${source})
  fluister_source_flags(kernels/${source} -ffp-contract=off ${ARGN})
endfunction()

if(FLUISTER_PROCESSOR STREQUAL x86_64)
  find_path(XBYAK_INCLUDE_DIR xbyak/xbyak.h REQUIRED)
  target_include_directories(fluister_cpu SYSTEM PRIVATE ${XBYAK_INCLUDE_DIR})
  # A static oneDNN has another version, whose inline functions the linker would mix with these.
  target_compile_definitions(fluister_cpu PRIVATE Xbyak=FluisterXbyak)
  set(avx2 -mavx2 -mfma -mf16c)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  add_kernels(int16_sum_jit.cc)
  add_kernels(avx2.cc ${avx2})
  add_kernels(avx512.cc ${avx512})
  add_kernels(avx_vnni.cc ${avx2} -mavxvnni)
  add_kernels(avx512_vnni.cc ${avx512} -mavx512vnni)
  set(kernels "kernels avx2 and avx512, generated at run time; avx-vnni, avx512-vnni and portable")
  if(FLUISTER_IS_CL)
    string(APPEND kernels ", which cl may make slower than clang-cl")
  endif()
elseif(FLUISTER_PROCESSOR STREQUAL arm64)
  if(FLUISTER_IS_CL)
    message(FATAL_ERROR "cl cannot compile the Arm kernels. Use the preset clang-cl.")
  endif()
  add_kernels(neon.cc -march=armv8-a)
  add_kernels(neon_dot.cc -march=armv8.2-a+dotprod)
  add_kernels(neon_i8mm.cc -march=armv8.2-a+dotprod+i8mm)
  set(kernels "kernels neon, neon-dot, neon-i8mm and portable")
else()
  set(kernels "only the slow portable kernels: there are none for ${FLUISTER_PROCESSOR}")
endif()
fluister_report_device(cpu on "${kernels}")
