#include <limits>

#include "backends/checks/conformer_trials.h"
#include "backends/checks/merging_trials.h"
#include "backends/checks/sampler.h"
#include "backends/devices_under_test.h"
#include "base/half.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using Values = std::vector<float>;

// The larger cases of `fluister verify` are run by the tests of the command line.
TEST_P(EveryDevice, PassesTheRaggedCases) {
  for (const OpCase& one : ragged_cases(rounding_of(*device))) EXPECT_TRUE(passes(one, *device));
}

TEST_P(EveryDevice, MergesRowsLikeTheReferenceIfItCan) {
  if (!has_merge_rows(*device)) GTEST_SKIP() << "This device does not support merge_rows.";
  for (const OpCase& one : merging_cases(*device)) EXPECT_TRUE(passes(one, *device));
  const AttentionShape shape = {180, 180, 2, 300};
  EXPECT_EQ(merged_attention_trial(*GetParam().make(1), shape).run(), merged_attention_trial(*device, shape).run());
}

TEST_P(EveryDevice, RunsTheOpsOfAConformerLikeTheReferenceOrRefusesThem) {
  const std::vector groups = {40, 3, 66};
  if (!has_conformer_ops(*device)) {
    EXPECT_THAT([&] { relative_attention_trial(*device, groups, 1, 64); },
                throws_error(ErrorKind::device, "relative_attention"));
    EXPECT_THAT([&] { linear_trial(*device, {1, 64, 64}, Epilogue::silu); }, throws_error(ErrorKind::device, "SiLU"));
    return;
  }
  for (const OpCase& one : conformer_cases(*device)) EXPECT_TRUE(passes(one, *device));
  const std::unique_ptr<Device> alone = GetParam().make(1);
  EXPECT_EQ(relative_attention_trial(*alone, groups, 2, 128).run(),
            relative_attention_trial(*device, groups, 2, 128).run());
  EXPECT_EQ(gated_convolution_trial(*alone, groups, 64, 9).run(),
            gated_convolution_trial(*device, groups, 64, 9).run());
}

TEST_P(EveryDevice, RunsTheHostOpsLikeTheReferenceOrRefusesThem) {
  if (!has_host_ops(*device)) {
    const OpCase one = host_op_cases(*make_reference_device()).back();
    EXPECT_THAT([&] { one.prepare(*device); }, throws_error(ErrorKind::device, "lstm"));
    return;
  }
  const std::unique_ptr<Device> alone = GetParam().make(1);
  for (const OpCase& one : host_op_cases(*device)) {
    EXPECT_TRUE(passes(one, *device));
    EXPECT_EQ(one.prepare(*alone).run(), one.prepare(*device).run()) << one.op;
  }
}

TEST_P(EveryDevice, LinearWithWeightsThatAreExactInFloat16) {
  const auto prepare = [](Device& target) {
    Sampler sample;
    Values weights = sample.values(50 * 300);
    for (float& weight : weights) weight = to_float(to_half(weight));
    return linear_trial(target, sample.values(11 * 300), {make_tensor("halves", 50, 300, weights)});
  };
  EXPECT_TRUE(passes({.prepare = prepare, .judge = evenly_within(product_error(rounding_of(*device), 300))}, *device));
}

// Whole transformer blocks make the device share buffers between values, and quantize one input for several matmuls.
Trial encoder_blocks_trial(Device& device) {
  constexpr int kRows = 77;
  Sampler sample;
  GraphBuilder g;
  Value x = g.input({kRows, 64});
  for (int block = 0; block < 2; ++block) {
    const Value normed = g.layer_norm(x, sample.norm(64));
    const auto projection = [&] { return g.linear(normed, sample.affine(64, 64)); };
    const Value context = g.attention({projection(), KeysAndValues{projection(), projection()}});
    x = g.linear(context, sample.affine(64, 64), {.residual = x});
    const Value hidden = g.linear(x, sample.affine(100, 64), {.activation = Activation::gelu});
    x = g.linear(hidden, sample.affine(64, 100), {.residual = x});
  }
  Trial trial(device, g.finish(), kRows);
  trial.input = sample.values(kRows * 64);
  return trial;
}

TEST_P(EveryDevice, EncoderBlocksDoNotDependOnThreads) {
  const Judge judge = evenly_within(2 * product_error(rounding_of(*device), 128));
  EXPECT_TRUE(passes({.prepare = encoder_blocks_trial, .judge = judge}, *device));
  if (!GetParam().is_bit_identical) return;
  // With three threads the cpu device divides the rows among them, and with four it divides the columns.
  const Values expected = encoder_blocks_trial(*device).run();
  for (const int threads : {1, 4}) EXPECT_EQ(encoder_blocks_trial(*GetParam().make(threads)).run(), expected);
}

