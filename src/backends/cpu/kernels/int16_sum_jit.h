#pragma once

#include "backends/cpu/kernels/kernels.h"

// The 8-bit products of x86 CPUs without VNNI, in the lane format of int8_formats.h. Both widths give the same bits.
//
// On AVX2 the tile needs all 16 registers, and compilers spill it when it is written with intrinsics. So its code is
// generated at the first call, which throws if the system forbids that.
namespace fluister::cpu {

enum class VectorWidth { ymm, zmm };

void multiply_with_int16_sums(VectorWidth width, const Int8Matmul& product);
void weigh_values_with_int16_sums(VectorWidth width, const Int8Matmul& product);

}  // namespace fluister::cpu
