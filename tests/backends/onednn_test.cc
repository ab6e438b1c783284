#include "backends/checks/op_trials.h"
#include "backends/cpu/instruction_sets.h"
#include "backends/devices.h"
#include "backends/devices_under_test.h"

namespace fluister {
namespace {

// oneDNN generates a kernel for each number of rows, and in version 2.6 one of them is wrong.
TEST(OneDnn, MultipliesEveryNumberOfRows) {
  const auto device = make_device({"onednn:cpu"});
  for (int rows = 1; rows <= 36; ++rows) {
    const auto prepare = [=](Device& on) { return linear_trial(on, {rows, 256, 384}); };
    EXPECT_TRUE(
        passes({"linear", std::to_string(rows) + " rows", prepare, evenly_within(product_error(Precision::int8, 256))},
               *device));
  }
}

TEST(OneDnn, Int8MatmulOfTheLargestValuesDoesNotSaturate) {
  // The rotation turns this row into equal values, which are all quantized to the largest int8 value.
  constexpr int kSize = cpu::kRotationSize;
  std::vector<float> row(kSize);
  for (int i = 0; i < kSize; ++i) {
    std::vector<float> unit(kSize);
    std::vector<float> rotated(kSize);
    unit[i] = 1;
    cpu::choose_kernels("").rotate(unit.data(), kSize, rotated.data());
    for (const float value : rotated) row[i] += value;
  }
  const auto device = make_device({"onednn:cpu"});
  EXPECT_NEAR(linear_trial(*device, row, {make_tensor("weights", 1, kSize, row)}).run().front(), kSize, 1e-3);
}

}  // namespace
}  // namespace fluister
