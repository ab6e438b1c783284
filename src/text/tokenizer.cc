#include "text/tokenizer.h"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <set>
#include <utility>

#include "base/errors.h"
#include "fluister/languages.h"
#include "text/word_splitter.h"
#include "text/words.h"

namespace fluister {
namespace {

constexpr int kEnglishOnlySize = 51864;
constexpr int kTimestampCount = 1501;
constexpr int kControlTokenCount = 8;

SpecialTokens lay_out_special_tokens(int ordinary_count, int vocabulary_size) {
  const std::int64_t special_count = std::int64_t{vocabulary_size} - ordinary_count;
  const std::int64_t language_count = special_count - kControlTokenCount - kTimestampCount;
  if (language_count != kLanguageCount && language_count != kLanguageCount - 1) {
    constexpr int kMax = kControlTokenCount + kTimestampCount + kLanguageCount;
    fail(ErrorKind::bad_model,
         "The model has {} tokens, of which {} are ordinary, but Whisper has {} or {} special ones. "
         "Use a model with one of Whisper's own vocabularies.",
         vocabulary_size, ordinary_count, kMax - 1, kMax);
  }
  const Token after_languages = ordinary_count + 2 + static_cast<int>(language_count);
  return {
      .end_of_text = ordinary_count,
      .start_of_transcript = ordinary_count + 1,
      .first_language = ordinary_count + 2,
      .language_count = static_cast<int>(language_count),
      .translate = after_languages,
      .transcribe = after_languages + 1,
      .start_of_lm = after_languages + 2,
      .start_of_previous = after_languages + 3,
      .no_speech = after_languages + 4,
      .no_timestamps = after_languages + 5,
      .first_timestamp = after_languages + 6,
  };
}

constexpr std::string_view kAnnotationMarks[] = {
    "\"",  "#",  "(",  ")",  "*",   "+",  "/",  ":",   ";",   "<",  "=",  ">",  "@",  "[",   "\\",  "]",
    "^",   "_",  "`",  "{",  "|",   "}",  "~",  "「",  "」",  "『", "』", "<<", ">>", "<<<", ">>>", "--",
    "---", "-(", "-[", "('", "(\"", "((", "))", "(((", ")))", "[[", "]]", "{{", "}}", "♪♪",  "♪♪♪"};
constexpr std::string_view kMusicSigns[] = {"♩", "♪", "♫", "♬", "♭", "♮", "♯"};

}  // namespace

Tokenizer::Tokenizer(std::vector<std::string> vocabulary, int vocabulary_size)
    : encoder_(std::move(vocabulary)),
      special_(lay_out_special_tokens(encoder_.size(), vocabulary_size)),
      size_(vocabulary_size) {}

bool Tokenizer::multilingual() const { return size() != kEnglishOnlySize; }

std::vector<Token> Tokenizer::encode(std::string_view text) const {
  if (const auto invalid = utf8::find_invalid(text.begin(), text.end()); invalid != text.end()) {
    fail(ErrorKind::invalid_argument,
         "The text is not UTF-8: it has the byte 0x{:02x} at offset {}. Convert it to UTF-8.",
         static_cast<unsigned char>(*invalid), invalid - text.begin());
  }
  std::vector<Token> tokens;
  for (const std::string_view word : split_for_tokens(text)) encoder_.append_tokens(word, tokens);
  return tokens;
}

std::string Tokenizer::decode(std::span<const Token> tokens) const {
  std::string joined;
  for (const Token token : tokens) joined += bytes(token);
  std::string text;
  utf8::replace_invalid(joined.begin(), joined.end(), std::back_inserter(text));
  return text;
}

std::string_view Tokenizer::bytes(Token token) const {
  if (token < 0 || token >= size()) {
    fail(ErrorKind::invalid_argument, "This model has no token {}. Use 0 to {}.", token, size() - 1);
  }
  return token < special().end_of_text ? std::string_view(encoder_.bytes(token)) : std::string_view();
}

std::vector<std::string> Tokenizer::spell(std::span<const Token> tokens) const {
  const auto starts_character = [&](Token token) { return !bytes(token).empty() && !is_continuation(bytes(token)[0]); };
  std::vector<std::string> texts(tokens.size());
  for (auto first = tokens.begin(); first != tokens.end();) {
    const auto end = std::find_if(first + 1, tokens.end(), starts_character);
    texts[first - tokens.begin()] = decode({first, end});
    first = end;
  }
  return texts;
}

std::vector<Token> Tokenizer::non_speech_tokens() const {
  // Hyphens and apostrophes may stand inside a word, but not begin one.
  std::set<Token> found = {encode(" -").front(), encode(" '").front()};
  for (const std::string_view space : {"", " "}) {
    for (const std::string_view mark : kAnnotationMarks) {
      const std::vector<Token> tokens = encode(std::string(space).append(mark));
      if (tokens.size() == 1) found.insert(tokens.front());
    }
    // If a sign takes several tokens, its first token is suppressed. The bytes of that token are shared only with other
    // symbols.
    for (const std::string_view sign : kMusicSigns) found.insert(encode(std::string(space).append(sign)).front());
  }
  return {found.begin(), found.end()};
}

}  // namespace fluister
