#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/checks/op_cases.h"
#include "backends/cpu/kernels/kernels.h"

namespace fluister {

// The kernels of every instruction set that this CPU has, and the emulated ones.
std::vector<const cpu::Kernels*> kernels_under_test();

// Options that name variants that every GPU has, so that no tuning runs. scripts/test-gpus tests the other variants.
DeviceOptions plain_gpu(const std::string& name, int threads = 1);

// `name` as GoogleTest accepts it.
std::string test_name(std::string name);

struct DeviceUnderTest {
  std::string name;
  std::function<std::unique_ptr<Device>(int threads)> make;
  // Whether results are the same for any number of threads and any other rows in the batch.
  bool is_bit_identical = true;
};

void PrintTo(const DeviceUnderTest& device, std::ostream* stream);

testing::AssertionResult passes(const OpCase& one, Device& device);

// The op suite: each test runs on every device, instruction set and precision.
class EveryDevice : public testing::TestWithParam<DeviceUnderTest> {
 protected:
  std::unique_ptr<Device> device = GetParam().make(3);
};

}  // namespace fluister
