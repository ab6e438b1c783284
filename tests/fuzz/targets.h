#pragma once

#include <string>
#include <string_view>
#include <vector>

// A parser of files that users download or write. It must handle any bytes.
namespace fluister {

struct FuzzTarget {
  // Returns whether the input was accepted. It catches the parser's own errors, so any exception is a bug.
  bool (*run)(std::string_view input);
  std::vector<std::string> (*seeds)();  // Inputs that are all accepted.
};

// An input is a grammar, a zero byte, and a text to match.
extern const FuzzTarget kGrammarTarget;
// An input is a change to one file of a valid model: the file's number, whether to truncate it, an offset, and the
// bytes to write there.
extern const FuzzTarget kModelTarget;
// The same, for the files of a Parakeet model.
extern const FuzzTarget kParakeetTarget;
// An input is a byte that says what follows: an ONNX file, a pickle to put in a PyTorch file, or a whole PyTorch file.
extern const FuzzTarget kSpeakersTarget;

}  // namespace fluister
