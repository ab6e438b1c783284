#include "whisper_cpp_adapter/timing_block.h"

#include <fmt/core.h>

#include <algorithm>

namespace fluister::whisper_cpp {

TimingBlock timing_block_of(const Timings& timings) {
  TimingBlock block = {.fallbacks = timings.temperature_retries};
  for (const StageTiming& stage : timings.stages) {
    if (stage.name == "load") block.load = stage.seconds;
    if (stage.name == "mel" || stage.name == "voice detection") block.mel += stage.seconds;
    if (stage.name == "search") block.sample = {stage.seconds, stage.runs};
    if (stage.name == "encode") block.encode = {stage.seconds, stage.runs};
    if (stage.name == "project") block.encode.seconds += stage.seconds;
    if (stage.name == "decode") block.decode = {stage.seconds, stage.runs};
    if (stage.name == "align") block.prompt = {stage.seconds, stage.runs};
  }
  return block;
}

std::string format_timings(const TimingBlock& block) {
  const auto time = [](const char* name, double seconds) {
    return fmt::format("whisper_print_timings: {:>8} time = {:8.2f} ms", name, 1000 * seconds);
  };
  const auto with_runs = [&](const char* name, TimingBlock::Line line) {
    const std::int64_t runs = std::max<std::int64_t>(line.runs, 1);
    return fmt::format("{} / {:5} runs ( {:8.2f} ms per run)\n", time(name, line.seconds), runs,
                       1000 * line.seconds / static_cast<double>(runs));
  };
  return fmt::format("\n{}\nwhisper_print_timings:     fallbacks = {:3} p / {:3} h\n{}\n{}{}{}{}{}{}\n",
                     time("load", block.load), block.fallbacks, 0, time("mel", block.mel),
                     with_runs("sample", block.sample), with_runs("encode", block.encode),
                     with_runs("decode", block.decode), with_runs("batchd", block.batched),
                     with_runs("prompt", block.prompt), time("total", block.total));
}

}  // namespace fluister::whisper_cpp
