#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "backends/checks/op_trials.h"
#include "backends/checks/sampler.h"
#include "backends/devices.h"
#include "backends/devices_under_test.h"
#include "backends/onnx/plan.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

constexpr Shape kStackShape = {9, 64};

// Blocks of a norm and a layer, with 4288 weights each.
Graph stack_of_blocks(int blocks) {
  Sampler sample;
  GraphBuilder g;
  Value x = g.input(kStackShape);
  for (int block = 0; block < blocks; ++block) {
    x = g.linear(g.layer_norm(x, sample.norm(64)), sample.affine(64, 64), {.residual = x});
  }
  return g.finish();
}

Trial stack_trial(Device& device) {
  Trial trial(device, stack_of_blocks(3), kStackShape.rows);
  trial.input = Sampler().values(kStackShape.rows * kStackShape.width);
  return trial;
}

TEST(Onnx, AGraphIsCutBeforeTheNormThatFollowsTheLimit) {
  const onnx::Plan plan = onnx::make_plan(stack_of_blocks(5), 5000);
  std::vector<int> ends;
  for (const onnx::Part& part : plan.parts) {
    ends.push_back(part.end);
    EXPECT_THAT(part.outputs, testing::ElementsAre(static_cast<Value>(part.end - 1)));
  }
  EXPECT_THAT(ends, testing::ElementsAre(1, 5, 9, 11));
}

TEST(Onnx, TheSmallestPartsPassTheRaggedCases) {
  const auto device = make_device({.name = "onnx:cpu", .threads = 1, .settings = {{"split", "0"}}});
  for (const OpCase& one : ragged_cases(Precision::float32)) EXPECT_TRUE(passes(one, *device));
}

TEST(Onnx, Float16LayerNormHandlesValuesWhoseSquaresOverflow) {
  const auto device = make_device({"onnx:cpu", Precision::float16, 1});
  const auto prepare = [](Device& on) {
    Trial trial = layer_norm_trial(on, 3, 1280);
    for (float& value : trial.input) value *= 30000;
    return trial;
  };
  EXPECT_TRUE(passes({.prepare = prepare, .judge = evenly_within(rounding_of(*device).value_error())}, *device));
}

TEST(Onnx, ACalibrationIsCachedAndWorksForOtherInputs) {
  const TemporaryFolder cache;
  const DeviceOptions options = {.name = "onnx:cpu", .precision = Precision::int8, .cache_folder = cache.path()};
  std::vector<std::string> notes;
  const auto prepare = [&](Device& on) {
    Trial trial = stack_trial(on);
    std::vector<float> example = trial.input;
    std::reverse(example.begin(), example.end());
    trial.program->prepare({[&] { return std::vector<std::vector<float>>{example}; },
                            [&](std::string_view note) { notes.emplace_back(note); }});
    return trial;
  };
  const auto first = make_device(options);
  EXPECT_TRUE(passes({.prepare = prepare, .judge = evenly_within(product_error(Precision::int8, 64))}, *first));
  EXPECT_EQ(prepare(*make_device(options)).run(), prepare(*first).run());
  EXPECT_THAT(notes, testing::ElementsAre(testing::HasSubstr("Calibrating")));

  DeviceOptions without_cache = options;
  without_cache.cache_folder = "";
  prepare(*make_device(without_cache));
  EXPECT_THAT(notes.back(), testing::HasSubstr("cannot be saved"));
}

TEST(Onnx, BadOptionsAreRefused) {
  const auto with = [](const char* key, const char* value) {
    return [=] { make_device({.name = "onnx:cpu", .settings = {{key, value}}}); };
  };
  for (const char* value : {"", "-1", "2000000000", "4MB"}) {
    EXPECT_THAT(with("split", value), throws_error(ErrorKind::invalid_argument, "0 to 1500000000 bytes"));
  }
  EXPECT_THAT(with("soc_model", "60"), throws_error(ErrorKind::invalid_argument, "'soc_model'"));
  EXPECT_THAT([] { make_device({"onnx:cpu", Precision::bfloat16}); }, throws_error(ErrorKind::device, "float16"));
}

}  // namespace
}  // namespace fluister
