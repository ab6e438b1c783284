#include "backends/cpu/kernels/kernel_table.h"
#include "backends/cpu/kernels/neon_dots.h"

namespace fluister::cpu {

const Kernels& neon_kernels() {
  static constexpr Kernels kKernels = make_kernels<TiledMatmuls<DotTile<NeonDot>>>("neon");
  return kKernels;
}

}  // namespace fluister::cpu
