#pragma once

#include <string>
#include <vector>

#include "backends/gpu/driver.h"

// The variants of the kernels for each kind of work. Only a measurement can tell which is fastest: see tuner.h.
namespace fluister::gpu {

// The rows of a workgroup in a decoder step: the beams of one window, which share each read of its keys and values.
inline constexpr int kRowsOfStep = 5;

struct Variant {
  std::string name;
  Kernel kernel;
  bool is_promising = true;  // If false, the tuner tries it only as a last resort.

  bool is_narrow() const { return kernel.code == Code::narrow_plain || kernel.code == Code::narrow_dot; }
  bool takes_packed_rows() const {
    return kernel.code != Code::columns_plain && kernel.code != Code::narrow_plain && kernel.code != Code::floats &&
           kernel.code != Code::library_product;
  }
};

// The variants that a GPU can run. The first of each list has the lowest requirements.
std::vector<Variant> product_variants(const Abilities& gpu);
std::vector<Variant> attention_variants(const Abilities& gpu);
// The variants for the matmuls of a decoder step. The step's attention uses the same number of threads.
std::vector<Variant> step_variants(const Abilities& gpu);

// The kernels that have no variants.
inline constexpr Kernel kFloatsKernel = {Code::floats, 64, 4};
inline constexpr Kernel kRelativeAttentionKernel = {Code::relative_attention, 64, 4};

// The columns of a workgroup of a decoder step's matmul, for a matrix with this many panels.
int narrow_columns_for(int panels);
// The number of workgroups that share the keys of one head in cross-attention.
int cross_attention_parts(const Variant& steps);

constexpr bool uses_matrices(Code code) {
  return code == Code::matrices || code == Code::byte_matrices || code == Code::attention_matrices;
}

struct Tuning {
  Variant products;
  Variant attention;
  Variant steps;
  double multiply_adds_per_second = 0;  // The measured speed of large matmuls.
  // The target duration of a submission. The display may have to wait for one submission, and a cancellation for two.
  // Drivers reset a GPU that is busy for 2 s.
  double seconds_of_submission = 0.04;
};

// The number of rows that one workgroup computes.
int tile_rows(const Kernel& kernel);

}  // namespace fluister::gpu
