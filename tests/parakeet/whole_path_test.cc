// A small model with random weights, from its files to a transcript.

#include <gmock/gmock.h>

#include <future>
#include <set>

#include "backends/cpu/cpu_device.h"
#include "backends/cpu/instruction_sets.h"
#include "diagnostics/graph_checks.h"
#include "fluister/devices.h"
#include "fluister/live.h"
#include "model/model_files.h"
#include "model/parakeet_files.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"
#include "transcribe/tiny_model.h"

namespace fluister {
namespace {

using testing::HasSubstr;
using testing::Not;

class RandomParakeet : public testing::Test {
 protected:
  RandomParakeet() { write_parakeet_hugging_face(path); }

  Model load(const DeviceOptions& device = {}) const { return load(path, device); }
  Model load(const std::filesystem::path& from, const DeviceOptions& device = {}) const {
    return Model(from, {.device = device, .cache_folder = folder / "cache"});
  }

  static std::vector<Token> tokens_of(const Model& model, int seconds = 3) {
    Samples samples = samples_of("sample.opus");
    samples.resize(std::size_t{1} * seconds * kSampleRate);
    std::vector<Token> tokens;
    for (const Segment& segment : transcribe(model, samples, {.voice_detection = false, .verbatim = true}).segments)
      tokens.insert(tokens.end(), segment.tokens.begin(), segment.tokens.end());
    EXPECT_GT(std::set(tokens.begin(), tokens.end()).size(), 5);
    return tokens;
  }

