#include "whisper/decode_request.h"

#include <utility>

namespace fluister {

DecodeSettings::DecodeSettings(const Tokenizer& tokenizer, TranscribeOptions given, const RecoveryPolicy& policy)
    : options(std::move(given)), logit_rules(tokenizer, options), recovery(policy) {
  options.on_language = {};
  options.on_language_ranks = {};
  options.on_tick = {};
  options.on_segment = {};
  options.on_progress = {};
  options.on_note = {};
  options.on_warning = {};
}

}  // namespace fluister
