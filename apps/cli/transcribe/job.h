#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "fluister/model.h"
#include "progress.h"
#include "transcribe/inputs.h"

// The transcription of one input. It shows nothing itself, but tells what happens.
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

// Both may be called on any thread.
struct JobListener {
  std::function<void(JobEvent)> on_event;
  std::function<void()> on_read_to_end;
};

// Stopped by interruption(). The input is closed when it returns, and its provenance has the sound that was read.
Transcript run_job(const Model& model, Input& input, TranscribeOptions options, const JobListener& listener);
// Likewise, for a file's tracks or channels, one after the other. It tells the segments at the end, when their order is
// known.
Transcript run_job_in_parts(const Model& model, Input& input, TranscribeOptions options, const JobListener& listener);

}  // namespace fluister::cli
