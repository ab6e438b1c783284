#pragma once

#include "fluister/live.h"
#include "server/job.h"

namespace fluister::server {

// How long a conversation sleeps before it looks whether the server is shutting down.
inline constexpr std::chrono::milliseconds kIdleWait{500};

// Calls `take` with pieces of `bytes`, so that their samples need little memory at a time.
void for_each_piece(std::string_view bytes, const std::function<void(std::string_view)>& take);

// Live transcription of the audio that one client sends, on that client's thread. The transcriber exists only from the
// first audio until flush().
class LiveStream {
 public:
  struct Setup {
    SharedModel model;
    TranscribeOptions options;
    LiveOptions live;
  };

  LiveStream(Service& service, Peer& peer, std::function<void(const LiveUpdate&)> on_update)
      : service_(service), peer_(peer), on_update_(std::move(on_update)), slot_(service.admission, peer.departure()) {}

  // Throws, and changes nothing, if the model cannot honour the setup. It applies from the next flush() on.
  void set_up(Setup setup);

  // Returns the client's next message, or none after a while. The model runs in here once all waiting messages have
  // been taken, and in add() if much audio has piled up. So updates cover the newest audio, and a fast client is slowed
  // down.
  std::optional<Message> receive();
  // True once the server is shutting down, and receive() has returned what the client had sent by then.
  bool must_end() const { return must_end_; }
  void add(std::span<const float> samples);
  // Commits all remaining words.
  void flush();
  void discard();

 private:
  std::optional<Message> receive_the_rest();
  void run_updates();

  Service& service_;
  Peer& peer_;
  std::function<void(const LiveUpdate&)> on_update_;
  StreamSlot slot_;
  Setup setup_;
  std::optional<LiveTranscriber> transcriber_;
  double undecoded_seconds_ = 0;
  std::optional<std::chrono::steady_clock::time_point> last_call_;  // Set when the server is shutting down.
  bool must_end_ = false;
};

}  // namespace fluister::server
