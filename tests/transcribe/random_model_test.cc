#include "support/random_model.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "fluister/convert.h"
#include "fluister/stages.h"
#include "selection/device_selector.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"
#include "text/compression_ratio.h"
#include "transcribe/transcription.h"
#include "whisper/search/fallback.h"
#include "whisper/whisper_model.h"

// What needs no trained weights.
namespace fluister {
namespace {

constexpr ErrorKind kInvalid = ErrorKind::invalid_argument;

std::vector<float> chirp(int samples) {
  std::vector<float> sound(samples);
  for (int i = 0; i < samples; ++i) sound[i] = 0.3f * std::sin(1e-5f * static_cast<float>(i) * static_cast<float>(i));
  return sound;
}

// The root mean square of the differences, relative to that of `expected`.
double relative_error(std::span<const float> found, std::span<const float> expected) {
  const auto squared_difference = [](double a, double b) { return (a - b) * (a - b); };
  return std::sqrt(
      std::transform_reduce(found.begin(), found.end(), expected.begin(), 0.0, std::plus(), squared_difference) /
      std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0));
}

class RandomModel : public testing::Test {
 protected:
  std::filesystem::path write(const Dimensions& dimensions = kMiniatureDimensions) const {
    write_test_model(random_checkpoint(dimensions), folder / "model.bin");
    return folder / "model.bin";
  }

  static std::vector<float> logits(const Model& model) {
    Stages stages(model);
    stages.set_samples(chirp(40000));
    stages.encode();
    const std::span rows = stages.decode(model.start_tokens("nl", Task::transcribe), 0);
    return {rows.begin(), rows.end()};
  }

