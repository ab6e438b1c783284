#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

namespace fluister {

// A regular expression over Unicode text, which must be valid UTF-8. Threads may share one.
class Pattern {
 public:
  enum class Extent { start, whole };  // Whether the pattern must match a prefix of the text, or all of it.

  explicit Pattern(std::string_view source, Extent extent = Extent::start);
  ~Pattern();

  // The length of the match in bytes. None if there is no match.
  std::optional<std::size_t> match_length(std::string_view text) const;
  bool matches(std::string_view text) const { return match_length(text).has_value(); }

 private:
  struct Code;
  std::unique_ptr<const Code> code_;
};

}  // namespace fluister
