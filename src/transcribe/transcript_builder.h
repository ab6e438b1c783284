#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "audio/window_reader.h"
#include "family/recognizer.h"

namespace fluister {

// Collects the output of a recording's windows, in order, and passes segments and progress on to the caller.
class TranscriptBuilder {
 public:
  explicit TranscriptBuilder(const TranscribeOptions& options) : options_(options) {}

  void add_placement(const Placement& placement);
  void add_output(WindowOutput output);
  void report_progress(std::int64_t frame);

  // Call it once, when `reader` has ended. The caller adds the text, and the language if no segment has one.
  Transcript finish(const WindowReader& reader, std::span<const TimeRange> lost_spans);

 private:
  void set_lengths(const WindowReader& reader);

  const TranscribeOptions& options_;
  Transcript transcript_;
  std::string text_after_end_;
  std::int64_t reported_frame_ = 0;
  bool has_windows_ = false;
};

}  // namespace fluister
