#include "fluister/output.h"

#include <gmock/gmock.h>

#include <random>

#include "base/files.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using testing::HasSubstr;

Transcript two_cues() {
  return {.segments = {{.start = 0, .end = 4.02, .text = " Hello there."},
                       {.start = 4.02, .end = 5, .text = " \n"},
                       {.start = 3599.9996, .end = 3605.5, .text = " Grüße, 世界"}}};
}

std::string formatted(const std::string& text, OutputFormat format) {
  return format_transcript({.segments = {{.start = 0, .end = 1, .text = text}}}, format);
}

TEST(Output, TxtHasALineForEachSegmentWithText) {
  EXPECT_EQ(format_transcript(two_cues(), OutputFormat::txt), "Hello there.\nGrüße, 世界\n");
}

TEST(Output, SrtNumbersOnlyTheCuesThatItWrites) {
  EXPECT_EQ(format_transcript(two_cues(), OutputFormat::srt),
            "1\n00:00:00,000 --> 00:00:04,020\nHello there.\n\n2\n01:00:00,000 --> 01:00:05,500\nGrüße, 世界\n\n");
}

TEST(Output, VttHasHoursOnlyWhereNeeded) {
  EXPECT_EQ(format_transcript(two_cues(), OutputFormat::vtt),
            "WEBVTT\n\n00:00.000 --> 00:04.020\nHello there.\n\n01:00:00.000 --> 01:00:05.500\nGrüße, 世界\n\n");
}

TEST(Output, TsvHasWholeMilliseconds) {
  EXPECT_EQ(format_transcript(two_cues(), OutputFormat::tsv),
            "start\tend\ttext\n0\t4020\tHello there.\n3600000\t3605500\tGrüße, 世界\n");
}

Transcript two_speakers() {
  return {.segments = {{.start = 0,
                        .end = 1,
                        .text = " Is it",
                        .words = {{" Is", 0, 0.5, 1}, {" it", 0.5, 1, 1}},
                        .speaker = "Ann Lee"},
                       {.start = 1, .end = 2, .text = " so", .speaker = "=<B>"}},
          .turns = {{0, 1.25, "Ann Lee"}, {1, 2, "=<B>"}},
          .recording = "our talk"};
}

TEST(Output, EveryFormatShowsTheSpeakersAsPlainText) {
  const auto as = [](OutputFormat format) { return format_transcript(two_speakers(), format); };
  EXPECT_EQ(as(OutputFormat::txt), "[Ann Lee] Is it\n[=<B>] so\n");
  EXPECT_EQ(as(OutputFormat::vtt),
            "WEBVTT\n\n00:00.000 --> 00:00.916\n<v Ann Lee>Is it\n\n00:01.000 --> 00:02.000\n<v =&lt;B&gt;>so\n\n");
  EXPECT_THAT(as(OutputFormat::srt),
              HasSubstr("[Ann Lee] Is it\n\n2\n00:00:01,000 --> 00:00:02,000\n[=<\u2060B>] so\n"));
  EXPECT_EQ(as(OutputFormat::tsv), "start\tend\tspeaker\ttext\n0\t1000\tAnn Lee\tIs it\n1000\t2000\t'=<B>\tso\n");
  EXPECT_EQ(as(OutputFormat::rttm),
            "SPEAKER our_talk 1 0.000 1.250 <NA> <NA> Ann_Lee <NA> <NA>\n"
            "SPEAKER our_talk 1 1.000 1.000 <NA> <NA> =<B> <NA> <NA>\n");
  EXPECT_THAT(as(OutputFormat::json), HasSubstr(R"("probability":1.0,"speaker":"Ann Lee"}],"speaker":"Ann Lee"})"));
  EXPECT_THAT(as(OutputFormat::json), HasSubstr(R"("turns":[{"start":0.0,"end":1.25,"speaker":"Ann Lee"},)"));
}

TEST(Output, JsonHasWhispersKeysAndRawUtf8) {
  const Segment segment = {.id = 1,
                           .seek = 3000,
                           .start = 30,
                           .end = 31.5,
                           .text = " \"世界\"\n",
                           .tokens = {50364, 7},
                           .temperature = 0.2,
                           .average_log_probability = -0.25,
                           .compression_ratio = 1.5,
                           .no_speech_probability = 0.125};
  EXPECT_EQ(
      format_transcript(
          {.text = "é", .segments = {segment}, .language = "zh", .duration = 32, .placement = {"onednn:gpu", "cpu"}},
          OutputFormat::json),
      R"({"text":"é","segments":[{"id":1,"seek":3000,"start":30.0,"end":31.5,"text":" \"世界\"\n",)"
      R"("tokens":[50364,7],"temperature":0.2,"avg_logprob":-0.25,"compression_ratio":1.5,)"
      R"("no_speech_prob":0.125}],"language":"zh","duration":32.0,)"
      R"("placement":{"encode":"onednn:gpu","decode":"cpu"},"skipped":0.0,"doubts":[],"version":1})"
      "\n");
}

