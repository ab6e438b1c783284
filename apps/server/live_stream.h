#pragma once

#include "fluister/live.h"
#include "server/job.h"

namespace fluister::server {

// How long a conversation sleeps before it looks whether the server is shutting down.
inline constexpr std::chrono::milliseconds kIdleWait{500};

// Live transcription of the audio that one client sends, on that client's thread. The transcriber exists only from the
// first audio until flush().
class LiveStream {
 public:
  struct Setup {
    SharedModel model;
    TranscribeOptions options;
    LiveOptions live;
  };

  // The times of an update count from the first audio after the last flush() or discard().
  LiveStream(Service& service, Peer& peer, std::function<void(const LiveUpdate&)> on_update)
      : service_(service), peer_(peer), on_update_(std::move(on_update)), slot_(service.admission, peer.departure()) {}

  // Throws, and changes nothing, if the model cannot honour the setup. Otherwise it flushes first.
  void set_up(Setup setup);
  const Setup& setup() const { return setup_; }

  // Returns the client's next message, or none after a while. The model runs in here, once all waiting messages have
  // been taken or much audio has piled up. So updates cover the newest audio, and a fast client is slowed down.
  std::optional<Message> receive();
  void add(std::span<const float> samples);
  // Commits all remaining words.
  void flush();
  void discard();

 private:
  void run_updates();

  Service& service_;
  Peer& peer_;
  std::function<void(const LiveUpdate&)> on_update_;
  StreamSlot slot_;
  Setup setup_;
  std::optional<LiveTranscriber> transcriber_;
  double undecoded_seconds_ = 0;
};

}  // namespace fluister::server
