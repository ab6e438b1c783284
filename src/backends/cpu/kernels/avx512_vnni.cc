#define FLUISTER_AVX512_SIMD

#include "backends/cpu/kernels/kernel_table.h"
#include "backends/cpu/kernels/vnni_dots.h"

namespace fluister::cpu {

const Kernels& avx512_vnni_kernels() {
  static constexpr Kernels kKernels = make_kernels<TiledMatmuls<DotTile<Avx512VnniDot>>>("avx512-vnni");
  return kKernels;
}

}  // namespace fluister::cpu
