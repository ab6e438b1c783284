#pragma once

#include "backends/cpu/kernels/kernels.h"

// The VNNI kernels, compiled with SIMDe's emulation of their intrinsics so that they run on any CPU.
namespace fluister::cpu {

const Kernels& emulated_avx_vnni_kernels();
const Kernels& emulated_avx512_vnni_kernels();

}  // namespace fluister::cpu
