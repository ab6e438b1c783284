#include <gmock/gmock.h>
#include <zip.h>

#include <pugixml.hpp>

#include "fluister/output.h"
#include "support/temporary_folder.h"

namespace fluister {
namespace {

using testing::ElementsAre;

Transcript interview() {
  return {.segments = {{.start = 0, .end = 2, .text = " Is *this* <b>", .speaker = "Ann & Co"},
                       {.start = 2, .end = 3, .text = " so?", .speaker = "Ann & Co"},
                       {.start = 3, .end = 4, .text = " Yes.\x01", .speaker = "Bo"},
                       {.start = 3700, .end = 3701, .text = " [a](b)", .speaker = "Bo"}},
          .language = "en",
          .recording = "</title> #1"};
}

std::vector<std::string> texts_in(const std::string& xml, const char* path) {
  pugi::xml_document document;
  EXPECT_TRUE(document.load_string(xml.c_str()));
  std::vector<std::string> texts;
  for (const pugi::xpath_node& found : document.select_nodes(path)) texts.emplace_back(found.node().text().get());
  return texts;
}

TEST(Documents, ParagraphsBreakAtSpeakersAndPauses) {
  EXPECT_EQ(format_transcript(interview(), OutputFormat::txt, {.paragraphs = true}),
            "</title> #1\n\n[0:00] Ann & Co: Is *this* <b> so?\n\n[0:03] Bo: Yes.\n\n[1:01:40] Bo: [a](b)\n");
}

TEST(Documents, ALongMonologueBreaksAtSentences) {
  Transcript talk;
  for (int i = 0; i < 30; ++i)
    talk.segments.push_back({.start = 4.0 * i, .end = 4.0 * (i + 1), .text = i % 2 == 0 ? " So" : " on."});
  mark_paragraphs(talk);
  std::vector<double> starts;
  for (const Segment& segment : talk.segments) {
    if (segment.starts_paragraph) starts.push_back(segment.start);
  }
  EXPECT_THAT(starts, ElementsAre(0, 56, 112));
}

TEST(Documents, MarkdownEscapesItsMarkup) {
  EXPECT_EQ(format_transcript(interview(), OutputFormat::md), R"(# \</title\> \#1

\[0:00\] **Ann \& Co:** Is \*this\* \<b\> so?

\[0:03\] **Bo:** Yes.

\[1:01:40\] **Bo:** \[a\](b)
)");
}

TEST(Documents, TextStaysTextInHtml) {
  const std::string html = format_transcript(interview(), OutputFormat::html);
  EXPECT_THAT(texts_in(html, "//title | //p"), ElementsAre("</title> #1", "Is *this* <b> so?", "Yes.", "[a](b)"));
}

TEST(Documents, ADocxFileIsAZipFileWithTheText) {
  const TemporaryFolder folder;
  write_transcript(interview(), OutputFormat::docx, folder / "a.docx");
  const std::unique_ptr<zip_t, void (*)(zip_t*)> zip(
      zip_open((folder / "a.docx").string().c_str(), ZIP_CHECKCONS, nullptr), zip_discard);
  ASSERT_NE(zip, nullptr);
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> part(zip_fopen(zip.get(), "word/document.xml", 0),
                                                               zip_fclose);
  ASSERT_NE(part, nullptr);
  std::string xml(1 << 16, '\0');
  xml.resize(zip_fread(part.get(), xml.data(), xml.size()));
  EXPECT_THAT(texts_in(xml, "//w:t"), ElementsAre("</title> #1", "0:00", " Ann & Co", "Is *this* <b> so?", "0:03",
                                                  " Bo", "Yes.", "1:01:40", " Bo", "[a](b)"));
}

}  // namespace
}  // namespace fluister
