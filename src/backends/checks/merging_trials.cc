#include "backends/checks/merging_trials.h"

#include <utility>

#include "backends/checks/sampler.h"

namespace fluister {
namespace {

// Joining two random neighbours costs about 1, so some are joined and some are not.
constexpr float kHighestCost = 1.1f;
constexpr int kLongestRun = 9;

// Returns runs of equal rows, whose lengths cycle from 1 to `kLongestRun`.
std::vector<float> rows_in_runs(Sampler& sample, int rows, int width) {
  std::vector<float> values;
  for (int run = 0; std::ssize(values) < rows * width; ++run) {
    const std::vector<float> row = sample.values(width);
    for (int copy = 0; copy <= run % kLongestRun; ++copy) values.insert(values.end(), row.begin(), row.end());
  }
  values.resize(rows * width);
  return values;
}

std::unique_ptr<Cache> thinned_padding(Device& device, Sampler& sample, const AttentionShape& shape) {
  auto padding =
      device.make_cache({CacheRole::cross, kTrialLayer + 1, shape.heads, shape.padded_slots / 2, shape.padded_slots});
  store_trial(device, *padding, rows_in_runs(sample, shape.padded_slots, shape.heads * kTrialHeadSize)).run();
  return padding;
}

void attend_to_merged_cache(Device& device, Sampler& sample, const AttentionShape& shape, Trial& attending) {
  const int width = shape.heads * kTrialHeadSize;
  Cache& cache = *attending.caches.emplace_back(make_trial_cache(device, CacheRole::cross, shape.heads, shape.slots));
  GraphBuilder g;
  const Value keys = g.merge_rows({g.input({shape.slots, width})});
  g.store({{keys, g.layer_norm(keys, sample.norm(width))}, {CacheRole::cross, kTrialLayer}});
  Trial storing(device, g.finish(), 0);
  storing.input = rows_in_runs(sample, shape.slots, width);
  storing.groups = {{.rows = shape.slots, .cross = &cache}};
  storing.run();
  attending.groups = {{.rows = shape.rows, .cross = &cache}};
}

Value merged_twice(GraphBuilder& g, Shape shape) {
  return g.merge_rows({g.merge_rows({g.input(shape), kHighestCost}), 1.5f * kHighestCost});
}

}  // namespace

Trial merge_trial(Device& device, int rows, int width) {
  GraphBuilder g;
  merged_twice(g, {rows, width});
  Trial trial(device, g.finish(), rows);
  trial.input = Sampler().values(rows * width);
  return trial;
}

Trial merged_attention_trial(Device& device, AttentionShape shape) {
  const int width = shape.heads * kTrialHeadSize;
  Sampler sample;
  GraphBuilder g;
  const Value x = merged_twice(g, {shape.padded_slots, width});
  const Value queries = g.layer_norm(x, sample.norm(width));
  g.attention({queries, KeysAndValues{x, g.layer_norm(x, sample.norm(width))}, kTrialLayer});
  Trial trial(device, g.finish(), shape.rows);
  trial.input = sample.values(shape.rows * width);
  trial.padding = thinned_padding(device, sample, shape);
  return trial;
}

Trial merged_cross_attention_trial(Device& device, AttentionShape shape) {
  Sampler sample;
  Trial trial = cache_attention_trial(device, CacheRole::cross, shape.heads,
                                      sample.values(shape.rows * shape.heads * kTrialHeadSize));
  attend_to_merged_cache(device, sample, shape, trial);
  trial.padding = thinned_padding(device, sample, shape);
  return trial;
}

Trial merged_scores_trial(Device& device, AttentionShape shape) {
  Sampler sample;
  Trial trial = attention_scores_trial(device, shape);
  attend_to_merged_cache(device, sample, shape, trial);
  return trial;
}

}  // namespace fluister