  const TemporaryFolder folder;
  const std::filesystem::path path = folder / "model";
};

TEST_F(RandomParakeet, Float32GivesTheTokensOfTheReferenceFromEachFileFormat) {
  const std::vector<Token> expected = tokens_of(load({.name = "reference"}));
  write_parakeet_ggml(folder / "f32.bin");
  for (const auto& file : {path, folder / "f32.bin"})
    EXPECT_EQ(tokens_of(load(file, {.precision = Precision::float32})), expected) << file;
}

TEST_F(RandomParakeet, EveryInstructionSetAndPrecisionComputesLikeTheReference) {
  write_parakeet_ggml(folder / "q5.bin", kQ5Type0);
  EXPECT_EQ(load(folder / "q5.bin").info().format, "ggml q5_0");
  const parakeet::ParakeetCheckpoint checkpoint = parakeet::open_checkpoint(folder / "q5.bin");
  for (const cpu::InstructionSet& set : cpu::instruction_sets()) {
    if (!set.usable) continue;
    for (const Precision precision : {Precision::int8, Precision::float32}) {
      for (const Check& check : check_graphs(checkpoint, *make_cpu_device(set.kernels(), precision, 2), nullptr))
        EXPECT_LE(check.error, check.allowed) << set.name << ", " << precision_name(precision) << ": " << check.subject;
    }
  }
}

TEST_F(RandomParakeet, AResultDependsNeitherOnThreadsNorOnOtherCallers) {
  const Model alone = load({.threads = 1});
  const Model shared = load({.threads = 3});
  const std::vector clips = {"list.opus", "word.opus", "sample.opus", "german.opus", "dutch.opus"};
  std::vector<std::future<Transcript>> together;
  together.reserve(clips.size());
  for (const char* clip : clips)
    together.push_back(std::async(std::launch::async, [&, clip] { return transcribe(shared, clip); }));
  for (std::size_t i = 0; i < clips.size(); ++i)
    EXPECT_EQ(details_of(together[i].get()), details_of(transcribe(alone, clips[i]))) << clips[i];
}

TEST_F(RandomParakeet, WordsAddUpToTheTextAndLieInOrderWithinTheAudio) {
  for (const bool has_vad : {true, false}) {
    const Transcript transcript =
        transcribe(load(), "list.opus", {.word_timestamps = true, .voice_detection = has_vad});
    std::string text;
    double time = 0;
    for (const Segment& segment : transcript.segments) {
      EXPECT_EQ(segment.tokens.size(), segment.token_details.size());
      for (const TimedText& word : segment.words) {
        EXPECT_LE(time, word.start);
        EXPECT_LE(word.start, word.end);
        time = word.end;
        text += word.text;
      }
    }
    EXPECT_EQ(text, transcript.text);
    EXPECT_THAT(time, testing::AllOf(testing::Gt(transcript.duration - 5), testing::Le(transcript.duration)));
  }
}

TEST_F(RandomParakeet, AResumedRunComputesNothingAgainUnlessItsOptionsChanged) {
  const TranscribeOptions options = {.journal = folder / "journal"};
  const Transcript first = transcribe(load(), "list.opus", options);
  const Model model = load();
  EXPECT_EQ(details_of(transcribe(model, "list.opus", options)), details_of(first));
  EXPECT_LE(runs_of(model, "encode"), 1);
  const Model other = load();
  transcribe(other, "list.opus", {.hotwords = "abc", .journal = options.journal});
  EXPECT_GT(other.timings().decoder_rows, 2 * model.timings().decoder_rows);
}

TEST_F(RandomParakeet, AGivenLanguageKeepsItsScriptAndNamesTheResult) {
  const Model model = load();
  const auto has_latin = testing::Contains(testing::AllOf(testing::Ge('a'), testing::Le('z')));
  const Transcript russian = transcribe(model, "sample.opus", {.language = "ru"});
  EXPECT_EQ(russian.language, "ru");
  EXPECT_THAT(russian.text, testing::AllOf(HasSubstr("\xd0"), Not(has_latin), Not(HasSubstr("και"))));
  EXPECT_THAT(transcribe(model, "sample.opus", {.language = "pl"}).text,
              testing::AllOf(has_latin, Not(HasSubstr("\xd0"))));
  EXPECT_EQ(transcribe(model, silence(3)).language, kUnknownLanguage);
}

TEST_F(RandomParakeet, WhatItCannotDoIsRefusedWithTheNameOfAModelThatCan) {
  const Model model = load();
  for (const TranscribeOptions& options : {TranscribeOptions{.task = Task::translate},
                                           {.prompt = "Hello."},
                                           {.beam_size = 3},
                                           {.grammar = "root ::= \"a\""},
                                           {.speaker_turns = true},
                                           {.temperatures = {0.5}}}) {
    EXPECT_THAT([&] { transcribe(model, "word.opus", options); }, throws_error(ErrorKind::invalid_argument, "small"));
  }
  EXPECT_THAT([&] { model.check({.language = "ja"}); }, throws_error(ErrorKind::invalid_argument, "turbo"));
  EXPECT_THAT([&] { Model(path, {.max_memory = 1 << 20}); }, throws_error(ErrorKind::out_of_memory, "MB"));
}

TEST_F(RandomParakeet, LiveTranscriptionCommitsWordsInOrderUntilTheEnd) {
  const Model model = load();
  LiveTranscriber live(model);
  const Samples samples = samples_of("sample.opus");
  double time = 0;
  for (std::span rest(samples); !live.ended();) {
    const std::span second = rest.first(std::min<std::size_t>(rest.size(), kSampleRate));
    rest = rest.subspan(second.size());
    second.empty() ? live.finish() : live.add_samples(second);
    while (const std::optional<LiveUpdate> update = live.next({})) {
      for (const TimedText& word : update->committed) EXPECT_GE(word.start + 0.01, std::exchange(time, word.end));
    }
  }
  EXPECT_GT(time, 8);
}

TEST_F(RandomParakeet, APreparedFolderGivesTheSameResultWithoutPreparing) {
  const std::filesystem::path prepared = prepare_model_folder(path, folder / "prepared");
  const Model model(prepared, {.cache_folder = "", .on_note = [](auto note) { ADD_FAILURE() << note; }});
  EXPECT_EQ(tokens_of(model), tokens_of(load()));
  EXPECT_THAT(model.benchmark().stages, testing::Contains(testing::Field(&StageTiming::name, "decode")));
}

TEST_F(RandomParakeet, ACutOrForeignFileGetsAClearError) {
  const std::filesystem::path ggml = folder / "model.bin";
  write_parakeet_ggml(ggml);
  for (const std::uintmax_t size : {std::filesystem::file_size(ggml) - 1, std::uintmax_t{100000}, std::uintmax_t{40}}) {
    std::filesystem::resize_file(ggml, size);
    EXPECT_THAT([&] { load(ggml); }, throws_error(ErrorKind::bad_model, "incomplete"));
  }
  const std::string config = contents_of(path / "config.json");
  for (const auto& [part, replacement, error] :
       {std::array{"parakeet_tdt", "parakeet_ctc", "Use a TDT model"},
        {"\"num_hidden_layers\":2", "\"num_hidden_layers\":1", "not part of"},
        {"\"num_hidden_layers\":2", "\"num_hidden_layers\":3", "lacks tensor"},
        {"\"conv_kernel_size\":5", "\"conv_kernel_size\":7", "but must be"},
        {"\"num_attention_heads\":1", "\"num_attention_heads\":0", "number of heads"}}) {
    replace_in_file(path / "config.json", part, replacement);
    EXPECT_THAT([&] { load(); }, throws_error(ErrorKind::bad_model, error));
    write_contents(path / "config.json", config);
  }
  std::filesystem::remove(path / "tokenizer.json");
  EXPECT_THAT([&] { load(); }, throws_error(ErrorKind::bad_model, "no tokenizer.json"));
}

}  // namespace
}  // namespace fluister
