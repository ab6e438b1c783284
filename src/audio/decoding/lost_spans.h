#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/transcript.h"

namespace fluister {

// Less than this, in all, does not make a recording incomplete.
inline constexpr double kMinLostSeconds = 0.5;

// The parts of a recording that could not be read, in a list of bounded size.
class LostSpans {
 public:
  // Spans must come in order.
  void add(TimeRange span);
  // The file is cut short at `seconds`, and nothing says how much is missing.
  void note_cut(double seconds) { cut_at_ = seconds; }

  // As AudioSource::lost_spans().
  std::vector<TimeRange> spans() const;
  // The sentences that tell a user about the file `name`, if there is anything to tell.
  std::optional<std::string> warning(std::string_view name) const;

 private:
  std::vector<TimeRange> spans_;
  double seconds_ = 0;  // Without the sound between the losses that share a span.
  std::optional<double> cut_at_;
};

}  // namespace fluister
