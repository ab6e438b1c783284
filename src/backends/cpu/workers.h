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

// A row is one cache line longer than its panels need, so that the rows of a tile do not compete for the same cache
// set.
constexpr std::ptrdiff_t stride_for(int width) { return round_up(width, kPanelColumns) + kPanelColumns; }

// Copies `values` to float32 or float16 storage. Their number must be a multiple of kPanelColumns.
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

  // Divides the range into `parts` nearly equal parts, and returns the one with this `index`.
  Range part(int index, int parts) const {
    const auto border = [&](std::ptrdiff_t at) { return begin + static_cast<int>(size() * at / parts); };
    return {border(index), border(index + 1)};
  }
};

// One thread's working memory. It grows to the largest size needed, so later runs allocate nothing.
struct alignas(64) Scratch {
  Buffer rows;      // For a step: convolution patches, or weights that are being read.
  Buffer prepared;  // For a step: the prepared rows of a matmul.
  Buffer floats;    // For a matrix or a cache, during one call.
  Buffer blocks;    // Like `floats`.
};

// The kernels, threads and scratch memory that all parts of one cpu device share.
struct Workers {
  Workers(const Kernels& table, Precision format, int threads, const MatrixProvider* library,
          ThreadPool::Team team = nullptr)
      : kernels(table), provider(library), precision(format), pool(threads, std::move(team)), scratch(threads) {}

  const Kernels& kernels;
  const MatrixProvider* provider;  // May be null.
  Precision precision;
  ThreadPool pool;
  std::vector<Scratch> scratch;
};

}  // namespace fluister::cpu
