#include "backends/cpu/kernels/kernel_table.h"
#include "backends/cpu/kernels/vnni_dots.h"

namespace fluister::cpu {

const Kernels& avx_vnni_kernels() {
  static constexpr Kernels kKernels = make_kernels<TiledMatmuls<DotTile<AvxVnniDot>>>("avx-vnni");
  return kKernels;
}

}  // namespace fluister::cpu
