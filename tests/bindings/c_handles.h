#pragma once

#include <gmock/gmock.h>

#include <memory>

#include "fluister/fluister.h"
#include "transcribe/tiny_model.h"

namespace fluister {

using CModel = std::unique_ptr<fluister_model, decltype(&fluister_model_free)>;
using CTranscript = std::unique_ptr<fluister_transcript, decltype(&fluister_transcript_free)>;

template <typename Options>
Options initialized(void (*initialize)(Options*, std::size_t)) {
  Options options;
  initialize(&options, sizeof(options));
  return options;
}

inline CModel c_tiny(const fluister_model_options* options = nullptr) {
  fluister_model* model = nullptr;
  EXPECT_EQ(fluister_model_load("tiny", options, nullptr, &model), FLUISTER_OK) << fluister_last_error();
  return {model, fluister_model_free};
}

inline CTranscript c_transcribe(const CModel& model, const Samples& samples,
                                const fluister_transcribe_options* options = nullptr,
                                const fluister_callbacks* callbacks = nullptr) {
  fluister_transcript* transcript = nullptr;
  EXPECT_EQ(fluister_transcribe_samples(model.get(), samples.data(), samples.size(), options, callbacks, &transcript),
            FLUISTER_OK)
      << fluister_last_error();
  return {transcript, fluister_transcript_free};
}

inline std::string formatted(const CTranscript& transcript, const char* format,
                             const fluister_subtitle_options* options = nullptr) {
  char* text = nullptr;
  EXPECT_EQ(fluister_transcript_format(transcript.get(), format, options, &text), FLUISTER_OK) << fluister_last_error();
  const std::unique_ptr<char, decltype(&fluister_text_free)> owner(text, fluister_text_free);
  return text != nullptr ? text : "";
}

}  // namespace fluister
