#include <gmock/gmock.h>

#include <limits>
#include <numbers>

#include "backends/checks/op_cases.h"
#include "backends/checks/op_trials.h"
#include "backends/checks/sampler.h"
#include "backends/reference/reference_device.h"

namespace fluister {
namespace {

using Values = std::vector<float>;

TEST(Judges, ComputeTheErrorThatEachDocuments) {
  const Values expected(100, 2);
  Values found = expected;
  found[7] = 8;
  EXPECT_DOUBLE_EQ(typically_within(1)(expected, found).error, 0.3);
  EXPECT_DOUBLE_EQ(evenly_within(1)(expected, found).error, 0.5);

  const Judge by_size = each_error_within([](double value, double largest) { return value / largest; });
  const Deviation nearest = by_size(Values{8, 1, 4}, Values{8.5, 1.25, 4.75});
  EXPECT_EQ(nearest.error, 0.25);
  EXPECT_EQ(nearest.allowed, 0.125);

  const Judge by_row = each_error_within([](double value, double largest) { return value == largest ? 0.5 : 2; }, 2);
  EXPECT_TRUE(by_row(Values{8, 1, 2, 4}, Values{8, 2, 3, 4}).acceptable());
  EXPECT_FALSE(by_row(Values{8, 1, 2, 4}, Values{8, 1, 2, 5}).acceptable());
}

TEST(Cases, EachFailsOnOneWrongResult) {
  const auto reference = make_reference_device();
  for (const OpCase& one : ragged_cases(Precision::int8)) {
    const Values expected = one.prepare(*reference).run();
    EXPECT_TRUE(one.judge(expected, expected).acceptable()) << one.name;
    for (const float damage :
         {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity(), 100.0f}) {
      Values found = expected;
      found[found.size() / 2] += damage;
      EXPECT_FALSE(one.judge(expected, found).acceptable()) << one.op << ", " << one.name << ", " << damage;
    }
  }
}

TEST(Cases, ReluDoesNotPassForGeluEvenWithUniformQuantization) {
  Rounding uniformly_quantized = Precision::int8;
  uniformly_quantized.results = 0.005;
  const auto reference = make_reference_device();
  const std::vector<OpCase> cases = ragged_cases(uniformly_quantized);
  EXPECT_TRUE(std::ranges::any_of(cases, [&](const OpCase& one) {
    if (!one.name.starts_with("GELU")) return false;
    const Values expected = one.prepare(*reference).run();
    Values rectified = expected;
    for (float& value : rectified) value = std::max(value, 0.0f);
    return !one.judge(expected, rectified).acceptable();
  }));
}

// The rows are points on a circle, so that the layer norm preserves their distances.
TEST(Reference, MergesTheCheapestPairsAndCountsTheirRows) {
  Values input;
  // The first and ninth spans give every channel a standard deviation of 1, so the mean squared difference of two rows
  // is about the square of the angle between them.
  constexpr float kEighth = std::numbers::pi_v<float> / 4;
  for (const float angle : {kEighth, 2.f, 2.f, 2.f, 2.1f, 2.1f, 2.1f, 5.f, 6.f, 6.15f, 6.27f, 8.f, 5 * kEighth}) {
    for (int i = 0; i < kTrialHeadSize / 4; ++i)
      input.insert(input.end(), {std::cos(angle), -std::cos(angle), std::sin(angle), -std::sin(angle)});
  }
  // The two long spans are closest, but joining them costs 1.5 * 0.1^2. Joining row 9 costs 0.5 * 0.15^2 with row 8,
  // and less with row 10.
  GraphBuilder g;
  g.merge_rows({g.input({13, kTrialHeadSize}), 0.013f});
  const auto device = make_reference_device();
  Trial trial(*device, g.finish(), 13);
  trial.input = input;

  Values expected = input;
  for (int i = 9 * kTrialHeadSize; i < 10 * kTrialHeadSize; ++i)
    expected[i] = expected[i + kTrialHeadSize] = (input[i] + input[i + kTrialHeadSize]) / 2;
  EXPECT_EQ(trial.run(), expected);
}

// The op cases only compare devices with the reference device. This test checks what padding means on that device.
TEST(Reference, PaddingFillsTheSlotsAfterAShortWindow) {
  const auto device = make_reference_device();
  const auto filled = [&](Values rows) {
    auto cache = make_trial_cache(*device, CacheRole::cross, 1, 10);
    store_trial(*device, *cache, std::move(rows)).run();
    return cache;
  };
  Sampler sample;
  const Values window = sample.values(4 * kTrialHeadSize);
  Values joined = sample.values(10 * kTrialHeadSize);
  Trial padded = cache_attention_trial(*device, CacheRole::cross, 1, sample.values(3 * kTrialHeadSize));
  padded.padding = filled(joined);
  padded.groups = {{.rows = 3, .cross = padded.caches.emplace_back(filled(window)).get()}};

  std::copy(window.begin(), window.end(), joined.begin());
  Trial whole = cache_attention_trial(*device, CacheRole::cross, 1, padded.input);
  whole.groups = {{.rows = 3, .cross = whole.caches.emplace_back(filled(joined)).get()}};
  EXPECT_EQ(padded.run(), whole.run());
}

}  // namespace
}  // namespace fluister
