// The options that steer the text, and models that were tuned to behave otherwise.

#include <gmock/gmock.h>

#include <algorithm>

#include "fluister/output.h"
#include "support/random_model.h"
#include "support/temporary_folder.h"
#include "transcribe/tiny_model.h"
#include "whisper/formats/tensor_layout.h"

namespace fluister {
namespace {

using testing::HasSubstr;

constexpr Token kSpeakerTurn = 50360;
constexpr Token kNoTimestamps = 50363;

// A ggml file of tiny, after `tune(row)`, where `row(token)` is that token's embedding.
template <typename Tune>
Model tuned_tiny(const TemporaryFolder& folder, const Tune& tune) {
  WhisperCheckpoint checkpoint = open_whisper_checkpoint(resolve_model("tiny"));
  TensorPointer& embedding = checkpoint.tensors.find(kTokenEmbedding)->second;
  std::vector<float> values = embedding->read_all();
  tune([&](Token token) { return std::span(values).subspan(token * 384, 384); });
  embedding = make_tensor(embedding->name(), embedding->rows(), 384, std::move(values));
  write_test_model(checkpoint, folder / "tuned.bin");
  return Model(folder / "tuned.bin", {.device = {.precision = Precision::float32}});
}

TEST(Steering, AModelWithoutTimestampsIsTimedByAlignment) {
  const TemporaryFolder folder;
  const Model model = tuned_tiny(folder, [](const auto& row) {
    for (Token token = kNoTimestamps + 1; token < 51865; ++token) std::ranges::copy(row(30000), row(token).begin());
  });
  std::string note;
  const Transcript transcript = transcribe(model, "sample.opus", {.on_note = [&](auto text) { note = text; }});
  EXPECT_EQ(words_of(transcript.text), words_of(kSampleText));
  ASSERT_EQ(transcript.segments.size(), 3u);
  EXPECT_NEAR(transcript.segments[1].start, 3.95, 0.2);
  EXPECT_NEAR(transcript.segments[1].end, 5.55, 0.2);
  EXPECT_THAT(note, HasSubstr("no timestamps"));
}

TEST(Steering, SpeakerTurnsAreMarkedOnlyIfAskedFor) {
  const TemporaryFolder folder;
  const Model model = tuned_tiny(folder, [](const auto& row) {
    std::ranges::copy(row(13), row(kSpeakerTurn).begin());  // The full stop.
  });
  const auto turns = [&](TranscribeOptions options) {
    options.disabled_recovery_rules = {"keep-punctuation"};  // This model has no full stop to give.
    const Transcript transcript = transcribe(model, "sample.opus", options);
    EXPECT_EQ(words_of(transcript.text), words_of(kSampleText));
    return std::ranges::count_if(transcript.segments, &Segment::speaker_turn);
  };
  EXPECT_EQ(turns({.word_timestamps = true, .speaker_turns = true, .beam_size = 1, .suppressed_tokens = {13}}), 3);
  EXPECT_EQ(turns({.beam_size = 1, .suppressed_tokens = {13}}), 0);
}

TEST(Steering, HotwordsReachEveryWindowAndAPrefixOnlyTheFirst) {
  const Samples clip = samples_of("sample.opus");
  const Samples twice = joined({clip, silence(5), clip});
  const std::string text = transcribe(exact_tiny(), twice,
                                      {.hotwords = "the evening bus was early so we ran home",
                                       .prefix = "THE",
                                       .condition_on_previous_text = false})
                               .text;
  EXPECT_THAT(text, testing::StartsWith(" THE"));
  EXPECT_THAT(text, testing::AnyOf(testing::ContainsRegex("children.? the morning train"),
                                   testing::ContainsRegex("CHILDREN.? the morning train")));
}

TEST(Steering, WithoutPreviousTextEachWindowGetsThePrompt) {
  const Samples clip = samples_of("sample.opus");
  const std::string text =
      transcribe(
          exact_tiny(), joined({clip, silence(30), clip}),
          {.language = "en", .prompt = "the evening bus was early so we ran home", .condition_on_previous_text = false})
          .text;
  EXPECT_THAT(text, testing::ContainsRegex("^ the morning train.*children.? the morning train"));
}

TEST(Steering, AGrammarDecidesTheSpelling) {
  const TranscribeOptions options = {.language = "en", .grammar = R"(root ::= " " ("YES" | "NO") "!")"};
  EXPECT_THAT(transcribe(tiny(), "word.opus", options).text, testing::MatchesRegex(" YES!?"));
  const Transcript lower = transcribe(tiny(), "sample.opus", {.grammar = R"(root ::= (" " [a-z]+ [,.]?)*)"});
  EXPECT_THAT(lower.text, testing::StartsWith(" the morning train was late again"));
  EXPECT_EQ(words_of(lower.text), words_of(kSampleText));
}

TEST(Steering, CharactersStayWholeWhenEveryTokenIsCutOff) {
  const Model model = tiny();
  const std::string prefix = "鬱陶しい麒麟。";
  ASSERT_GT(model.tokenize(prefix).size(), 8u);
  const Transcript transcript = transcribe(model, "word.opus",
                                           {.language = "ja",
                                            .prefix = prefix,
                                            .word_timestamps = true,
                                            .temperatures = {0},
                                            .no_speech_threshold = std::nullopt});
  std::string spelled;
  for (const TimedText& token : transcript.segments.at(0).token_details) spelled += token.text;
  EXPECT_THAT(spelled, HasSubstr(prefix));
  for (const OutputFormat format : {OutputFormat::srt, OutputFormat::json}) {
    EXPECT_THAT(format_transcript(transcript, format, {.max_line_width = 1, .max_words = 1}),
                testing::AllOf(HasSubstr("鬱"), testing::Not(HasSubstr("\ufffd"))));
  }
}

TEST(Journal, ARerunComputesOnlyWhatIsMissingAndGivesTheSameResult) {
  const TemporaryFolder folder;
  const Samples list = samples_of("list.opus");
  for (const bool sequential : {false, true}) {
    TranscribeOptions options = {
        .word_timestamps = true, .beam_size = 1, .sequential = sequential, .journal = folder / "journal"};
    const auto run = [&](const Samples& audio) {
      const Model model = tiny();
      const std::string json = format_transcript(transcribe(model, audio, options), OutputFormat::json);
      return std::pair(json, runs_of(model, "encode"));
    };
    std::filesystem::remove(options.journal);
    const auto [expected, windows] = run(list);
    std::filesystem::resize_file(options.journal, std::filesystem::file_size(options.journal) - 10);
    const auto [found, redone] = run(list);
    EXPECT_EQ(found, expected);
    EXPECT_TRUE(redone > 0 && redone < windows) << redone << " of " << windows;
    if (sequential) continue;
    options.repetition_penalty = 1.0001;
    EXPECT_GE(run(list).second, windows);
  }
}

}  // namespace
}  // namespace fluister