  TemporaryFolder folder;
};

TEST_F(RandomModel, TheCpuComputesWhatTheReferenceDoes) {
  const auto path = write();
  const std::vector<float> expected = logits(Model(path, {.device = {.name = "reference"}}));
  EXPECT_LT(relative_error(logits(Model(path, {.device = {.precision = Precision::float32}})), expected), 1e-5);
  EXPECT_LT(relative_error(logits(Model(path)), expected), 0.05);
}

TEST_F(RandomModel, DecodingInPiecesAndGoingBackChangeNothing) {
  const Model model(write(), {.device = {.precision = Precision::float32}});
  Stages stages(model);
  const std::vector<Token> tokens = {50258, 7, 300, 41};
  EXPECT_THAT([&] { stages.decode(tokens, 0); }, throws_error(kInvalid, "Encode a window"));
  stages.encode();
  const std::span at_once = stages.decode(tokens, 0).last(model.info().vocabulary_size);
  const std::vector<float> expected(at_once.begin(), at_once.end());

  stages.decode(std::vector{9, 9, 9, 9}, 1);
  stages.decode(std::span(tokens).subspan(1, 2), 1);
  EXPECT_LT(relative_error(stages.decode(std::span(tokens).last(1), 3), expected), 1e-6);
  EXPECT_THAT([&] { stages.decode(tokens, 5); }, throws_error(kInvalid, "4 are decoded"));
  EXPECT_THAT([&] { stages.decode(std::vector<Token>(446), 3); }, throws_error(kInvalid, "1 to 445 fit"));
  EXPECT_THAT([&] { stages.decode(std::vector{51865}, 0); }, throws_error(kInvalid, "token 51865"));
}

TEST_F(RandomModel, AnEnglishOnlyModelRefusesOtherWork) {
  Dimensions english = kMiniatureDimensions;
  english.vocabulary_size = 51864;
  const Model model(write(english));
  EXPECT_THAT(model.start_tokens("en", Task::transcribe), testing::ElementsAre(50257));
  const auto audio = audio_from_samples(chirp(1000));
  EXPECT_THAT([&] { model.transcribe(*audio, {.language = "nl"}); }, throws_error(kInvalid, "only English"));
  EXPECT_THAT([&] { model.transcribe(*audio, {.task = Task::translate}); }, throws_error(kInvalid, "cannot translate"));
}

TEST_F(RandomModel, AudioShorterThanAFrameHasAnEmptyTranscript) {
  const Model model(write());
  for (const int samples : {0, 5}) {
    const Transcript transcript = model.transcribe(*audio_from_samples(chirp(samples)));
    EXPECT_THAT(transcript.segments, testing::IsEmpty());
    EXPECT_EQ(transcript.language, "en");
    EXPECT_DOUBLE_EQ(transcript.duration, samples / 16000.0);
  }
}

// Random weights put their timestamps anywhere in the window.
TEST_F(RandomModel, TextInThePaddingIsLeftOutWithAWarning) {
  Dimensions short_decoder = kMiniatureDimensions;
  short_decoder.decoder.positions = 16;  // Fewer than the beams, too.
  std::string warning;
  const Transcript transcript =
      Model(write(short_decoder))
          .transcribe(*audio_from_samples(chirp(320)), {.beam_size = kMaxBeams,
                                                        .voice_detection = false,
                                                        .temperatures = {0},
                                                        .on_warning = [&](auto text) { warning = text; }});
  for (const Segment& segment : transcript.segments) {
    EXPECT_LE(segment.end, transcript.duration);
    EXPECT_TRUE(segment.start < segment.end || segment.text.empty());
  }
  EXPECT_THAT(warning, testing::HasSubstr("after the end of the audio"));
}

TEST_F(RandomModel, ConvertingKeepsTheResults) {
  const ModelOptions exact = {.device = {.precision = Precision::float32}};
  const auto source = write();
  const std::vector<float> expected = logits(Model(source, exact));
  for (const auto& [name, error] : {std::pair{"f16", 1e-9}, {"q8_0", 0.02}, {"q5_0", 0.15}}) {
    convert_model(source, folder / name, {.target = parse_convert_target(std::string("ggml:").append(name))});
    const Model converted(folder / name, exact);
    EXPECT_THAT(converted.info().format, testing::EndsWith(name));
    EXPECT_LT(relative_error(logits(converted), expected), error) << name;
  }
  EXPECT_THAT([] { parse_convert_target("ggml:q3"); }, throws_error(kInvalid, "ggml:q8_0"));
}

// The real width, mel bins and vocabulary; its 32 layers would only repeat the first ones.
TEST(LargeShapes, TurboTranscribesAndSaysThatItCannotTranslate) {
  Dimensions turbo = kLargeV3TurboDimensions;
  turbo.encoder.layers = 2;
  turbo.decoder = {.positions = 16, .width = 1280, .heads = 20, .layers = 1};
  WhisperModel model(random_checkpoint(turbo), {.cache_folder = ""}, make_device_selector);
  std::string warning;
  const Transcript transcript = run_transcription(model, *audio_from_samples(chirp(320)),
                                                  {.language = "cantonese",
                                                   .task = Task::translate,
                                                   .voice_detection = false,
                                                   .temperatures = {0},
                                                   .on_warning = [&](auto message) { warning += message; }});
  EXPECT_EQ(transcript.language, "yue");
  ASSERT_THAT(transcript.segments, testing::Not(testing::IsEmpty()));
  EXPECT_LT(transcript.segments[0].average_log_probability, 0);
  EXPECT_THAT(warning, testing::HasSubstr("cannot translate"));
}

TEST(Validate, NamesTheOptionAndItsRange) {
  const auto validating = [](const TranscribeOptions& options) { return [=] { validate(options); }; };
  const double not_a_number = std::numeric_limits<double>::quiet_NaN();
  EXPECT_NO_THROW(validate({.patience = 0.15}));
  EXPECT_THAT(validating({.language = "klingon"}), throws_error(kInvalid, "klingon"));
  EXPECT_THAT(validating({.prompt = "caf\xe9"}), throws_error(kInvalid, "not UTF-8"));
  EXPECT_THAT(validating({.beam_size = 33}), throws_error(kInvalid, "from 1 to 32"));
  EXPECT_THAT(validating({.best_of = 0}), throws_error(kInvalid, "from 1 to 32"));
  EXPECT_THAT(validating({.stretch_windows = 0}), throws_error(kInvalid, "from 1 to 16"));
  EXPECT_THAT(validating({.patience = 0.1}), throws_error(kInvalid, "patience is 0.1"));
  EXPECT_THAT(validating({.temperatures = {0, not_a_number}}), throws_error(kInvalid, "temperature is nan"));
}

TEST(Fallback, JudgesAnAttemptAsOpenAiWhisperDoes) {
  const auto attempt = [](double log_probability, double no_speech, double compression) {
    return Attempt{{{}, log_probability, no_speech}, 0, compression};
  };
  const TranscribeOptions defaults;
  EXPECT_FALSE(needs_higher_temperature(attempt(-0.9, 0.1, 2.3), defaults));
  EXPECT_TRUE(needs_higher_temperature(attempt(-1.1, 0.1, 2.3), defaults));
  EXPECT_TRUE(needs_higher_temperature(attempt(-0.9, 0.9, 2.5), defaults));
  EXPECT_FALSE(needs_higher_temperature(attempt(-1.1, 0.9, 2.5), defaults));
  EXPECT_TRUE(is_silence(attempt(-1.1, 0.7, 1), defaults));
  EXPECT_FALSE(is_silence(attempt(-0.9, 0.7, 1), defaults));
  EXPECT_FALSE(is_silence(attempt(-1.1, 0.5, 1), defaults));
  // Python's zlib.compress() makes 12 bytes of these 100.
  EXPECT_DOUBLE_EQ(compression_ratio(std::string(100, 'a').append("\n")), 100.0 / 12);
}

}  // namespace
}  // namespace fluister
