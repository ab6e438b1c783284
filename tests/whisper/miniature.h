#pragma once

#include "support/random_model.h"
#include "whisper/decode_request.h"
#include "whisper/model_description.h"

// For tests in which the test plays the model. No weights are loaded.
namespace fluister {

inline const ModelDescription& miniature_description() {
  constexpr int kSize = kMiniatureDimensions.vocabulary_size;
  static const ModelDescription kDescription = {kMiniatureDimensions, Tokenizer(synthetic_vocabulary(kSize), kSize)};
  return kDescription;
}

inline std::shared_ptr<const DecodeSettings> settings_for(const TranscribeOptions& options) {
  return std::make_shared<const DecodeSettings>(miniature_description().tokenizer, options,
                                                RecoveryPolicy::for_recordings(options));
}

}  // namespace fluister
