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

// What all requests share.
struct Service {
  const Settings& settings;
  UploadFolder& uploads;
  Models models;
  Admission admission{settings.max_requests};
  Metrics metrics;
};

// A request with a form, from its admission to the end of its reply. It is cancelled if its client leaves.
class Job {
 public:
  Job(Service& shared, const Request& request);

  // Opens the file, and refuses what the model cannot do, so that both still get a status of their own.
  void prepare(SharedModel chosen, const TranscribeOptions& options);
  // With the model that the form names.
  void prepare(const TranscribeOptions& options);
  const Model& model() const { return model_->model; }
  std::optional<double> expected_seconds() const { return audio_->expected_seconds(); }

  // Once, after prepare().
  Transcript transcribe(TranscribeOptions options);
  // After that: the parts of the file that could not be read.
  const std::vector<TimeRange>& lost_spans() const { return lost_spans_; }
  // For another reading of the file.
  std::unique_ptr<AudioSource> open(std::optional<int> channel = std::nullopt);

  void warn(std::string_view message);
  // Those since the last call.
  std::vector<std::string> take_warnings();

  Service& service;
  Form form;

 private:
  std::unique_ptr<AudioSource> open_with(AudioOptions options);
  void notice_leaving();

  Admission::Place place_;
  std::string route_;
  std::function<bool()> has_left_;
  Cancellation cancellation_;
  SharedModel model_;
  std::mutex warnings_mutex_;  // The file is read on another thread.
  std::vector<std::string> warnings_;
  std::unique_ptr<AudioSource> audio_;
  std::vector<TimeRange> lost_spans_;
};

// The server's own, with the language, "auto" included, and the prompt of a request if it has them.
TranscribeOptions options_with(const Settings& settings, const std::optional<std::string>& language,
                               const std::optional<std::string>& prompt);

}  // namespace fluister::server
