#include "whisper/prompting.h"

#include <algorithm>

#include "base/errors.h"
#include "text/normalization.h"

namespace fluister {
namespace {

// As the model writes text: on one line, and after a space.
std::vector<Token> tokens_of(const ModelDescription& model, std::string_view text) {
  const std::string line = normalize_prompt(text);
  return line.empty() ? std::vector<Token>() : model.tokenizer.encode(" " + line);
}

void warn_of_excess(const TranscribeOptions& options, const char* subject, std::size_t count, const char* end,
                    std::size_t room) {
  if (count > room) say(options.on_warning, "The {} {} tokens; only the {} {} are used.", subject, count, end, room);
}

}  // namespace

PreviousText::PreviousText(const ModelDescription& model, const TranscribeOptions& options)
    : hotwords_(tokens_of(model, options.hotwords)) {
  const int most = model.dimensions.decoder.positions / 2 - 1;
  room_ = std::min(most, options.max_context_tokens.value_or(most));
  const std::vector<Token> prompt = tokens_of(model, options.prompt);
  const std::size_t hotword_room = room_ - std::min(prompt.size(), room_ / 2);
  warn_of_excess(options, "hotwords have", hotwords_.size(), "first", hotword_room);
  hotwords_.resize(std::min(hotwords_.size(), hotword_room));
  room_ -= hotwords_.size();
  warn_of_excess(options, "prompt has", prompt.size(), "last", room_);
  append(prompt, std::nullopt);
  initial_ = tokens();
}

std::vector<Token> PreviousText::tokens() const {
  std::vector<Token> all = hotwords_;
  all.insert(all.end(), text_.begin(), text_.end());
  return all;
}

void PreviousText::append(std::span<const Token> tokens, std::optional<int> language) {
  if (language_ && language_ != language) clear();
  language_ = language;
  text_.insert(text_.end(), tokens.begin(), tokens.end());
  keep_last(room_);
}

void PreviousText::keep_last(std::size_t count) {
  text_.erase(text_.begin(), text_.end() - std::min(text_.size(), count));
}

std::vector<Token> prefix_tokens(const ModelDescription& model, const TranscribeOptions& options) {
  std::vector<Token> tokens = tokens_of(model, options.prefix);
  const std::size_t room = model.dimensions.decoder.positions / 4;
  warn_of_excess(options, "prefix has", tokens.size(), "first", room);
  tokens.resize(std::min(tokens.size(), room));
  return tokens;
}

}  // namespace fluister
