#include "text/words.h"

#include <gmock/gmock.h>

#include "fluister/text_file.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::FieldsAre;

// Each piece takes a second.
std::vector<TimedText> join(std::initializer_list<const char*> texts) {
  std::vector<TimedText> pieces;
  for (const char* text : texts) {
    const auto start = static_cast<double>(pieces.size());
    pieces.push_back({text, start, start + 1, start / 8});
  }
  return join_into_words(pieces);
}

std::string joined(std::initializer_list<const char*> texts) {
  std::string all;
  for (const TimedText& word : join(texts)) all += word.text + '|';
  return all;
}

TEST(Words, PunctuationBelongsToAWordButNotToItsTime) {
  EXPECT_THAT(join({"", " \"", "Wel", "come", "!\"", " she", ""}),
              ElementsAre(FieldsAre(" \"Welcome!\"", 2, 4, 0.3125), FieldsAre(" she", 5, 6, 0.625)));
  EXPECT_EQ(joined({" well", "-", "known", " 3", ".", "5", " &", " don", "'t", " ?"}), " well-known| 3.5| &| don't ?|");
}

TEST(Words, ScriptsWithoutSpacesHaveAWordForEachPiece) {
  EXPECT_EQ(joined({"我们", "用", "Lin", "ux", "。", "「", "好", "」"}), "我们|用|Linux。|「好」|");
  EXPECT_EQ(joined({"เ", "ข", "า", "ม", "ี"}), "เขา|มี|");
  EXPECT_EQ(joined({" 안", "녕", " 하", "세요"}), " 안녕| 하세요|");
}

TEST(TextFile, WindowsEncodingsDecodeToTheSameText) {
  for (const std::string& bytes : {"é\n世\n"s, "\xef\xbb\xbfé\r\n世\r\n"s, "é\r世\r"s,
                                   "\xff\xfe\xe9\0\r\0\n\0\x16\x4e\r\0\n\0"s, "\xfe\xff\0\xe9\0\n\x4e\x16\0\n"s}) {
    EXPECT_EQ(decode_text(bytes, "f"), "é\n世\n");
  }
}

TEST(TextFile, OtherEncodingsAreRefusedWithTheLineNumber) {
  for (const std::string& bytes : {"a\ncaf\xe9"s, "a\nb\0"s, "\xff\xfe\n\0\0\xd8"s, "\xff\xfe\n\0b"s}) {
    EXPECT_THAT([&] { decode_text(bytes, "f"); }, throws_error(ErrorKind::file, "f is not UTF-8 text, at line 2"));
  }
  const TemporaryFolder folder;
  EXPECT_THAT([&] { read_text_file(folder / "none"); },
              throws_error(ErrorKind::file, std::make_error_code(std::errc::no_such_file_or_directory).message()));
  EXPECT_THAT([&] { read_text_file(folder.path()); },
              throws_error(ErrorKind::file, std::make_error_code(std::errc::is_a_directory).message()));
}

}  // namespace
}  // namespace fluister
