#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "backends/cpu/kernels/kernels.h"
#include "backends/providers/matrix_provider.h"
#include "base/memory.h"
#include "base/thread_pool.h"
#include "fluister/device_options.h"

namespace fluister::cpu {

// A view of rows of floats.
struct Rows {
  float* data;
  std::ptrdiff_t stride;

  float* operator[](std::ptrdiff_t row) const { return data + row * stride; }
  Rows from_row(int row) const { return {(*this)[row], stride}; }
  Rows from_column(int column) const { return {data + column, stride}; }
};

// Rows are a cache line longer than whole panels need, so that those of a tile do not compete for one cache set.
constexpr std::ptrdiff_t stride_for(int width) { return round_up(width, kPanelColumns) + kPanelColumns; }

// Copies `values`, a multiple of kPanelColumns, to where they are stored as floats or halves.
inline void narrow(const Kernels&, std::span<const float> values, float* to) {
  std::copy(values.begin(), values.end(), to);
}
inline void narrow(const Kernels& kernels, std::span<const float> values, Half* to) {
  kernels.to_float16(values.data(), static_cast<int>(values.size()), to);
}

struct Range {
  int begin;
  int end;

  int size() const { return end - begin; }

  // Part `index` of `parts` that are as equal as can be.
  Range part(int index, int parts) const {
    const auto border = [&](std::ptrdiff_t at) { return begin + static_cast<int>(size() * at / parts); };
    return {border(index), border(index + 1)};
  }
};

// One thread's working memory. It grows to the largest need, so a steady run allocates nothing.
struct alignas(64) Scratch {
  Buffer rows;      // Of a step: patches, weights being read.
  Buffer prepared;  // Of a step: the rows of a product.
  Buffer floats;    // Of a matrix or cache, during one call.
  Buffer blocks;    // Likewise.
};

// What all parts of one cpu device compute with.
struct Workers {
  Workers(const Kernels& table, Precision format, int threads, const MatrixProvider* library,
          ThreadPool::Team team = nullptr)
      : kernels(table), provider(library), precision(format), pool(threads, std::move(team)), scratch(threads) {}

  const Kernels& kernels;
  const MatrixProvider* provider;  // Or null.
  Precision precision;
  ThreadPool pool;
  std::vector<Scratch> scratch;
};

}  // namespace fluister::cpu
