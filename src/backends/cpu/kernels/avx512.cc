#define FLUISTER_AVX512_SIMD

#include "backends/cpu/kernels/int16_sum_matmuls.h"
#include "backends/cpu/kernels/kernel_table.h"

namespace fluister::cpu {

const Kernels& avx512_kernels() {
  static constexpr Kernels kKernels = make_kernels<Int16SumMatmuls<VectorWidth::zmm>>("avx512");
  return kKernels;
}

}  // namespace fluister::cpu
