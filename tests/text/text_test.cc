#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "fluister/languages.h"
#include "support/throws_error.h"
#include "text/tokenizer.h"
#include "text/word_splitter.h"

namespace fluister {
namespace {

using testing::ElementsAre;
using Strings = std::vector<std::string>;

constexpr int kSpecialCount = 1608;

// The 256 bytes, then `merges` in order of rank.
Strings vocabulary_with(const Strings& merges) {
  Strings vocabulary;
  for (int byte = 0; byte < 256; ++byte) vocabulary.emplace_back(1, static_cast<char>(byte));
  vocabulary.insert(vocabulary.end(), merges.begin(), merges.end());
  return vocabulary;
}

Tokenizer tokenizer_with(const Strings& merges) {
  return {vocabulary_with(merges), 256 + static_cast<int>(merges.size()) + kSpecialCount};
}

// Has the vocabulary sizes of a real model. The last text token is empty, as in the multilingual vocabulary.
Tokenizer tokenizer_of_size(int ordinary_count, int size) {
  Strings vocabulary = vocabulary_with({});
  while (std::ssize(vocabulary) < ordinary_count - 1) vocabulary.push_back("w" + std::to_string(vocabulary.size()));
  vocabulary.emplace_back();
  return {vocabulary, size};
}

Strings spell(const Strings& merges, std::string_view text) {
  const Strings vocabulary = vocabulary_with(merges);
  Strings parts;
  for (const Token token : tokenizer_with(merges).encode(text)) parts.push_back(vocabulary.at(token));
  return parts;
}

// A naive implementation of BPE that follows the definition.
Strings spell_slowly(const Strings& merges, const std::string& word) {
  if (std::find(merges.begin(), merges.end(), word) != merges.end()) return {word};
  Strings parts;
  for (const char letter : word) parts.emplace_back(1, letter);
  const auto join_best_pair = [&] {
    for (const std::string& merge : merges) {
      const auto left = std::adjacent_find(parts.begin(), parts.end(),
                                           [&](const std::string& a, const std::string& b) { return a + b == merge; });
      if (left == parts.end()) continue;
      *left = merge;
      parts.erase(left + 1);
      return true;
    }
    return false;
  };
  while (join_best_pair()) continue;
  return parts;
}

TEST(Tokenizer, MergesByRankWhereLongestMatchWouldDiffer) {
  EXPECT_THAT(spell({"cd", "ab", "abc"}, "abcd"), ElementsAre("ab", "cd"));
  EXPECT_THAT(spell({"ab", "abc", "cd"}, "abcd"), ElementsAre("abc", "d"));
}

TEST(Tokenizer, MergesTheLeftmostOfEqualPairs) { EXPECT_THAT(spell({"aa"}, "aaa"), ElementsAre("aa", "a")); }

TEST(Tokenizer, UsesAWholeWordTokenThatNoMergeWouldReach) {
  EXPECT_THAT(spell({"abc"}, "abc"), ElementsAre("abc"));
  EXPECT_THAT(spell({"abc"}, "abcd"), ElementsAre("a", "b", "c", "d"));
}

TEST(Tokenizer, NeverMergesAcrossWords) { EXPECT_THAT(spell({"a ", " b"}, "a b"), ElementsAre("a", " b")); }

TEST(Tokenizer, AgreesWithTheDefinitionOnRandomVocabularies) {
  std::mt19937 random(1);
  const auto random_word = [&](std::size_t length) {
    std::string word;
    while (word.size() < length) word += static_cast<char>('a' + random() % 3);
    return word;
  };
  for (int round = 0; round < 200; ++round) {
    Strings merges(30);
    for (std::string& merge : merges) merge = random_word(2 + random() % 3);
    const std::string word = random_word(1 + random() % 40);
    ASSERT_EQ(spell(merges, word), spell_slowly(merges, word)) << word;
  }
}

TEST(Tokenizer, EncodesAHugeWordAndAHugeGap) {
  const Tokenizer tokenizer = tokenizer_with({"aa", "aaaa"});
  EXPECT_EQ(tokenizer.encode(std::string(400'000, 'a')), std::vector<Token>(100'000, 257));
  EXPECT_EQ(tokenizer.encode(std::string(400'000, ' ') + "a").size(), 400'001U);
}

TEST(Tokenizer, DecodesWhatItEncoded) {
  const Tokenizer tokenizer = tokenizer_with({"en", " en"});
  for (const std::string& text : Strings{"", " één en 音 😀\r\n", "<|endoftext|>", std::string("a\0b", 3)}) {
    EXPECT_EQ(tokenizer.decode(tokenizer.encode(text)), text);
  }
}

TEST(Tokenizer, RefusesTextThatIsNotUtf8) {
  const Tokenizer tokenizer = tokenizer_with({});
  EXPECT_THAT([&] { tokenizer.encode("caf\xe9 noir"); }, throws_error(ErrorKind::invalid_argument, "0xe9 at offset 3"));
  EXPECT_THAT([&] { tokenizer.encode("\xed\xa0\x80"); }, throws_error(ErrorKind::invalid_argument, "not UTF-8"));
}

TEST(Tokenizer, DecodingDropsSpecialTokensAndReplacesBrokenCharacters) {
  const Tokenizer tokenizer = tokenizer_with({});
  const Token timestamp = tokenizer.size() - 1;
  EXPECT_EQ(tokenizer.decode(std::vector<Token>{0xe9, timestamp, 0x9f, 0xb3, tokenizer.special().end_of_text}), "音");
  EXPECT_EQ(tokenizer.decode(std::vector<Token>{0xb3, 'a', 0xe9, 0x9f, 'b', 0xe9}), "\uFFFDa\uFFFDb\uFFFD");
  for (const Token token : {-1, tokenizer.size()}) {
    EXPECT_THAT([&] { tokenizer.decode({&token, 1}); }, throws_error(ErrorKind::invalid_argument, "no token"));
    EXPECT_THAT([&] { tokenizer.bytes(token); }, throws_error(ErrorKind::invalid_argument, "no token"));
  }
}

TEST(Tokenizer, NumbersSpecialTokensAsWhisperDoes) {
  const auto ids = [](const Tokenizer& tokenizer) {
    const SpecialTokens& s = tokenizer.special();
    return std::vector<int>{s.end_of_text, s.start_of_transcript, s.first_language, s.language_count,
                            s.translate,   s.transcribe,          s.start_of_lm,    s.start_of_previous,
                            s.no_speech,   s.no_timestamps,       s.first_timestamp};
  };
  const Tokenizer english = tokenizer_of_size(50256, 51864);
  const Tokenizer multilingual = tokenizer_of_size(50257, 51865);
  const Tokenizer large_v3 = tokenizer_of_size(50257, 51866);
  EXPECT_THAT(ids(english), ElementsAre(50256, 50257, 50258, 99, 50357, 50358, 50359, 50360, 50361, 50362, 50363));
  EXPECT_THAT(ids(multilingual), ElementsAre(50257, 50258, 50259, 99, 50358, 50359, 50360, 50361, 50362, 50363, 50364));
  EXPECT_THAT(ids(large_v3), ElementsAre(50257, 50258, 50259, 100, 50359, 50360, 50361, 50362, 50363, 50364, 50365));
  EXPECT_FALSE(english.multilingual());
  EXPECT_TRUE(multilingual.multilingual());
  EXPECT_TRUE(large_v3.multilingual());
  EXPECT_THAT(multilingual.encode(""), ElementsAre());
  EXPECT_EQ(multilingual.decode(std::vector<Token>{'a', 50256, 'b'}), "ab");
}

TEST(Tokenizer, RefusesAVocabularyThatIsNotWhispers) {
  for (const int size : {0, 256 + kSpecialCount - 1, 256 + kSpecialCount + 2}) {
    EXPECT_THAT([&] { Tokenizer(vocabulary_with({}), size); }, throws_error(ErrorKind::bad_model, "special"));
  }
  EXPECT_THAT([] { Tokenizer({"a"}, 1 + kSpecialCount).encode("ab"); }, throws_error(ErrorKind::bad_model, "0x62"));
}

TEST(Tokenizer, ListsTheTokensThatBeginAnnotations) {
  const std::vector<Token> tokens =
      tokenizer_with({" -", " '", " (", "--", "\xe2\x99", " \xe2\x99", " a"}).non_speech_tokens();
  EXPECT_TRUE(std::is_sorted(tokens.begin(), tokens.end()));
  EXPECT_THAT(tokens, testing::IsSupersetOf(std::vector<Token>{'(', '[', '"', 256, 257, 258, 259, 260, 261}));
  for (const Token spoken : std::vector<Token>{'-', '\'', ',', '.', '?', ' ', 0xe3, 262}) {
    EXPECT_THAT(tokens, testing::Not(testing::Contains(spoken)));
  }
}

TEST(WordSplitter, FollowsGpt2sPattern) {
  EXPECT_THAT(split_for_tokens("We'll pay 12,50€ I'M"),
              ElementsAre("We", "'ll", " pay", " 12", ",", "50", "€", " I", "'", "M"));
  EXPECT_THAT(split_for_tokens("a   één\n\n音声  "), ElementsAre("a", "  ", " één", "\n", "\n", "音声", "  "));
}

TEST(WordSplitter, WhiteSpaceFollowsUnicode) {
  for (const std::string space : {"\v", "\u0085", "\u00a0", "\u2028", "\u3000"}) {
    EXPECT_THAT(split_for_tokens("!" + space + "!"), ElementsAre("!", space, "!"));
  }
  for (const std::string other : {"\x1c", "\u180e", "\u200b"}) {
    EXPECT_THAT(split_for_tokens("!" + other + "!"), testing::SizeIs(1));
  }
}

TEST(Languages, AreInTheOrderOfTheirTokens) {
  EXPECT_EQ(language_code(0), "en");
  EXPECT_EQ(language_name(12), "dutch");
  EXPECT_EQ(language_code(kLanguageCount - 1), "yue");
  EXPECT_THAT([] { language_code(kLanguageCount); }, throws_error(ErrorKind::invalid_argument, "100"));
}

TEST(Languages, AreFoundByCodeNameOrAlias) {
  for (int language = 0; language < kLanguageCount; ++language) {
    EXPECT_EQ(find_language(language_code(language)), language);
    EXPECT_EQ(find_language(language_name(language)), language);
  }
  for (const char* dutch : {"NL", "Dutch", "Flemish"}) EXPECT_EQ(find_language(dutch), 12);
  EXPECT_EQ(language_code(find_language("Haitian Creole")), "ht");
}

TEST(Languages, AreFoundByTagLocaleOrOtherIsoCode) {
  for (const auto& [given, code] : {std::pair("en-US", "en"),
                                    {"PT_br", "pt"},
                                    {"zh-Hant-TW", "zh"},
                                    {"es-419", "es"},
                                    {"de_DE.UTF-8", "de"},
                                    {"zh-yue", "yue"},
                                    {"yue-HK", "yue"},
                                    {"nb-NO", "no"},
                                    {"nn", "nn"},
                                    {"jv", "jw"},
                                    {"iw", "he"},
                                    {"in", "id"},
                                    {"fil-PH", "tl"},
                                    {"cmn-Hans", "zh"},
                                    {"afr", "af"},
                                    {"dut", "nl"},
                                    {"nld", "nl"},
                                    {"zsm", "ms"}}) {
    EXPECT_EQ(language_code(find_language(given)), code) << given;
  }
  for (const char* wrong : {"xx-US", "en-", "-US", "no-such-language", "en.txt", "eng=en"})
    EXPECT_THAT([&] { find_language(wrong); }, throws_error(ErrorKind::invalid_argument, wrong));
}

TEST(Languages, AnUnknownOneIsAnsweredWithTheChoices) {
  EXPECT_THAT([] { find_language("Klingon"); }, throws_error(ErrorKind::invalid_argument, "'Klingon'"));
  EXPECT_THAT([] { find_language(""); }, throws_error(ErrorKind::invalid_argument, "af am ar"));
}

}  // namespace
}  // namespace fluister
