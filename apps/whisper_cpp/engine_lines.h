#pragma once

#include <cstdint>
#include <string>

#include "flags.h"
#include "fluister/model.h"

// Loading a model, and the lines about it that wrappers look for on standard error.
namespace fluister::whisper_cpp {

enum class Chatter { on, off };

// Failure ends the program with `exit_code`.
Model load_model(const EngineSettings& settings, Chatter chatter, int exit_code);

std::string system_info(const Model& model);
void say_system_info(const Model& model);

struct TimingBlock {
  struct Line {
    double seconds = 0;
    std::int64_t runs = 0;
  };
  double load = 0;
  std::int64_t fallbacks = 0;
  double mel = 0;
  Line sample, encode, decode, batched, prompt;
  double total = 0;
};

// Every decoder step counts as "decode", since one step here serves prompts and beams at once.
TimingBlock timing_block_of(const Timings& timings);
void say_timings(const TimingBlock& block);

}  // namespace fluister::whisper_cpp
