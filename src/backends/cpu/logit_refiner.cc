#include "backends/cpu/logit_refiner.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace fluister::cpu {
namespace {

constexpr float kMargin = 8;  // Tokens further below the best have under 0.04% of its probability.
constexpr int kMaxRefined = 64;
constexpr int kChunk = 256;

}  // namespace

LogitRefiner::LogitRefiner(const RowTable& table, const Tensor& tensor, Loader& loader)
    : table_(table), tokens_(tensor.rows()), kernels_(loader.workers.kernels) {
  const auto find_centre = [&](float* mean) { table.find_mean_row(mean, loader.workers.scratch[0]); };
  centre_ = std::span(loader.obtain<float>(tensor.columns(), find_centre), tensor.columns());
}

void LogitRefiner::refine(const float* input, float* logits, Scratch& scratch) const {
  const int padded = round_up(tokens_, kPanelColumns);
  std::fill(logits + tokens_, logits + padded, -std::numeric_limits<float>::infinity());
  const int chunks = divide_up(padded, kChunk);
  auto* tops = scratch.floats.reserve<float>(chunks);
  for (int chunk = 0; chunk < chunks; ++chunk) {
    tops[chunk] = kernels_.largest(logits + chunk * kChunk, std::min(kChunk, padded - chunk * kChunk));
  }
  const float threshold = *std::max_element(tops, tops + chunks) - kMargin;

  auto* likely = scratch.blocks.reserve<int>(tokens_);
  int count = 0;
  for (int chunk = 0; chunk < chunks; ++chunk) {
    if (tops[chunk] < threshold) continue;
    for (int token = chunk * kChunk; token < std::min(tokens_, (chunk + 1) * kChunk); ++token) {
      if (logits[token] >= threshold) likely[count++] = token;
    }
  }
  if (count > kMaxRefined) {
    std::nth_element(likely, likely + kMaxRefined, likely + count, [&](int a, int b) { return logits[a] > logits[b]; });
    count = kMaxRefined;
  }

  const float common = std::transform_reduce(centre_.begin(), centre_.end(), input, 0.0f);
  for (int token = 0; token < tokens_; ++token) logits[token] += common;
  const int width = static_cast<int>(centre_.size());
  for (int i = 0; i < count; ++i)
    logits[likely[i]] = kernels_.dot_float16(input, table_.halves(likely[i], scratch), width);
}

void LogitRefiner::refine_copy(const float* input, const float* rough, float* out, Scratch& scratch) const {
  auto* padded = scratch.prepared.reserve<float>(round_up(tokens_, kPanelColumns));
  std::copy_n(rough, tokens_, padded);
  refine(input, padded, scratch);
  std::copy_n(padded, tokens_, out);
}

}  // namespace fluister::cpu
