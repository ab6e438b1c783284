#include "server/live_stream.h"

namespace fluister::server {
namespace {

constexpr double kMaxUndecodedSeconds = 30;

}  // namespace

void LiveStream::set_up(Setup setup) {
  validate(setup.options, setup.live);
  setup.model->model.check(setup.options);
  setup.options.on_note = service_.settings.on_note;
  setup.options.cancellation = &peer_.departure();
  flush();
  setup_ = std::move(setup);
}

std::optional<Message> LiveStream::receive() {
  slot_.count_audio(0);
  if (undecoded_seconds_ < kMaxUndecodedSeconds) {
    if (std::optional<Message> message = peer_.receive({})) return message;
  }
  if (undecoded_seconds_ > 0) run_updates();
  return peer_.receive(kIdleWait);
}

void LiveStream::add(std::span<const float> samples) {
  if (samples.empty()) return;
  const double seconds = static_cast<double>(samples.size()) / kSampleRate;
  slot_.count_audio(seconds);
  if (!transcriber_) transcriber_.emplace(setup_.model->model, setup_.options, setup_.live);
  transcriber_->add_samples(samples);
  service_.metrics.count_audio(seconds);
  undecoded_seconds_ += seconds;
}

void LiveStream::run_updates() {
  undecoded_seconds_ = 0;
  while (const std::optional<LiveUpdate> update = transcriber_->next()) on_update_(*update);
}

void LiveStream::flush() {
  if (!transcriber_) return;
  slot_.hold();
  transcriber_->finish();
  while (!transcriber_->ended()) run_updates();
  discard();
}

void LiveStream::discard() {
  transcriber_.reset();
  undecoded_seconds_ = 0;
}

}  // namespace fluister::server
