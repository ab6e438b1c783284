#include <gmock/gmock.h>

#include <cmath>

#include "backends/reference/reference_device.h"

// Tests of the reference device itself, against values that are worked out from the definitions.
namespace fluister {
namespace {

using testing::FloatNear;
using testing::Pointwise;
using Values = std::vector<float>;

Values run_on_reference(GraphBuilder& g, const Values& input, std::size_t results) {
  Values output(results);
  make_reference_device()->load_and_compile(g.finish())->run({.input = input, .output = output});
  return output;
}

TEST(Reference, LinearAddsTheResidualAfterGelu) {
  GraphBuilder g;
  const Value x = g.input({1, 2});
  g.linear(x, {make_tensor("weight", 2, 2, {1, 2, 3, -4}), make_tensor("bias", 1, 2, {-6, -2})},
           {.activation = Activation::gelu, .residual = x});
  // The sums are 1 and -1, and the normal distribution at 1 is 0.8413447.
  EXPECT_THAT(run_on_reference(g, {3, 2}, 2), Pointwise(FloatNear(1e-6f), {3.8413447f, 2 - 0.1586553f}));
}

TEST(Reference, Conv1dPadsBothEndsAndHasItsTapsInnermost) {
  GraphBuilder g;
  g.conv1d(g.input({3, 2}), {make_tensor("weight", 1, 6, {1, 10, 100, 1000, 0, 0}), make_tensor("bias", 1, 1, {7})},
           {.stride = 2, .positions = make_tensor("positions", 2, 1, {0.25f, 0.5f})});
  // GELU leaves such large sums as they are.
  EXPECT_EQ(run_on_reference(g, {1, 4, 2, 5, 3, 6}, 2), (Values{217.25f, 5039.5f}));
}

TEST(Reference, LayerNorm) {
  Values input(64, 1);
  std::fill_n(input.begin(), 32, 5);
  GraphBuilder g;
  g.layer_norm(g.input({1, 64}),
               {make_tensor("gain", 1, 64, Values(64, 3)), make_tensor("bias", 1, 64, Values(64, 1))});
  const Values output = run_on_reference(g, input, 64);
  const float deviations = 2 / std::sqrt(4 + 1e-5f);
  EXPECT_FLOAT_EQ(output.front(), 1 + 3 * deviations);
  EXPECT_FLOAT_EQ(output.back(), 1 - 3 * deviations);
}

TEST(Reference, AttentionScalesScoresAndKeepsHeadsApart) {
  Values input(256);  // Two rows of two heads.
  input[0] = 4;
  input[128 + 64] = 2;
  GraphBuilder g;
  const Value x = g.input({2, 128});
  g.attention({x, KeysAndValues{x, x}});
  const Values output = run_on_reference(g, input, input.size());
  EXPECT_FLOAT_EQ(output[0], 4 / (1 + std::exp(-16.0f / 8)));
  EXPECT_FLOAT_EQ(output[64], 1);
  EXPECT_FLOAT_EQ(output[128], 2);
  EXPECT_FLOAT_EQ(output[128 + 64], 2 / (1 + std::exp(-4.0f / 8)));
}

// Two rows of two heads of 128. Each row has values in both halves of one head, which heads of 64 would keep apart.
Values rows_with_wide_heads() {
  Values rows(512);
  rows[0] = 3;
  rows[100] = 4;
  rows[256 + 128] = 1;
  rows[256 + 255] = 2;
  return rows;
}

void expect_attention_with_wide_heads(const Values& output) {
  // In its own head, a row's score with itself is 3^2 + 4^2 or 1^2 + 2^2, over sqrt(128), and with the other row it is
  // zero. The softmax of two scores is the logistic function of their difference.
  constexpr float kFirstWeight = 0.9011180f;
  constexpr float kSecondWeight = 0.6087216f;
  Values expected(512);
  expected[0] = 3 * kFirstWeight;
  expected[100] = 4 * kFirstWeight;
  expected[256 + 128] = 1 * kSecondWeight;
  expected[256 + 255] = 2 * kSecondWeight;
  // In the other head its query is zero, so it gets the mean of the two rows.
  expected[128] = 0.5f;
  expected[255] = 1;
  expected[256] = 1.5f;
  expected[256 + 100] = 2;
  EXPECT_THAT(output, Pointwise(FloatNear(1e-6f), expected));
}

TEST(Reference, AttentionWithAHeadSizeOf128) {
  GraphBuilder g;
  const Value x = g.input({2, 256});
  g.attention({.queries = x, .source = KeysAndValues{x, x}, .head_size = 128});
  expect_attention_with_wide_heads(run_on_reference(g, rows_with_wide_heads(), 512));
}

TEST(Reference, KvCacheAndAttentionScoresWithAHeadSizeOf128) {
  constexpr CacheLayer kLayer = {CacheRole::cross, 0};
  const auto device = make_reference_device();
  const auto cache =
      device->make_cache({.role = CacheRole::cross, .layers = 1, .heads = 2, .slots = 2, .head_size = 128});
  const auto run = [&](GraphBuilder& g, std::size_t results) {
    const RowGroup group = {.rows = 2, .cross = cache.get()};
    Values output(results);
    device->load_and_compile(g.finish())
        ->run({.input = rows_with_wide_heads(), .groups = {&group, 1}, .output = output});
    return output;
  };
  GraphBuilder attending;
  const Value x = attending.input({2, 256});
  attending.store({{x, x}, kLayer, 128});
  attending.attention({.queries = x, .source = kLayer, .head_size = 128});
  expect_attention_with_wide_heads(run(attending, 512));

  GraphBuilder scoring;
  const Value queries = scoring.input({2, 256});
  scoring.attention_scores({.heads = {{queries, 0, 1}, {queries, 0, 0}}, .slots = 2, .head_size = 128});
  // 25 / sqrt(128) and 5 / sqrt(128).
  EXPECT_THAT(run(scoring, 8), Pointwise(FloatNear(1e-6f), Values{0, 0, 2.2097087f, 0, 0, 0.4419417f, 0, 0}));
}

}  // namespace
}  // namespace fluister
