#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backends/checks/tolerances.h"
#include "backends/checks/trial.h"

// What `fluister verify` and the tests hold every device to.
namespace fluister {

struct OpCase {
  std::string op;
  std::string name;
  std::function<Trial(Device&)> prepare;
  Judge judge;

  // Runs it on `device` and on the reference device.
  Deviation check(Device& device, const Cancellation* cancellation = nullptr) const;
};

// Small shapes that end in the middle of tiles, blocks and vectors, and extreme values.
std::vector<OpCase> ragged_cases(Rounding rounding);

// The widths and lengths of real models, with few rows. The reference device takes seconds for them.
std::vector<OpCase> real_cases(Rounding rounding);

// None unless it merges_rows().
std::vector<OpCase> merging_cases(const Device& device);

// The few that each start runs.
std::vector<OpCase> self_check_cases(const Device& device);

// One of each kind, for a self-test: a GPU may take a second to compile each.
std::vector<OpCase> short_encoder_cases(Rounding rounding);
std::vector<OpCase> short_decoder_cases(Rounding rounding);

}  // namespace fluister
