#include "whisper/language/chinese.h"

#include <string>
#include <utility>

#include "fluister/languages.h"
#include "text/words.h"

namespace fluister {

std::optional<ChineseScript> script_for(int language, const TranscribeOptions& options) {
  const std::string_view code = language_code(language);
  if ((code != "zh" && code != "yue") || options.task == Task::translate) return std::nullopt;
  const std::optional<ChineseScript> asked = script_of_tag(options.language);
  if (asked || options.sequential || !options.grammar.empty()) return asked;
  return script_of_text(options.prompt + options.hotwords + options.prefix)
      .value_or(code == "zh" ? ChineseScript::simplified : ChineseScript::traditional);
}

// "This is simplified (traditional) Chinese, please listen to what follows."
std::string_view prompt_for(ChineseScript script) {
  return script == ChineseScript::traditional ? "這是繁體中文，請聽後面的內容。" : "这是简体中文，请听后面的内容。";
}

void convert_to_script(Attempt& attempt, std::vector<int>& token_frames, ChineseScript script,
                       const Tokenizer& tokenizer) {
  const std::vector<Token> tokens = std::exchange(attempt.tokens, {});
  const std::vector<float> probabilities = std::exchange(attempt.probabilities, {});
  const std::vector<int> frames = std::exchange(token_frames, {});
  const auto continues_character = [&](Token token) {
    const std::string_view bytes = tokenizer.bytes(token);
    return !bytes.empty() && is_continuation(bytes.front());
  };
  // Tokens can end within a character, so they are converted in runs that hold whole characters.
  for (std::size_t begin = 0, end = 1; begin < tokens.size(); begin = end++) {
    while (end < tokens.size() && !tokenizer.bytes(tokens[begin]).empty() && continues_character(tokens[end])) ++end;
    std::vector<Token> run(&tokens[begin], &tokens[end - 1] + 1);
    const std::string text = tokenizer.decode(run);
    if (const std::string converted = convert_to_script(text, script); converted != text)
      run = tokenizer.encode(converted);
    for (std::size_t i = 0; i < run.size(); ++i) {
      const std::size_t source = begin + i * (end - begin) / run.size();
      attempt.tokens.push_back(run[i]);
      attempt.probabilities.push_back(probabilities[source]);
      if (source + 1 < frames.size()) token_frames.push_back(frames[source]);
    }
  }
  if (!frames.empty()) token_frames.push_back(frames.back());
}

}  // namespace fluister
