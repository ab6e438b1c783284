#include <algorithm>

#include "handles.h"
#include "whisper_cpp_adapter/timing_block.h"

using namespace fluister;
using namespace fluister::whisper_cpp;

namespace {

TimingBlock since_reset(const whisper_context& context) {
  Timings timings = context.model.timings();
  timings.temperature_retries -= context.timed_before.temperature_retries;
  for (StageTiming& stage : timings.stages) {
    for (const StageTiming& before : context.timed_before.stages) {
      if (before.name != stage.name || stage.name == "load") continue;
      stage.seconds -= before.seconds;
      stage.runs -= before.runs;
    }
  }
  TimingBlock block = timing_block_of(timings);
  block.total = std::chrono::duration<double>(std::chrono::steady_clock::now() - context.timed_from).count();
  return block;
}

float milliseconds_of_run(TimingBlock::Line line) {
  return static_cast<float>(1000 * line.seconds / static_cast<double>(std::max<std::int64_t>(line.runs, 1)));
}

}  // namespace

whisper_timings* whisper_get_timings(whisper_context* context) {
  return or_else<whisper_timings*>(nullptr, [&] {
    const TimingBlock block = since_reset(required(context, "context"));
    return new whisper_timings{milliseconds_of_run(block.sample), milliseconds_of_run(block.encode),
                               milliseconds_of_run(block.decode), milliseconds_of_run(block.batched),
                               milliseconds_of_run(block.prompt)};
  });
}

void whisper_print_timings(whisper_context* context) {
  or_else(false, [&] {
    std::string lines = format_timings(since_reset(required(context, "context")));
    lines.pop_back();
    log_note(lines);
    return true;
  });
}

void whisper_reset_timings(whisper_context* context) {
  or_else(false, [&] {
    context->timed_before = required(context, "context").model.timings();
    context->timed_from = std::chrono::steady_clock::now();
    return true;
  });
}
