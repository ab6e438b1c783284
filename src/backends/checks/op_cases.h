#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backends/checks/tolerances.h"
#include "backends/checks/trial.h"

// One test case of an op. `fluister verify` and the unit tests run the same cases on every device.
namespace fluister {

struct OpCase {
  std::string op;
  std::string name;
  std::function<Trial(Device&)> prepare;
  Judge judge;

  // Runs the case on `device` and on the reference device, and compares the results.
  Deviation check(Device& device, const Cancellation* cancellation = nullptr) const;
};

// Cases with extreme values, and with small shapes that end in the middle of a tile, block or vector.
std::vector<OpCase> ragged_cases(Rounding rounding);

// Cases with the widths and lengths of real models, but few rows. The reference device takes seconds for them.
std::vector<OpCase> real_cases(Rounding rounding);

// Empty if the device does not support merge_rows.
std::vector<OpCase> merging_cases(const Device& device);

// Empty if the device does not support the ops of a Conformer.
std::vector<OpCase> conformer_cases(const Device& device);

// Empty if the device does not support the ops of the VAD and speaker networks.
std::vector<OpCase> host_op_cases(const Device& device);

// The few cases that run whenever a device is opened.
std::vector<OpCase> self_check_cases(const Device& device);

// One case for each kind of op, for a quick device test. A GPU may take a second to compile each kernel.
std::vector<OpCase> short_encoder_cases(Rounding rounding);
std::vector<OpCase> short_decoder_cases(Rounding rounding);

}  // namespace fluister
