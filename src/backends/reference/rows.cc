#include "backends/reference/rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "graph/ops.h"

namespace fluister::reference {
namespace {

struct Span {
  int begin;
  int size;
  Row normed;
};

std::vector<Span> spans_of(const Rows& rows) {
  std::vector<Span> spans;
  for (int row = 0; row < std::ssize(rows); ++row) {
    if (row == 0 || rows[row] != rows[row - 1]) spans.push_back({row, 0, normalized(rows[row])});
    ++spans.back().size;
  }
  return spans;
}

double variance_of(const std::vector<Span>& spans, std::size_t channel) {
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t span = 0; span < spans.size(); span += MergeRows::kSampleStep, ++count) {
    sum += spans[span].normed[channel];
    squares += std::pow(spans[span].normed[channel], 2);
  }
  return std::max<double>(squares / count - std::pow(sum / count, 2), MergeRows::kMinVariance);
}

// The cost of joining each span with the next.
std::vector<double> costs_of(const std::vector<Span>& spans) {
  const std::size_t width = spans.front().normed.size();
  std::vector<double> costs(spans.size() - 1);
  for (std::size_t channel = 0; channel < width; ++channel) {
    const double unit = variance_of(spans, channel) * static_cast<double>(width);
    for (std::size_t pair = 0; pair < costs.size(); ++pair) {
      const auto& [first, second] = std::tie(spans[pair], spans[pair + 1]);
      const double weight = 1.0 * first.size * second.size / (first.size + second.size);
      costs[pair] += weight * std::pow(first.normed[channel] - second.normed[channel], 2) / unit;
    }
  }
  return costs;
}

}  // namespace

Row normalized(Row row) {
  const auto width = static_cast<double>(row.size());
  const double mean = std::accumulate(row.begin(), row.end(), 0.0) / width;
  double variance = 0;
  for (const float value : row) variance += (value - mean) * (value - mean) / width;
  for (float& value : row) value = static_cast<float>((value - mean) / std::sqrt(variance + kLayerNormEpsilon));
  return row;
}

Rows merged(Rows rows, float highest_cost) {
  const std::vector<Span> spans = spans_of(rows);
  std::vector<double> costs = costs_of(spans);
  for (auto best = std::ranges::min_element(costs); best != costs.end() && *best <= highest_cost;
       best = std::ranges::min_element(costs)) {
    const auto& [first, second] = std::tie(spans[best - costs.begin()], spans[best - costs.begin() + 1]);
    Row mean = rows[first.begin];
    for (std::size_t i = 0; i < mean.size(); ++i) {
      const double sum = 1.0 * first.size * mean[i] + 1.0 * second.size * rows[second.begin][i];
      mean[i] = static_cast<float>(sum / (first.size + second.size));
    }
    std::fill_n(rows.begin() + first.begin, first.size + second.size, mean);
    std::fill(best == costs.begin() ? best : best - 1, best + 1 == costs.end() ? best + 1 : best + 2, HUGE_VAL);
  }
  return rows;
}

}  // namespace fluister::reference
