#pragma once

#include <string>
#include <string_view>
#include <vector>

// The parsers of what users download or write, ready for any bytes.
namespace fluister {

struct FuzzTarget {
  // Returns whether the input was accepted. Throwing is a fault: the parser's own errors are caught.
  bool (*run)(std::string_view input);
  std::vector<std::string> (*seeds)();  // All are accepted.
};

// An input is a grammar, a zero byte, and a text to match.
extern const FuzzTarget kGrammarTarget;
// An input is a change to one file of a valid model: its number, an offset or a cut, and bytes to put there.
extern const FuzzTarget kModelTarget;

}  // namespace fluister