TEST_P(EveryDevice, ARowsAttentionDoesNotDependOnOtherRows) {
  Values together = cross_attention_trial(*device, {.rows = 12, .slots = 1500, .heads = 2}).run();
  const Values alone = cross_attention_trial(*device, {.rows = 2, .slots = 1500, .heads = 2}).run();
  together.resize(alone.size());
  const double allowed = GetParam().is_bit_identical ? 0 : product_error(Precision::float32, 1500);
  EXPECT_LE(evenly_within(allowed)(alone, together).error, allowed);
}

TEST_P(EveryDevice, ACacheThatWasReadCanBeReusedForTheNextWindow) {
  const auto prepare = [](Device& target) {
    Trial trial = cross_attention_trial(target, {4, 150, 2, 150});
    trial.run();
    store_trial(target, *trial.caches.front(), Sampler().values(70 * 2 * kTrialHeadSize, 0.5f)).run();
    return trial;
  };
  const Judge judge = evenly_within(2.5 * product_error(rounding_of(*device), kTrialHeadSize + 150));
  EXPECT_TRUE(passes({.prepare = prepare, .judge = judge}, *device));
}

TEST_P(EveryDevice, AViewOfAPaddingCacheGivesTheSameResults) {
  Trial trial = cross_attention_trial(*device, {7, 37, 2, 150});
  const Values expected = trial.run();
  const auto view = device->view_cache(trial.padding->shape(), trial.padding->image());
  ASSERT_EQ(view == nullptr, device->prepared_format().empty());
  if (!view) return;
  Values found(expected.size());
  trial.program->run({.input = trial.input, .groups = trial.groups, .padding = view.get(), .output = found});
  EXPECT_EQ(found, expected);
}

// Beams share one pool of slots, so any leak through the mask would mix their texts.
TEST_P(EveryDevice, SelfAttentionIgnoresHiddenSlots) {
  EXPECT_EQ(self_attention_trial(*device, {29, 139, 2}, 1e5f).run(),
            self_attention_trial(*device, {29, 139, 2}, 1).run());
}

TEST_P(EveryDevice, CancellingLeavesTheProgramUsable) {
  Trial trial = linear_trial(*device, {3, 64, 16});
  Cancellation cancellation;
  cancellation.request();
  EXPECT_THAT([&] { trial.run(&cancellation); }, throws_error(ErrorKind::cancelled, "Cancelled"));
  EXPECT_EQ(trial.run(), linear_trial(*device, {3, 64, 16}).run());
}

TEST_P(EveryDevice, RefusesWeightsThatAreNotNumbers) {
  for (const float damage : {std::numeric_limits<float>::quiet_NaN(), -std::numeric_limits<float>::infinity(), 1e30f}) {
    Values weights = Sampler().values(100 * 64);
    weights[5000] = damage;
    EXPECT_THAT([&] { linear_trial(*device, Values(64), {make_tensor("mlp.weight", 100, 64, weights)}).run(); },
                throws_error(ErrorKind::bad_model, "'mlp.weight'"));
  }
}

TEST_P(EveryDevice, NamesAHeadSizeThatItLacksAndRefusesToLoadIt) {
  for (const int head_size : {64, 128}) {
    std::array<GraphBuilder, 3> builders;
    const Value x = builders[0].input({2, 128});
    builders[2] = builders[1] = builders[0];
    builders[0].attention({.queries = x, .source = KeysAndValues{x, x}, .head_size = head_size});
    builders[1].store({{x, x}, {CacheRole::cross, 0}, head_size});
    builders[2].attention_scores({.heads = {{x, 0, 0}}, .slots = 2, .head_size = head_size});
    for (GraphBuilder& g : builders) {
      const Graph graph = g.finish();
      if (head_size == 64) {
        EXPECT_EQ(device->check(graph), std::nullopt);
        continue;
      }
      const std::string missing = std::string(name_of(graph.nodes.back().op)) + " with a head size of 128";
      EXPECT_EQ(device->check(graph), missing);
      EXPECT_THAT([&] { device->load_and_compile(graph); },
                  throws_error(ErrorKind::device,
                               device->info().name + " cannot run this model: it does not support " + missing));
    }
  }
}

TEST_P(EveryDevice, LoadsMergeRowsOnlyIfItSupportsIt) {
  const DeviceInfo& info = device->info();
  ASSERT_EQ(has_merge_rows(*device), info.name.starts_with("cpu") && info.precision == Precision::int8);
  if (has_merge_rows(*device)) return;
  EXPECT_THAT([&] { merge_trial(*device, 3, 64); }, throws_error(ErrorKind::device, "does not support merge_rows."));
}

}  // namespace
}  // namespace fluister
