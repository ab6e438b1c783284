#include "backends/emulated_vnni.h"

#include <emmintrin.h>

// Newer versions of Clang have this type in the header above, and SIMDe 0.7 defines it again.
#define __m128bh simde_alias_m128bh

#define FLUISTER_PORTABLE_SIMD
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/loadu.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/storeu.h>

#include "backends/cpu/kernels/kernel_table.h"
#include "backends/cpu/kernels/vnni_dots.h"

namespace fluister::cpu {

const Kernels& emulated_avx_vnni_kernels() {
  static constexpr Kernels kKernels = make_kernels<TiledMatmuls<DotTile<AvxVnniDot>>>("emulated-avx-vnni");
  return kKernels;
}

const Kernels& emulated_avx512_vnni_kernels() {
  static constexpr Kernels kKernels = make_kernels<TiledMatmuls<DotTile<Avx512VnniDot>>>("emulated-avx512-vnni");
  return kKernels;
}

}  // namespace fluister::cpu
