#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/admission.h"
#include "server/form.h"
#include "server/metrics.h"
#include "server/models.h"

namespace fluister::server {

// The state that all requests share.
struct Service {
  const Settings& settings;
  FormStorage storage;
  Models models;
  Admission admission{settings.max_requests};
  Metrics metrics;
};

// One POST request, from its headers to the end of its reply.
//
// The router constructs a job, fills its form and gives it an admission slot. The route's handler then calls prepare()
// and transcribe(), on the request's own thread. A handler that streams events keeps a shared_ptr to the job, so the
// slot, the model and the uploaded file stay alive until the last event has been sent. If the client disconnects, the
// transcription is cancelled.
//
// Jobs that use the same model call it concurrently, and the model batches their decoder steps. The model may read the
// audio on another thread, so warn() takes a lock.
class Job {
 public:
  Job(Service& shared, const Request& asked, const char* file_field);

  // Opens the file and checks that the model supports the options. Call this before any of the reply is sent, so that a
  // failure still gets its own HTTP status.
  void prepare(SharedModel chosen, const TranscribeOptions& options);
  // The same, with the model that the form's field "model" names.
  void prepare(const TranscribeOptions& options);
  const Model& model() const { return model_->model; }
  std::optional<double> expected_seconds() const { return audio_->expected_seconds(); }

  // Call this once, after prepare().
  Transcript transcribe(TranscribeOptions options);
  // The spans of the file that could not be read. Set by transcribe().
  const std::vector<TimeRange>& lost_spans() const { return lost_spans_; }
  // Opens the uploaded file again, for a separate pass over the audio.
  std::unique_ptr<AudioSource> open(std::optional<int> channel = std::nullopt);

  void warn(std::string_view message);
  // Returns the warnings that were added since the last call.
  std::vector<std::string> take_warnings();

  Service& service;
  const Request& request;
  Form form;
  Admission::Slot slot;
  bool is_raw_audio = false;  // Whether the file holds bare 16-bit samples, mono, at kSampleRate.

 private:
  std::unique_ptr<AudioSource> open_with(AudioOptions options);

  SharedModel model_;
  std::mutex warnings_mutex_;
  std::vector<std::string> warnings_;
  std::unique_ptr<AudioSource> audio_;
  std::vector<TimeRange> lost_spans_;
};

// Throws a Refusal if `seconds` is above `limit`.
void expect_duration_within(double limit, double seconds);
// Makes `audio` throw a Refusal once it is known to be longer than `max_seconds`.
std::unique_ptr<AudioSource> limited(std::unique_ptr<AudioSource> audio, double max_seconds);

// Writes a line in the server's log. Only the server's own faults are warnings.
void log_refusal(const Settings& settings, std::string_view route, const Refusal& refusal);

// The server's default options, overridden by the request's language and prompt if it has them. The language may be
// "auto".
TranscribeOptions options_with(const Settings& settings, const std::optional<std::string>& language,
                               const std::optional<std::string>& prompt);

}  // namespace fluister::server