TEST(Output, JsonKeepsEmptySegmentsAndEscapesEveryControlCharacter) {
  EXPECT_THAT(formatted("", OutputFormat::json), HasSubstr(R"("end":1.0,"text":"","tokens":[])"));
  EXPECT_THAT(formatted("\x1b\x7f\xc2\x9b\u2028", OutputFormat::json), HasSubstr(R"("\u001b\u007f\u009b\u2028")"));
  EXPECT_THAT(formatted("cut \xe4\xb8", OutputFormat::json), HasSubstr("\"cut \ufffd\""));
}

TEST(Output, AnEmptyTranscriptGivesValidFiles) {
  EXPECT_EQ(format_transcript({}, OutputFormat::txt), "");
  EXPECT_EQ(format_transcript({}, OutputFormat::srt), "");
  EXPECT_EQ(format_transcript({}, OutputFormat::vtt), "WEBVTT\n\n");
  EXPECT_EQ(format_transcript({}, OutputFormat::tsv), "start\tend\ttext\n");
  EXPECT_EQ(format_transcript({}, OutputFormat::json),
            R"({"text":"","segments":[],"language":"","duration":0.0,"placement":{"encode":"","decode":""},)"
            R"("skipped":0.0,"doubts":[],"version":1})"
            "\n");
}

TEST(Output, MarkupInTextStaysText) {
  EXPECT_THAT(formatted("a --> b ----> c -- d", OutputFormat::srt), HasSubstr("\na -> b -> c -- d\n"));
  EXPECT_THAT(formatted("<b>R&D --> &lt;", OutputFormat::vtt), HasSubstr("\n&lt;b&gt;R&amp;D --&gt; &amp;lt;\n"));
}

TEST(Output, FormatsWithoutEscapesGetNoTagsFromText) {
  EXPECT_EQ(escape_text("<i>{\\an8}", OutputFormat::srt), "<\u2060i>{\u2060\\\u2060an8}");
  EXPECT_EQ(formatted("[00:09.00] a", OutputFormat::lrc), "[00:00.00][\u206000:09.00] a\n[00:01.00]\n");
}

TEST(Output, ACsvCellIsQuotedAndIsNotAFormula) {
  EXPECT_EQ(formatted(" =a, \"b\"\n", OutputFormat::csv), "start,end,text\n0,1000,\"'=a, \"\"b\"\"\"\n");
}

TEST(Output, ChannelsAreLabelledInEveryFormat) {
  const Transcript call = {.segments = {{.start = 0, .end = 1, .text = " Hi.", .channel = 1}}};
  for (const auto& [format, part] : {std::pair{OutputFormat::txt, "[Channel 1] Hi."},
                                     {OutputFormat::srt, "\n[Channel 1] Hi."},
                                     {OutputFormat::vtt, "<v Channel 1>Hi."},
                                     {OutputFormat::lrc, "][\u2060Channel 1] Hi."},
                                     {OutputFormat::json, R"("channel":1)"},
                                     {OutputFormat::tsv, "end\tchannel\ttext\n0\t1000\t1\tHi."},
                                     {OutputFormat::csv, "0,1000,1,\"Hi.\""}}) {
    EXPECT_THAT(format_transcript(call, format), HasSubstr(part));
  }
}

TEST(Output, TracksAreLabelledBeforeChannels) {
  Transcript film = {.segments = {{.start = 0, .end = 1, .text = " Hi.", .track = 2}}};
  EXPECT_EQ(format_transcript(film, OutputFormat::txt), "[Track 2] Hi.\n");
  EXPECT_EQ(format_transcript(film, OutputFormat::tsv), "start\tend\ttrack\ttext\n0\t1000\t2\tHi.\n");
  film.segments[0].channel = 1;
  for (const auto& [format, part] : {std::pair{OutputFormat::srt, "\n[Track 2, Channel 1] Hi."},
                                     {OutputFormat::vtt, "<v Track 2, Channel 1>Hi."},
                                     {OutputFormat::json, R"("track":2,"channel":1)"},
                                     {OutputFormat::csv, "track,channel,text\n0,1000,2,1,\"Hi.\""}}) {
    EXPECT_THAT(format_transcript(film, format), HasSubstr(part));
  }
}

