#pragma once

#include <functional>
#include <optional>
#include <span>

#include "runtime/dispatcher.h"
#include "whisper/forward/network.h"

namespace fluister {

// Runs Whisper's graphs as Network does, but on whichever devices the dispatcher has chosen. Thread-safe.
//
// An empty result means that a device was lost. The caller must then drop the caches that are not is_on_decoder(), so
// that the next device has room, and encode those requests again.
class GraphRunner {
 public:
  // All instances of `dispatcher` must be of the class WhisperInstance.
  explicit GraphRunner(Dispatcher& dispatcher) : dispatcher_(dispatcher) {}

  // Encodes and projects. `caches` are made anew unless they fit `hypotheses` and lie on the decoder's device.
  // `on_features` may look at the encoder's output.
  std::optional<Placement> encode(const EncoderInput& input, int hypotheses, const Dispatcher::Route& route,
                                  KvCaches& caches, const Caller& caller,
                                  const std::function<void(std::span<const float>)>& on_features = {}) const;
  std::optional<Encoding> encode_on_side(const EncoderInput& input, const Caller& caller) const;

  std::span<float> decode(std::span<const WindowRows> windows, Buffer& logits, const Caller& caller) const;
  std::vector<float> probe(std::span<const std::vector<float>> inputs, Token token, const Caller& caller) const;
  std::span<float> align(const WindowRows& window, Buffer& scores, const Caller& caller) const;

  bool is_on_decoder(const KvCaches& caches) const { return dispatcher_.is_main(caches.instance); }

 private:
  Dispatcher& dispatcher_;
};

}  // namespace fluister
