#pragma once

#include <string_view>
#include <vector>

#include "fluister/transcribe_options.h"
#include "text/tokenizer.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// What decoding needs to know about a Whisper model, apart from its weights and devices.
struct ModelDescription {
  // The number of a language, or throws if this model does not know it.
  int language_number(std::string_view code_or_name) const;
  std::vector<Token> start_tokens(int language, Task task) const;

  Dimensions dimensions;
  Tokenizer tokenizer;
  bool aligns_well = true;  // As knows_alignment_heads() says.
};

}  // namespace fluister
