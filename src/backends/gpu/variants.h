#pragma once

#include <string>
#include <vector>

#include "backends/gpu/driver.h"

// The ways in which a GPU can do each kind of work. Which is fastest only a timing tells.
namespace fluister::gpu {

// A window's beams, which share each read of its keys and values.
inline constexpr int kRowsOfStep = 5;

struct Variant {
  std::string name;
  Kernel kernel;
  bool is_promising = true;  // If not, it is used only when it is named.

  bool takes_packed_rows() const { return kernel.code != Code::columns_plain && kernel.code != Code::library_product; }
};

// Those that a GPU can run. The first of each needs the least of it.
std::vector<Variant> product_variants(const Abilities& gpu);
std::vector<Variant> attention_variants(const Abilities& gpu);
// The products of a decoder step. Its attention has as many threads.
std::vector<Variant> step_variants(const Abilities& gpu);

struct Tuning {
  Variant products;
  Variant attention;
  Variant steps;
  double multiply_adds_per_second = 0;  // Of products.
  // The screen waits for one, drivers reset a GPU that is busy for 2 s, and a cancellation waits for two.
  double seconds_of_submission = 0.04;
};

// The rows that a workgroup has.
int tile_rows(const Kernel& kernel);

}  // namespace fluister::gpu
