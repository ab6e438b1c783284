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
  UploadFolder& uploads;
  Models models;
  Admission admission{settings.max_requests};
  Metrics metrics;
};

// One POST request, from its admission to the end of its reply.
//
// A job runs on the thread of its connection. The router constructs it, which takes an admission slot, and reads the
// form. The route's handler then calls prepare() and transcribe(). A handler that streams events keeps a shared_ptr to
// the job, so the slot, the model and the uploaded file stay alive until the last event has been sent.
//
// Jobs that use the same model call it concurrently, and the model batches their decoder steps. The model may read the
// audio on another thread, so warn() takes a lock.
//
// The job polls whether its client has disconnected, on every on_tick callback and after each second of audio that is
// read. If so, it cancels the transcription.
class Job {
 public:
  Job(Service& shared, const Request& request);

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
  Form form;

 private:
  std::unique_ptr<AudioSource> open_with(AudioOptions options);
  void cancel_if_client_left();

  Admission::Slot slot_;
  std::string route_;
  std::function<bool()> has_left_;
  Cancellation cancellation_;
  SharedModel model_;
  std::mutex warnings_mutex_;
  std::vector<std::string> warnings_;
  std::unique_ptr<AudioSource> audio_;
  std::vector<TimeRange> lost_spans_;
};

// Makes `audio` throw a Refusal once it is known to be longer than `max_seconds`.
std::unique_ptr<AudioSource> limited(std::unique_ptr<AudioSource> audio, double max_seconds);

// The server's default options, overridden by the request's language and prompt if it has them. The language may be
// "auto".
TranscribeOptions options_with(const Settings& settings, const std::optional<std::string>& language,
                               const std::optional<std::string>& prompt);

}  // namespace fluister::server
