#include <gmock/gmock.h>

#include <random>

#include "fluister/output.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

Transcript parsed(std::string_view json) { return parse_transcript(json, "a.json"); }

TEST(JsonReader, KeepsEveryKeyOfTheFirstRelease) {
  const std::string keys =
      R"({"text":" Hi. Ja.","segments":[{"id":0,"seek":0,"start":0.0,"end":1.0,"text":" Hi.","tokens":[50364,7],)"
      R"("temperature":0.2,"avg_logprob":-0.25,"compression_ratio":1.5,"no_speech_prob":0.125,)"
      R"("words":[{"word":" Hi.","start":0.0,"end":1.0,"probability":0.75}],"language":"en","channel":0,"speaker_turn":true},)"
      R"({"id":1,"seek":300,"start":3.0,"end":4.0,"text":" Ja.","tokens":[8],"temperature":0.0,"avg_logprob":-1.0,)"
      R"("compression_ratio":1.0,"no_speech_prob":0.5,"words":[{"word":" Ja.","start":3.0,"end":4.0,"probability":0.5}],)"
      R"("language":"nl","channel":1}],"language":"en","duration":9.5,"placement":{"encode":"vulkan:0","decode":"cpu"},)"
      R"("skipped":2.5,"doubts":[{"start":5.0,"end":6.0,"reason":"no_speech","left_out":" Bye.","channel":1}])";
  EXPECT_EQ(format_transcript(parsed(keys + "}"), OutputFormat::json), keys + ",\"version\":1}\n");
}

TEST(JsonReader, NeedsOnlyTheTimesAndTextsOfSegments) {
  const Transcript transcript = parsed(R"({"segments":[{"start":1,"end":3,"text":" Hello."}]})");
  EXPECT_EQ(format_transcript(transcript, OutputFormat::srt), "1\n00:00:01,000 --> 00:00:03,000\nHello.\n\n");
}

TEST(JsonReader, ACorrectedTextWinsAndOnlyItsNewWordsAreTimedAnew) {
  const Transcript transcript = parsed(R"({"text":" The mourning train","segments":[
      {"start":0,"end":4,"text":" The very late train","words":[
        {"word":" The","start":0,"end":1,"probability":0.5},{"word":" mourning","start":1,"end":3,"probability":0.25},
        {"word":" train","start":3,"end":4,"probability":0.75}]}]})");
  EXPECT_EQ(transcript.text, " The very late train");
  EXPECT_THAT(transcript.segments.at(0).words,
              ElementsAre(FieldsAre(" The", 0, 1, 0.5), FieldsAre(" very", 1, 2, 1), FieldsAre(" late", 2, 3, 1),
                          FieldsAre(" train", 3, 4, 0.75)));
}

TEST(JsonReader, ACorrectionOfTheWholeTextAloneGetsAWarning) {
  std::string warning;
  parse_transcript(R"({"text":" Corrected.","segments":[{"start":0,"end":1,"text":" Old."}]})", "a.json",
                   [&](std::string_view message) { warning = message; });
  EXPECT_THAT(std::exchange(warning, ""), testing::HasSubstr("The segments are used"));
  const std::string segments =
      R"(","segments":[{"start":0,"end":1,"text":" New.","words":[{"word":" Old.","start":0,"end":1}]}]})";
  for (const char* whole : {" Old.", " New.", " Other."})
    parse_transcript(R"({"text":")" + (whole + segments), whole, [&](std::string_view message) { warning += message; });
  EXPECT_THAT(warning, testing::StartsWith("In  Other."));
}

TEST(JsonReader, NamesWhatIsWrong) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {"", "a.json is not a transcript"},
           {"[]", "no \"segments\""},
           {R"({"segments":[],"version":2})", "Update fluister"},
           {R"({"segments":[{"start":0,"text":""}]})", "segment 0: key 'end' not found"},
           {R"({"segments":[{"start":"0:01","end":2,"text":""}]})", "\"start\" must be a number"},
           {R"({"segments":[{"start":-1,"end":0,"text":""}]})", "not a valid time"},
           {std::string(100'000, '['), "nested too deeply"}}) {
    EXPECT_THAT([&json = text] { parsed(json); }, throws_error(ErrorKind::invalid_argument, cause));
  }
}

TEST(JsonReader, RandomTranscriptsConvertAsTheyAreWrittenDirectly) {
  const std::vector<std::string> pieces = {" a", " the", " word,", " end.", "世", "界。", " <b>&", " Name"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    Transcript transcript = {.language = "en"};
    for (int id = 0; id < 12; ++id) {
      Segment& segment = transcript.segments.emplace_back(
          Segment{.id = id, .start = transcript.duration, .speaker = random() % 3 == 0 ? "A" : "B"});
      for (auto words = 1 + random() % 9; words > 0; --words) {
        const double start = transcript.duration + (random() % 9 == 0 ? 3 : 0);
        segment.end = transcript.duration = start + static_cast<double>(random() % 30) / 50;
        segment.text +=
            segment.words.emplace_back(TimedText{pieces[random() % pieces.size()], start, segment.end}).text;
      }
      transcript.text += segment.text;
    }
    const Transcript read = parsed(format_transcript(transcript, OutputFormat::json));
    for (const char* name : {"txt", "srt", "vtt", "tsv", "json", "lrc", "csv", "rttm", "md", "docx", "html"}) {
      const OutputFormat format = parse_output_format(name);
      ASSERT_EQ(format_transcript(read, format), format_transcript(transcript, format)) << name;
    }
  }
}

}  // namespace
}  // namespace fluister
