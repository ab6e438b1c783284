#include <algorithm>
#include <array>

#include "backends/checks/sampler.h"
#include "backends/checks/self_check.h"
#include "backends/cpu/cpu_device.h"
#include "backends/cpu/instruction_sets.h"
#include "backends/cpu/matrix.h"
#include "backends/devices.h"
#include "backends/devices_under_test.h"
#include "fluister/devices.h"
#include "support/throws_error.h"

namespace fluister::cpu {
namespace {

using Row = std::array<float, kBlockDepth>;

// Rows whose dot product with themselves is as large as the limits allow. There is one for each number of equal nonzero
// values, with each sign.
std::vector<Row> extreme_rows() {
  std::vector<Row> rows;
  for (int count = 1; count <= kBlockDepth; ++count) {
    for (const int step : {1, kBlockSteps}) {  // The second step fills whole quads, and so pairs, first.
      for (const float sign : {1.0f, -1.0f}) {
        Row& row = rows.emplace_back();
        for (int i = 0; i < count; ++i) row[i * step % kBlockDepth + i * step / kBlockDepth] = sign;
      }
    }
  }
  return rows;
}

class EveryInstructionSet : public testing::TestWithParam<const Kernels*> {
 protected:
  const Kernels& kernels = *GetParam();
};

INSTANTIATE_TEST_SUITE_P(Kernels, EveryInstructionSet, testing::ValuesIn(kernels_under_test()),
                         [](const auto& test) { return test_name(test.param->name); });

void expect_exact_matmuls(const Kernels& kernels, const Rounding& rounding) {
  const std::vector<Row> rows = extreme_rows();
  for (std::size_t index = 0; index < rows.size(); ++index) {
    Block activations;
    kernels.quantize(rows[index].data(), kBlockDepth, rounding.activations, &activations);
    activations.scale = 1;
    alignas(64) std::uint8_t panel[kPanelBlockBytes + kPanelScaleBytes];
    std::array<float, kPanelColumns> expected{};
    for (int column = 0; column < kPanelColumns; ++column) {
      Block weights;
      kernels.quantize(rows[(index / 4 * 4 + column) % rows.size()].data(), kBlockDepth, rounding.weights, &weights);
      weights.scale = 1;
      put_column({&weights, 1}, kernels.weight_offset, column, panel);
      for (int i = 0; i < kBlockDepth; ++i) {
        expected[column] += static_cast<std::int8_t>(activations.quads[i / 4][i % 4]) *
                            static_cast<std::int8_t>(weights.quads[i / 4][i % 4]);
      }
    }
    std::array<float, kPanelColumns> found{};
    kernels.multiply_int8({&activations, 1, 1, panel, 1, nullptr, found.data(), 0, rounding.weights.accumulator_steps});
    ASSERT_EQ(found, expected) << "row " << index;
  }
}

TEST_P(EveryInstructionSet, Int8MatmulIsExactAtTheQuantizationLimits) {
  expect_exact_matmuls(kernels, kernels.fast_rounding);
  expect_exact_matmuls(kernels, kernels.fine_rounding);
}

TEST_P(EveryInstructionSet, WeightedValuesDoNotOverflowAtTheQuantizationLimits) {
  for (const Row& row : extreme_rows()) {
    Row scores;
    float values[kBlockDepth][kPanelColumns];
    for (int slot = 0; slot < kBlockDepth; ++slot) {
      scores[slot] = row[slot] == 0 ? -100 : 0;
      std::fill_n(values[slot], kPanelColumns, row[slot]);
    }
    Block weights;
    const float total = kernels.exponentiate_to_int8(scores.data(), kBlockDepth, 0, &weights);
    alignas(64) std::uint8_t panel[kPanelBlockBytes + kPanelScaleBytes];
    kernels.quantize_values(&values[0][0], kPanelColumns, panel);
    std::array<float, kPanelColumns> found{};
    kernels.weigh_values({&weights, 1, 1, panel, 1, nullptr, found.data(), 0});
    // The result is the mean of equal values, except that both operands are quantized, to at least 28 steps. An
    // overflow would flip the sign.
    ASSERT_THAT(found, testing::Each(testing::FloatNear(row[0] * total, total / 28)));
  }
}

TEST_P(EveryInstructionSet, PassesTheSelfCheck) {
  for (const Precision precision : {Precision::int8, Precision::float32}) {
    EXPECT_NO_THROW(self_check(*make_cpu_device(kernels, precision, 2)));
  }
}

// This is why an accuracy result holds for the whole family, and why its members can share packed weights.
TEST_P(EveryInstructionSet, IsBitIdenticalToTheBaselineOfItsFamily) {
  const std::string_view family = kernels.family;
  const Kernels& baseline = choose_kernels(family == "x86" ? "avx2" : family);
  if (&baseline == &kernels) GTEST_SKIP() << "This is the baseline instruction set of its family.";
  constexpr int kRows = 77;
  constexpr int kWidth = 640;  // Wide enough for the fast rounding; the narrow layer gets the fine one.
  const auto run_with = [&](const Kernels& set, Precision precision) {
    Sampler sample;
    GraphBuilder g;
    const Value normed = g.layer_norm(g.input({kRows, kWidth}), sample.norm(kWidth));
    const Value x = g.linear(normed, sample.affine(kWidth, kWidth), {.activation = Activation::gelu});
    g.linear(g.attention({x, KeysAndValues{x, x}}), sample.affine(100, kWidth));
    const auto device = make_cpu_device(set, precision, 2);
    Trial trial(*device, g.finish(), kRows);
    trial.input = sample.values(kRows * kWidth);
    return std::vector(trial.run());
  };
  for (const Precision precision : {Precision::int8, Precision::float32}) {
    EXPECT_EQ(run_with(kernels, precision), run_with(baseline, precision));
  }
}

TEST(SelfCheck, CatchesAKernelThatComputesWrongly) {
  Kernels faulty = portable_kernels();
  faulty.multiply_int8 = [](const Int8Matmul& product) {
    portable_kernels().multiply_int8(product);
    product.out[3] = 0;
  };
  faulty.gelu = [](float* row, int size) {
    portable_kernels().gelu(row, size);
    row[0] += 1e-3f;
  };
  for (const Precision precision : {Precision::int8, Precision::float32}) {
    EXPECT_THAT([&] { self_check(*make_cpu_device(faulty, precision, 1)); },
                throws_error(ErrorKind::device, "computes wrongly with portable"));
  }
}

TEST(OpenDevice, UsesTheInstructionSetThatIsAskedForOrFails) {
  for (const InstructionSet& set : instruction_sets()) {
    const auto open = [&] { return open_device({.instruction_set = std::string(set.name)}); };
    if (set.usable) {
      EXPECT_EQ(open()->info().instruction_set, set.name);
    } else {
      EXPECT_THAT(open, throws_error(ErrorKind::invalid_argument, "This CPU has no instruction set"));
    }
  }
  EXPECT_EQ(open_device({})->info().instruction_set, kernels_under_test().front()->name);
  EXPECT_THAT([] { open_device({.name = "gpu"}); }, throws_error(ErrorKind::invalid_argument, "no device 'gpu'"));
  EXPECT_THAT([] { open_device({.threads = -1}); }, throws_error(ErrorKind::invalid_argument, "threads is -1"));
}

TEST(BackendTable, GivesTheTraitsOfEachDeviceName) {
  // Whether it has numbered GPUs, takes settings, starts slowly, and only encodes.
  using Traits = std::array<bool, 4>;
  const auto expect_traits = [](std::initializer_list<const char*> names, const Traits& expected) {
    for (const char* name : names) {
      EXPECT_EQ((Traits{is_gpu_api(name), takes_settings(name), starts_slowly(name), only_encodes(name)}), expected)
          << name;
    }
  };
  expect_traits({"auto", "cpu", "cpu:openblas", "cpu:ruy", "onednn:cpu", "reference"}, {false, false, false, false});
  expect_traits({"onednn:gpu"}, {false, false, true, false});
  expect_traits({"vulkan", "vulkan:1", "opencl", "opencl:0", "directml", "directml:2"}, {true, true, true, false});
  expect_traits({"cuda", "openvino", "qnn:gpu", "onnx:cpu", "onnx:./plugin.so"}, {false, true, true, false});
  expect_traits({"qnn", "openvino:npu", "directml:npu"}, {false, true, true, true});

  EXPECT_TRUE(is_foreign_device("vulkan:1"));
  for (const char* name : {"auto", "cpu", "reference", "abacus"}) EXPECT_FALSE(is_foreign_device(name)) << name;
  EXPECT_FALSE(only_encodes("abacus"));
  for (const char* name : {"cpu:1", "cuda:1"}) {
    EXPECT_THAT([&] { is_gpu_api(name); }, throws_error(ErrorKind::invalid_argument, "There is no device"));
  }
}

}  // namespace
}  // namespace fluister::cpu
