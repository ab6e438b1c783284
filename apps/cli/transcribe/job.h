#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "fluister/model.h"
#include "progress.h"
#include "transcribe/inputs.h"

// A job transcribes one input. It prints nothing, and reports what happens as events.
namespace fluister::cli {

struct Opened {
  std::optional<double> expected_seconds;
  Clock::time_point time = Clock::now();
};

struct LanguageDetected {
  std::string code;
  double probability = 0;
};

struct Advanced {
  double seconds = 0;
};

struct Note {
  std::string message;
};

struct Warning {
  std::string message;
};

using JobEvent = std::variant<Opened, LanguageDetected, Segment, Advanced, Note, Warning>;

// Both callbacks may be called on any thread.
struct JobListener {
  std::function<void(JobEvent)> on_event;
  std::function<void()> on_read_to_end;
};

// Transcribes `input`, unless interruption() cancels it. On return, the input is closed and its provenance holds the
// hash of the audio that was read.
Transcript run_job(const Model& model, Input& input, TranscribeOptions options, const JobListener& listener);
// Like run_job(), but transcribes the file's tracks or channels one after the other. The segment events all come at the
// end, when their order is known.
Transcript run_job_in_parts(const Model& model, Input& input, TranscribeOptions options, const JobListener& listener);

}  // namespace fluister::cli
