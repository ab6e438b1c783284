#pragma once

#include <vector>

#include "fluister/hub.h"

namespace fluister {

// scripts/test unpacks this copy of the published file.
inline constexpr const char* kEmbeddingModel = FLUISTER_SOURCE_DIR
    "/build/senko/senko/models/speech_campplus_sv_zh_en_16k-common_advanced/campplus_cn_en_common.pt";

inline const SpeakerModel& real_speaker_model() {
  static const SpeakerModel model(resolve_speaker_models(kEmbeddingModel));
  return model;
}

// A woman talks about a train for 10 s, a synthetic man speaks German for 9 s, and the woman reads a list for 8 s.
inline std::vector<float> dialogue() {
  std::vector<float> samples;
  for (const auto& [clip, seconds] : {std::pair{"sample.opus", 10}, {"german.opus", 9}, {"list.opus", 8}}) {
    samples.resize(samples.size() + seconds * kSampleRate);
    open_audio(std::string(FLUISTER_SOURCE_DIR "/tests/data/") + clip)
        ->read(std::span(samples).last(seconds * kSampleRate));
  }
  return samples;
}

}  // namespace fluister
