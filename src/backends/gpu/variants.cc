#include "backends/gpu/variants.h"

#include <fmt/core.h>

#include <algorithm>

namespace fluister::gpu {
namespace {

constexpr std::size_t kSharedBytesOfMatrices = 28 << 10;

// The shared memory holds the attention weights, their maxima, and the queries as floats.
std::size_t shared_bytes_of_attention(const Kernel& kernel) {
  return (20 * kernel.threads + kernel.threads / 4) * kernel.own_rows + 4 * BLOCK * tile_rows(kernel);
}

class VariantList {
 public:
  explicit VariantList(const Abilities& gpu) : gpu_(gpu) {}

  void add(std::string name, const Kernel& kernel, std::size_t shared_bytes = 0) {
    const bool uses_dot =
        kernel.code == Code::tiles_dot || kernel.code == Code::columns_dot || kernel.code == Code::attention_dot;
    if (kernel.threads > gpu_.most_threads || shared_bytes > gpu_.shared_bytes || (uses_dot && !gpu_.dot)) return;
    variants_.push_back({std::move(name), kernel, !uses_dot || gpu_.fast_dot});
  }

  // The name has the number of rows of a workgroup and of a thread, as in "dot-16x4".
  void add_tiles(const char* kind, const Kernel& kernel, std::size_t shared_bytes = 0) {
    add(fmt::format("{}-{}x{}", kind, tile_rows(kernel), kernel.own_rows), kernel, shared_bytes);
  }

  std::vector<Variant> finish() { return std::move(variants_); }

 private:
  const Abilities& gpu_;
  std::vector<Variant> variants_;
};

}  // namespace

int tile_rows(const Kernel& kernel) {
  switch (kernel.code) {
    case Code::matrices:
    case Code::library_product:
      return BLOCK;
    case Code::columns_plain:
    case Code::columns_dot:
    case Code::cross_attention:
    case Code::self_attention:
      return kernel.own_rows;
    case Code::rows:
    case Code::store:
    case Code::scores:
    case Code::unpack_weights:
      return 1;
    default:
      return kernel.threads / 16 * kernel.own_rows;
  }
}

std::vector<Variant> product_variants(const Abilities& gpu) {
  VariantList list(gpu);
  const auto add_sizes = [&](const char* kind, Code code) {
    list.add_tiles(kind, {code, 64, 4});
    list.add_tiles(kind, {code, 256, 4});
    list.add_tiles(kind, {code, 128, 8});
  };
  add_sizes("plain", Code::tiles_plain);
  add_sizes("dot", Code::tiles_dot);
  if (gpu.half) add_sizes("half", Code::tiles_half);
  // On some GPUs, rows that all threads read at the same time cost almost nothing.
  list.add("plain-columns", {Code::columns_plain, 64, 16});
  list.add("dot-columns", {Code::columns_dot, 64, 16});
  if (gpu.matrix_threads > 0) list.add("matrices", {Code::matrices, gpu.matrix_threads}, kSharedBytesOfMatrices);
  if (gpu.library) list.add("clblast", {Code::library_product});
  return list.finish();
}

std::vector<Variant> attention_variants(const Abilities& gpu) {
  VariantList list(gpu);
  for (const auto& [kind, code] : {std::pair{"plain", Code::attention_plain}, {"dot", Code::attention_dot}}) {
    for (const Kernel kernel : {Kernel{code, 64, 4}, {code, 128, 4}, {code, 64, 8}}) {
      list.add_tiles(kind, kernel, shared_bytes_of_attention(kernel));
    }
  }
  return list.finish();
}

std::vector<Variant> step_variants(const Abilities& gpu) {
  VariantList list(gpu);
  for (const auto& [kind, code] : {std::pair{"plain", Code::columns_plain}, {"dot", Code::columns_dot}}) {
    for (const int threads : {64, 128, 256}) {
      list.add(fmt::format("{}-{}", kind, threads), {code, threads, kRowsOfStep},
               shared_bytes_of_attention({Code::cross_attention, threads, kRowsOfStep}));
    }
  }
  return list.finish();
}

}  // namespace fluister::gpu
