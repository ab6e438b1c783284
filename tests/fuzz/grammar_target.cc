#include "fluister/error.h"
#include "fluister/text_file.h"
#include "fuzz/targets.h"
#include "whisper/search/grammar_matcher.h"

namespace fluister {
namespace {

bool read_grammar_input(std::string_view input) {
  const std::string_view source = input.substr(0, input.rfind('\0'));
  input.remove_prefix(std::min(input.size(), source.size() + 1));
  try {
    const Grammar grammar = parse_grammar(decode_text(source, "The grammar"), "");
    GrammarMatcher::Cursor cursor;
    GrammarMatcher(grammar).advance(cursor, input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> grammar_seeds() {
  using namespace std::string_literals;
  return {"# moves\r\nroot ::= (\" \" piece? [a-h] [1-8])+ \".\"\npiece ::= \"rook \" | \"king \"\0 rook a1 b2."s,
          "a ::= a a | \"(\" a \")\" | [^()\\]\\x00-\\u0020]* | \"\\U0001F600世\"\0(é(😀世))\xe4"s,
          "\xff\xfe"
          "a\0:\0:\0=\0\0"s};
}

}  // namespace

const FuzzTarget kGrammarTarget = {read_grammar_input, grammar_seeds};

}  // namespace fluister
