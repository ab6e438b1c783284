#include "base/timing_sheet.h"

#include <algorithm>

namespace fluister {

TimingSheet::TimingSheet() {
  for (const char* name :
       {"load", "audio", "voice detection", "mel", "encode", "project", "decode", "search", "align"}) {
    timings_.stages.push_back({.name = name});
  }
}

void TimingSheet::add(Stage stage, double seconds, const Work& work) {
  const std::lock_guard lock(mutex_);
  StageTiming& timing = timings_.stages[static_cast<std::size_t>(stage)];
  timing.seconds += seconds;
  timing.multiply_adds += work.multiply_adds;
  timing.bytes += work.bytes;
  timing.gpu.dispatches += work.gpu.dispatches;
  timing.gpu.submissions += work.gpu.submissions;
  timing.gpu.recordings += work.gpu.recordings;
  timing.gpu.exchanged_bytes += work.gpu.exchanged_bytes;
  timing.gpu.memory = std::max(timing.gpu.memory, work.gpu.memory);
  ++timing.runs;
}

void TimingSheet::count(std::int64_t Timings::*counter, std::int64_t amount) {
  const std::lock_guard lock(mutex_);
  timings_.*counter += amount;
}

void TimingSheet::count_recovery(std::string_view rule) {
  const std::lock_guard lock(mutex_);
  std::vector<RecoveryCount>& counts = timings_.recoveries;
  auto known = std::ranges::lower_bound(counts, rule, std::less<>(), &RecoveryCount::rule);
  if (known == counts.end() || known->rule != rule) known = counts.insert(known, {std::string(rule)});
  ++known->count;
}

Timings TimingSheet::totals() const {
  const std::lock_guard lock(mutex_);
  Timings totals = timings_;
  std::erase_if(totals.stages, [](const StageTiming& stage) { return stage.runs == 0; });
  return totals;
}

}  // namespace fluister
