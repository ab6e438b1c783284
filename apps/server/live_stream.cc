#include "server/live_stream.h"

namespace fluister::server {
namespace {

constexpr double kMaxUndecodedSeconds = 30;
constexpr std::size_t kPieceBytes = 1 << 16;
// At shutdown, messages are taken until none comes within the first of these times, or for as long as the second.
constexpr std::chrono::milliseconds kWaitForRest(50);
constexpr std::chrono::seconds kMaxTimeForRest(3);

}  // namespace

void for_each_piece(std::string_view bytes, const std::function<void(std::string_view)>& take) {
  for (std::size_t start = 0; start < bytes.size(); start += kPieceBytes) take(bytes.substr(start, kPieceBytes));
}

void LiveStream::set_up(Setup setup) {
  validate(setup.options, setup.live);
  setup.model->model.check(setup.options);
  setup.options.on_note = service_.settings.on_note;
  setup.options.cancellation = &peer_.departure();
  setup_ = std::move(setup);
}

std::optional<Message> LiveStream::receive() {
  if (service_.admission.is_closed()) return receive_the_rest();
  slot_.count_audio(0);
  if (std::optional<Message> message = peer_.receive({})) return message;
  if (undecoded_seconds_ > (slot_.is_held() ? 0 : setup_.live.interval)) run_updates();
  return peer_.receive(kIdleWait);
}

std::optional<Message> LiveStream::receive_the_rest() {
  const auto now = std::chrono::steady_clock::now();
  if (!last_call_) last_call_ = now + kMaxTimeForRest;
  std::optional<Message> message = now < *last_call_ ? peer_.receive(kWaitForRest) : std::nullopt;
  must_end_ = !message;
  return message;
}

void LiveStream::add(std::span<const float> samples) {
  if (samples.empty()) return;
  const double seconds = static_cast<double>(samples.size()) / kSampleRate;
  slot_.count_audio(seconds);
  if (!transcriber_) transcriber_.emplace(setup_.model->model, setup_.options, setup_.live);
  transcriber_->add_samples(samples);
  service_.metrics.count_audio(seconds);
  undecoded_seconds_ += seconds;
  // At shutdown, the time is needed for taking in the rest.
  if (undecoded_seconds_ >= kMaxUndecodedSeconds * (last_call_ ? 4 : 1)) run_updates();
}

// A stream that trickles has a slot only while the model runs.
void LiveStream::run_updates() {
  const bool was_held = slot_.is_held();
  if (!was_held) slot_.hold();
  undecoded_seconds_ = 0;
  while (const std::optional<LiveUpdate> update = transcriber_->next()) on_update_(*update);
  if (!was_held) slot_.release();
}

void LiveStream::flush() {
  if (!transcriber_) return;
  transcriber_->finish();
  while (!transcriber_->ended()) run_updates();
  discard();
}

void LiveStream::discard() {
  transcriber_.reset();
  undecoded_seconds_ = 0;
}

}  // namespace fluister::server
