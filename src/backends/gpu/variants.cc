#include "backends/gpu/variants.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/memory.h"

namespace fluister::gpu {
namespace {

constexpr std::size_t kSharedBytesOfMatrices = 32 << 10;
constexpr int kSubgroupsOfMatrixProduct = 4;
// The tiles of 64 keys in a window.
constexpr int kKeyTiles = 24;
// Enough for the largest integrated GPUs, and for a window or two on a discrete one.
constexpr int kMinWorkgroups = 96;
constexpr int kMinColumns = 8;

// Decoder attention needs the most: for its weights, their maxima, and the queries as floats.
std::size_t shared_bytes_of_step(int threads) { return (20 * threads + threads / 4 + 4 * BLOCK) * kRowsOfStep; }

class VariantList {
 public:
  explicit VariantList(const Abilities& gpu) : gpu_(gpu) {}

  void add(std::string name, const Kernel& kernel, std::size_t shared_bytes = 0) {
    const bool uses_dot = kernel.code == Code::tiles_dot || kernel.code == Code::columns_dot ||
                          kernel.code == Code::narrow_dot || kernel.code == Code::attention_dot;
    if (kernel.threads > gpu_.most_threads || shared_bytes > gpu_.shared_bytes || (uses_dot && !gpu_.dot)) return;
    variants_.push_back({std::move(name), kernel, !uses_dot || gpu_.fast_dot});
  }

  // The name has the number of rows of a workgroup and of a thread, as in "dot-16x4".
  void add_tiles(const char* kind, const Kernel& kernel, std::size_t shared_bytes = 0) {
    add(fmt::format("{}-{}x{}", kind, tile_rows(kernel), kernel.own_rows), kernel, shared_bytes);
  }

  void mark_unpromising(std::string_view name) {
    for (Variant& variant : variants_) variant.is_promising = variant.is_promising && variant.name != name;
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
    case Code::byte_matrices:
      return BLOCK * kernel.own_rows;
    case Code::library_product:
      return BLOCK;
    case Code::columns_plain:
    case Code::columns_dot:
    case Code::narrow_plain:
    case Code::narrow_dot:
    case Code::cross_attention:
    case Code::self_attention:
      return kernel.own_rows;
    case Code::rows:
    case Code::join_parts:
    case Code::subsample:
    case Code::gated_convolution:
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
  // With so few rows, converting the weights to float16 takes much of what float16 saves.
  list.mark_unpromising("half-16x4");
  // On some GPUs, rows that all threads read at the same time cost almost nothing.
  list.add("plain-columns", {Code::columns_plain, 64, 16});
  list.add("dot-columns", {Code::columns_dot, 64, 16});
  if (const int threads = kSubgroupsOfMatrixProduct * gpu.matrix_subgroup_size; threads > 0) {
    list.add("matrices", {Code::matrices, threads}, kSharedBytesOfMatrices);
    list.add("matrices-128", {Code::matrices, threads, 2}, kSharedBytesOfMatrices);
    if (gpu.byte_matrices) list.add("matrices-int8", {Code::byte_matrices, threads, 2}, kSharedBytesOfMatrices);
  }
  if (gpu.library) list.add("clblast", {Code::library_product});
  return list.finish();
}

std::vector<Variant> attention_variants(const Abilities& gpu) {
  VariantList list(gpu);
  // A smaller workgroup needs nearly as much shared memory, so fewer threads can run at once.
  const int threads = std::min(256, static_cast<int>(std::bit_floor(static_cast<unsigned>(gpu.most_threads))));
  if (threads > 64) list.add_tiles("plain", {Code::attention_plain, 64, 4});
  list.add_tiles("plain", {Code::attention_plain, threads, 4});
  if (gpu.half) {
    list.add_tiles("half", {Code::attention_half, threads, 4});
    list.add_tiles("dot", {Code::attention_dot, threads, 4});
  }
  if (gpu.matrix_subgroup_size > 0) list.add("matrices", {Code::attention_matrices, 128, 4}, kSharedBytesOfMatrices);
  if (threads > 64) list.mark_unpromising("plain-16x4");
  return list.finish();
}

std::vector<Variant> step_variants(const Abilities& gpu) {
  VariantList list(gpu);
  for (const auto& [kind, code] : {std::pair{"plain", Code::narrow_plain}, {"dot", Code::narrow_dot}}) {
    for (const int threads : {64, 128, 256})
      list.add(fmt::format("{}-{}", kind, threads), {code, threads, kRowsOfStep}, shared_bytes_of_step(threads));
  }
  return list.finish();
}

int narrow_columns_for(int panels) {
  int columns = BLOCK;
  while (columns > kMinColumns && panels * BLOCK / columns < kMinWorkgroups) columns /= 2;
  return columns;
}

int cross_attention_parts(const Variant& steps) { return divide_up(kKeyTiles, steps.kernel.threads / 16); }

}  // namespace fluister::gpu
