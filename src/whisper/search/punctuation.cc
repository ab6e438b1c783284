#include "whisper/search/punctuation.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace fluister {
namespace {

// Ordinary prose seldom runs longer than this without a mark.
constexpr float kUsualWords = 16;
constexpr float kNatsPerWord = 0.6f;
// A model that was fine-tuned to write no punctuation is further from it than this.
constexpr float kMaxNats = 10;

constexpr auto kMarks = std::to_array<std::string_view>(
    {".", ",", "?", "!", ";", ":", "。", "，", "、", "﹐", "﹑", "？", "！", "،", "؟", "।"});

// Chinese and Japanese have no spaces, so two of their characters count as a word.
float words_started_by(std::string_view bytes) {
  const auto starts_cjk = [](unsigned char byte) { return byte >= 0xe3 && byte <= 0xe9; };
  return (bytes.starts_with(' ') ? 1.0f : 0.0f) + 0.5f * static_cast<float>(std::ranges::count_if(bytes, starts_cjk));
}

}  // namespace

PunctuationBias::PunctuationBias(const Tokenizer& tokenizer) : tokenizer_(tokenizer) {
  for (const std::string_view mark : kMarks) {
    if (const std::vector<Token> tokens = tokenizer.encode(mark); tokens.size() == 1) marks_.push_back(tokens.front());
  }
}

float PunctuationBias::unpunctuated_words(std::span<const Token> tokens, float before) const {
  float words = 0;
  // The bytes of a mark can lie in several tokens, so this keeps the next three bytes.
  std::array<char, 3> ahead{};
  for (; !tokens.empty(); tokens = tokens.first(tokens.size() - 1)) {
    const std::string_view bytes = tokenizer_.bytes(tokens.back());
    for (std::size_t i = bytes.size(); i-- > 0;) {
      ahead = {bytes[i], ahead[0], ahead[1]};
      const std::string_view text(ahead.data(), ahead.size());
      if (std::ranges::any_of(kMarks, [&](std::string_view mark) { return text.starts_with(mark); })) return words;
    }
    words += words_started_by(bytes);
  }
  return words + before;
}

void PunctuationBias::apply(float words, std::span<float> logits) const {
  if (words <= kUsualWords) return;
  for (const Token mark : marks_) logits[mark] += std::min((words - kUsualWords) * kNatsPerWord, kMaxNats);
}

bool PunctuationBias::has_applied(std::span<const Token> tokens, float before) const {
  while (!tokens.empty() && unpunctuated_words(tokens, before) <= kUsualWords) tokens = tokens.first(tokens.size() - 1);
  return !tokens.empty();
}

}  // namespace fluister
