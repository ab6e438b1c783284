#include "diagnostics/format_cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "backends/checks/op_trials.h"
#include "backends/checks/sampler.h"
#include "checkpoint/stored_type.h"

namespace fluister {
namespace {

// Random blocks have a large common mean, so many rows are needed for the results to reach their typical magnitude.
constexpr ProductShape kShape = {61, 256, 33};

// Returns weights decoded from random bytes. These cover every code of a type, even of a type that fluister cannot
// write. Only blocks whose largest absolute value is between `magnitude` / 2 and `magnitude` are kept.
TensorPointer random_blocks(const StoredType& type, float magnitude) {
  std::minstd_rand engine;
  std::vector<std::uint8_t> bytes(type.block_bytes);
  std::vector<float> values(kShape.columns * kShape.depth);
  const auto within = [](float limit) { return [limit](float value) { return std::abs(value) <= limit; }; };
  for (std::size_t first = 0; first < values.size(); first += type.block_values) {
    const std::span block = std::span(values).subspan(first, type.block_values);
    do {
      for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(engine() >> 16);
      type.decode(bytes.data(), block);
    } while (!std::all_of(block.begin(), block.end(), within(magnitude)) ||
             std::all_of(block.begin(), block.end(), within(magnitude / 2)));
  }
  return make_tensor(std::string(type.name), kShape.columns, kShape.depth, std::move(values));
}

}  // namespace

std::vector<OpCase> format_cases(Rounding rounding) {
  std::vector<OpCase> cases;
  const auto add = [&](const StoredType* type, float magnitude) {
    const auto prepare = [=](Device& device) {
      return linear_trial(device, Sampler().values(kShape.rows * kShape.depth), {random_blocks(*type, magnitude)});
    };
    cases.push_back({"linear", fmt::format("weights in {}", type->name), prepare,
                     evenly_within(product_error(rounding, kShape.depth))});
  };
  for (const StoredType* type : {&kFloat32, &kFloat16, &kBfloat16, &kQ4Type0, &kQ4Type1, &kQ5Type0, &kQ5Type1,
                                 &kQ8Type0, &kQ2K, &kQ3K, &kQ4K, &kQ5K, &kQ6K}) {
    add(type, 1);
  }
  add(&kInt8, 127);
  add(&kInt16, 1024);
  return cases;
}

}  // namespace fluister