TEST(Output, JsonHasWordsAndDoubts) {
  const Transcript transcript = {.segments = {{.text = " Hi", .words = {{" Hi", 1, 1.5, 0.25}}}, {}},
                                 .doubts = {{2, 3, Doubt::Reason::no_speech, " You"}}};
  EXPECT_THAT(
      format_transcript(transcript, OutputFormat::json),
      testing::AllOf(HasSubstr(R"("words":[{"word":" Hi","start":1.0,"end":1.5,"probability":0.25}])"),
                     HasSubstr(R"("words":[])"),
                     HasSubstr(R"("doubts":[{"start":2.0,"end":3.0,"reason":"no_speech","left_out":" You"}])")));
}

TEST(Output, ATsvCellIsNeitherAFormulaNorAnOpenQuote) {
  const auto cell = [](const std::string& text) {
    const std::string table = formatted(text, OutputFormat::tsv);
    return table.substr(table.rfind('\t') + 1);
  };
  EXPECT_EQ(cell(" =1+1"), "'=1+1\n");
  EXPECT_EQ(cell("\t+31"), "'+31\n");
  EXPECT_EQ(cell("- Yes"), "'- Yes\n");
  EXPECT_EQ(cell("@home"), "'@home\n");
  EXPECT_EQ(cell("\"Go, he said"), "\"\"\"Go, he said\"\n");
  EXPECT_EQ(cell("1+1 is \"two\""), "1+1 is \"two\"\n");
}

TEST(Output, NoTextChangesTheStructureOfAFile) {
  const std::vector<std::string> pieces = {"\n", "\r", "\t", "-", "--", ">", "<", "\"", " ", "\x1b", "\u2028", "é"};
  const auto count = [](const std::string& text, const std::string& part) {
    int found = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
    return found;
  };
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    std::string text;
    for (int i = 0; i < 8; ++i) text += pieces[random() % pieces.size()];
    text += 'x';
    SCOPED_TRACE(testing::PrintToString(text));
    EXPECT_EQ(count(formatted(text, OutputFormat::txt), "\n"), 1);
    EXPECT_EQ(count(formatted(text, OutputFormat::srt), "\n"), 4);
    EXPECT_EQ(count(formatted(text, OutputFormat::srt), "-->"), 1);
    EXPECT_EQ(count(formatted(text, OutputFormat::vtt), "-->"), 1);
    EXPECT_EQ(count(formatted(text, OutputFormat::vtt), "<"), 0);
    EXPECT_EQ(count(formatted(text, OutputFormat::tsv), "\t"), 4);
    EXPECT_EQ(count(formatted(text, OutputFormat::tsv), "\r"), 0);
  }
}

TEST(Output, ALiveLineHasNoControlCharacters) {
  EXPECT_EQ(format_segment({.start = 0, .end = 4, .text = " a\x1b[2Jb\xc2\x9b£\x7f…\r\n"}),
            "[00:00.000 --> 00:04.000] a [2Jb £ …\n");
  EXPECT_EQ(format_segment({.start = 0, .end = 4, .text = " \t"}), "");
}

TEST(Output, FormatsAreNamedByTheirExtensions) {
  EXPECT_EQ(parse_output_format("srt"), OutputFormat::srt);
  for (const char* name : {"txt", "srt", "vtt", "tsv", "json", "lrc", "csv"}) {
    EXPECT_EQ(output_format_name(parse_output_format(name)), name);
  }
  EXPECT_THAT([] { parse_output_format("doc"); }, throws_error(ErrorKind::invalid_argument, "'doc'"));
}

TEST(Output, WritingReplacesAFileAndLeavesNothingElse) {
  const TemporaryFolder folder;
  const std::filesystem::path path =
      folder.write("Тест 音.txt", "an older and much longer transcript than the new one");
  write_transcript(two_cues(), OutputFormat::txt, path);
  EXPECT_EQ(read_file(path, 100), "Hello there.\nGrüße, 世界\n");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  EXPECT_THAT([&] { write_transcript({}, OutputFormat::txt, folder / "missing/a.txt"); },
              throws_error(ErrorKind::file, "missing/a.txt"));
}

}  // namespace
}  // namespace fluister
