#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fluister/transcribe_options.h"
#include "text/chinese_script.h"
#include "text/tokenizer.h"
#include "whisper/search/fallback.h"

// Keeps Chinese in one script. Whisper has one language token for both, and picks a script anew in each window.
namespace fluister {

// The script to write `language` in, or none if its text should stay as the model gave it. The script is that of the
// options' language tag, or else that of their prompt and hotwords. Without those, Mandarin is written in simplified
// characters and Cantonese in traditional ones. The sequential mode converts only if a tag asks for it.
std::optional<ChineseScript> script_for(int language, const TranscribeOptions& options);

// Text to prompt the model with if there is no other. It chooses better among the traditional characters than a table
// can. Without a prompt it also tends to leave Chinese unpunctuated.
std::string_view prompt_for(ChineseScript script);

// Converts the attempt's text. `token_frames` has the start of the first tokens and then their end, or is empty.
void convert_to_script(Attempt& attempt, std::vector<int>& token_frames, ChineseScript script,
                       const Tokenizer& tokenizer);

}  // namespace fluister
