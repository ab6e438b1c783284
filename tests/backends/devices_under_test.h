#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/checks/op_cases.h"
#include "backends/cpu/kernels/kernels.h"

namespace fluister {

// Those that this CPU has, and emulated ones.
std::vector<const cpu::Kernels*> kernels_under_test();

// With variants that every GPU has, so that nothing is timed. scripts/test-gpus tries the others.
DeviceOptions plain_gpu(const std::string& name, int threads = 1);

// `name` as GoogleTest accepts it.
std::string test_name(std::string name);

struct DeviceUnderTest {
  std::string name;
  std::function<std::unique_ptr<Device>(int threads)> make;
  bool is_bit_identical = true;  // Whatever the threads and the other rows.
};

void PrintTo(const DeviceUnderTest& device, std::ostream* stream);

testing::AssertionResult passes(const OpCase& one, Device& device);

// The op suite: each test runs on every device, instruction set and precision.
class EveryDevice : public testing::TestWithParam<DeviceUnderTest> {
 protected:
  std::unique_ptr<Device> device = GetParam().make(3);
};

}  // namespace fluister
