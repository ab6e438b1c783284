#pragma once

#include <span>
#include <vector>

#include "fluister/voice.h"

namespace fluister::server {

// Finds where turns of speech start and stop. The result does not depend on how fast the audio arrives.
class TurnDetector {
 public:
  enum class Change { none, started, stopped };

  // Takes samples from the front of `rest`, up to the next change, which it returns. A turn stops after
  // `silence_seconds` of silence.
  Change advance(std::span<const float>& rest, double silence_seconds);
  // Sets whether a turn is going on, when something else than this detector has decided that.
  void set_in_turn(bool is_in_turn);

 private:
  VoiceDetector detector_;
  std::vector<float> chunk_;
  bool is_in_turn_ = false;
  int contrary_chunks_ = 0;  // The latest chunks in a row that have speech outside a turn, or silence within one.
};

}  // namespace fluister::server
