#pragma once

#include "fluister/pcm_decoder.h"
#include "server/replies.h"

namespace fluister::server {

// The settings of a Realtime transcription session. OpenAI's API has two layouts for them: a nested one, and the flat
// one of its beta.
struct SessionSettings {
  // Takes what `session` has, in either layout, and keeps the rest. Throws a Refusal or a JSON exception for a bad
  // value.
  void update(const Json& session);
  Json describe(bool is_beta) const;
  PcmFormat pcm_format() const { return {encoding, rate}; }

  PcmFormat::Encoding encoding = PcmFormat::Encoding::signed16;
  int rate = 24'000;
  std::string model;
  std::string language;
  std::string prompt;
  std::string keywords;
  bool detects_turns = true;
  double silence_milliseconds = 500;
};

}  // namespace fluister::server
