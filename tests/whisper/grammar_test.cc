#include "support/throws_error.h"
#include "whisper/search/grammar_matcher.h"

namespace fluister {
namespace {

bool allows(std::string_view source, std::string_view beginning, std::string_view rule = "") {
  const Grammar grammar = parse_grammar(source, rule);
  GrammarMatcher::Cursor cursor;
  return GrammarMatcher(grammar).advance(cursor, beginning);
}

TEST(Grammar, HasTextSetsGroupsRepeatsAndComments) {
  const char* chess =
      "# A comment\r\npiece ::= \"rook\" |\r\n \"king\"\r\n\r\nroot ::= (\" \" (piece \" to \"?)?  # more\r\n [a-h] "
      "[1-8])+ \".\"";
  for (const char* text : {"", " ro", " rook to b4 f3.", " kinga1"}) EXPECT_TRUE(allows(chess, text)) << text;
  for (const char* text : {".", " rook to b9", " a1. ", "rook"}) EXPECT_FALSE(allows(chess, text)) << text;
  EXPECT_TRUE(allows(chess, "rook", "piece"));
  EXPECT_TRUE(allows(R"(first ::= "ab"* [^a-c\]] "\x41\u4e16\"")", "ababéA世\""));
  EXPECT_FALSE(allows(R"(first ::= "ab"* [^a-c\]])", "ab]"));
}

TEST(Grammar, MayRecurseInAnyWayAndBeEmpty) {
  const char* brackets = R"g(root ::= root root | "(" root ")" | "")g";
  EXPECT_TRUE(allows(brackets, "(()(()))("));
  EXPECT_FALSE(allows(brackets, "(()))"));
  EXPECT_FALSE(allows("root ::= root", "a"));
  EXPECT_TRUE(allows(R"(root ::= (""*)* "a"? "a"? "b")", "ab"));
}

TEST(Grammar, ACharacterMayComeByteByByte) {
  const char* world = R"(root ::= "世" | [α-ω])";
  for (const char* bytes : {"\xe4", "\xe4\xb8", "\xce"}) EXPECT_TRUE(allows(world, bytes));
  for (const char* bytes : {"\xe5", "\xe4\xb9", "\xe0", "\xb8", "\xe4z", "\xf0"}) EXPECT_FALSE(allows(world, bytes));
}

TEST(Grammar, AnErrorNamesItsLine) {
  const std::string deep = "root ::= " + std::string(100, '(');
  for (const auto& [source, message] : {std::pair{"root ::= a\na ::= \"x", "a closing quote, at line 2"},
                                        {"\nroot ::= other", "the rule 'other', at line 2"},
                                        {"root = \"a\"", "'::='"},
                                        {"root ::= “a”", "straight quotes"},
                                        {"root ::= *", "something to repeat"},
                                        {"root ::= [z-a]", "lowest"},
                                        {"root ::= \"\\u12\"", "4 hexadecimal"},
                                        {"a ::= \"\"\na ::= \"\"", "not two"},
                                        {"# nothing", "no rules"},
                                        {deep.c_str(), "64 deep"}}) {
    const std::string text = source;
    EXPECT_THAT([&] { parse_grammar(text, ""); }, throws_error(ErrorKind::invalid_argument, message));
  }
}

}  // namespace
}  // namespace fluister
