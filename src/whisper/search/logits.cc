#include "whisper/search/logits.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/exponential.h"

namespace fluister {
namespace {

constexpr std::size_t kChunk = 256;

[[noreturn]] void fail_for_invalid_logits() {
  fail(ErrorKind::device, "The model gave results that are not numbers. Its file may be damaged: download it again.");
}

std::span<const float> chunk_at(std::span<const float> logits, std::size_t first) {
  return logits.subspan(first, std::min(kChunk, logits.size() - first));
}

}  // namespace

float largest_logit(std::span<const float> logits) {
  const float* values = logits.data();
  float largest = kForbidden;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < logits.size(); ++i) largest = values[i] > largest ? values[i] : largest;
  return largest;
}

float log_sum_exp(std::span<const float> logits) {
  const float largest = largest_logit(logits);
  if (largest == kForbidden) return kForbidden;
  double total = 0;
  for (std::size_t first = 0; first < logits.size(); first += kChunk) {
    const std::span chunk = chunk_at(logits, first);
    const float* values = chunk.data();
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < chunk.size(); ++i) sum += exponential(values[i] - largest);
    total += sum;
  }
  if (!std::isfinite(total)) fail_for_invalid_logits();
  return largest + static_cast<float>(std::log(total));
}

void softmax(std::span<float> logits) {
  const float normalizer = log_sum_exp(logits);
  float* values = logits.data();
#pragma omp simd
  for (std::size_t i = 0; i < logits.size(); ++i) values[i] = exponential(values[i] - normalizer);
}

void best_tokens(std::span<const float> logits, int count, std::vector<Token>& best) {
  best.clear();
  float to_beat = kForbidden;
  for (std::size_t first = 0; first < logits.size(); first += kChunk) {
    const std::span chunk = chunk_at(logits, first);
    if (largest_logit(chunk) <= to_beat) continue;
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      if (chunk[i] > to_beat) {
        if (std::ssize(best) == count) best.pop_back();
        const auto worse =
            std::find_if(best.begin(), best.end(), [&](Token token) { return logits[token] < chunk[i]; });
        best.insert(worse, static_cast<Token>(first + i));
        if (std::ssize(best) == count) to_beat = logits[best.back()];
      }
    }
  }
  if (best.empty()) fail_for_invalid_logits();
}

Token token_at_quantile(std::span<const float> logits, double temperature, double quantile) {
  const float largest = largest_logit(logits);
  const double negligible = largest - 25 * temperature;
  const auto weight = [&](float logit) { return logit >= negligible ? std::exp((logit - largest) / temperature) : 0; };
  double total = 0;
  for (const float logit : logits) total += weight(logit);
  double sum = 0;
  for (std::size_t token = 0; token < logits.size(); ++token) {
    sum += weight(logits[token]);
    if (sum > quantile * total) return static_cast<Token>(token);
  }
  fail_for_invalid_logits();
}

}  // namespace fluister
