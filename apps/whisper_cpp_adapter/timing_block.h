#pragma once

#include <cstdint>
#include <string>

#include "fluister/timings.h"

// The lines of whisper_print_timings().
namespace fluister::whisper_cpp {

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

// Every decoder step counts as "decode", because one batched step in fluister serves prompts and beams together.
TimingBlock timing_block_of(const Timings& timings);
std::string format_timings(const TimingBlock& block);

}  // namespace fluister::whisper_cpp
