#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/transcript.h"

namespace fluister::parakeet {

// The text of each token, and what that shows of the model's languages.
class Vocabulary {
 public:
  // Throws if the pieces are not whole characters.
  explicit Vocabulary(std::span<const std::string> pieces);

  // A token that starts a word starts with a space. A tag such as <unk>, the blank and any other id have no text.
  std::string_view text(Token token) const;
  std::optional<Token> find(std::string_view text) const;

  // NVIDIA's multilingual vocabulary has 25 languages, and one of plain ASCII has English. Any other may have any.
  const std::vector<int>& languages() const { return languages_; }

  // The tokens without text, and those with a letter of another script than that of `language`. Empty if that script
  // is not known.
  std::vector<Token> foreign_to(int language) const;

 private:
  std::vector<std::string> texts_;
  std::map<std::string, Token, std::less<>> tokens_;
  std::vector<int> languages_;
};

}  // namespace fluister::parakeet
