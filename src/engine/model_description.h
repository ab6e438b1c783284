#pragma once

#include <string_view>
#include <vector>

#include "engine/shortcuts.h"
#include "fluister/transcribe_options.h"
#include "model/checkpoint.h"
#include "text/tokenizer.h"

namespace fluister {

// What a model is, whichever devices it runs on.
struct ModelDescription {
  // The number of a language, or throws if this model does not know it.
  int language_number(std::string_view code_or_name) const;
  std::vector<Token> start_tokens(int language, Task task) const;

  Dimensions dimensions;
  Tokenizer tokenizer;
  ProvenShortcuts proven;
};

}  // namespace fluister
