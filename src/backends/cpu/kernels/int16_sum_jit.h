#pragma once

#include "backends/cpu/kernels/kernels.h"

// The int8 matmuls for x86 CPUs without VNNI, which use 16-bit accumulators as int8_formats.h describes. Both vector
// widths give bit-identical results.
//
// On AVX2 a tile needs all 16 registers, and compilers spill it to memory when it is written with intrinsics. So the
// code is generated with Xbyak at the first call. That call throws if the system forbids generated code.
namespace fluister::cpu {

enum class VectorWidth { ymm, zmm };

void multiply_with_int16_sums(VectorWidth width, const Int8Matmul& product);
void weigh_values_with_int16_sums(VectorWidth width, const Int8Matmul& product);

}  // namespace fluister::cpu
