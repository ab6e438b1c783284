#include <atomic>
#include <cstdlib>
#include <future>
#include <limits>
#include <random>
#include <thread>

#include "audio/mel_stream.h"
#include "selection/device_selector.h"
#include "support/random_model.h"
#include "support/throws_error.h"
#include "transcribe/tiny_model.h"
#include "whisper/forward/batch_size.h"
#include "whisper/forward/graph_runner.h"
#include "whisper/request_decoder.h"
#include "whisper/whisper_model.h"

namespace {
std::atomic<int> allocations = 0;
}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace fluister {
namespace {

TEST(Batching, AResultDependsOnNeitherThreadsNorTheRestOfTheBatch) {
  const ModelCosts costs(open_whisper_checkpoint(resolve_model("tiny")).dimensions, usual_value_sizes(Precision::int8));
  const auto least =
      static_cast<std::uint64_t>(costs.fixed_memory() + costs.window_memory(kHypothesesPerBatchSlot)) + 1;
  const Model alone(resolve_model("tiny"), {.device = {.threads = 1}, .max_memory = least});
  const Model shared = tiny({.threads = 3});
  ASSERT_EQ(alone.info().batch_windows, 1);

  const std::vector<std::pair<const char*, TranscribeOptions>> jobs = {
      {"list.opus", {.temperatures = {0}}},
      {"sample.opus", {.prompt = "Where did you go?", .beam_size = 8}},
      {"sample.opus", {.padding = Padding::full, .temperatures = {0.6}}},
      {"word.opus", {.beam_size = 1}},
  };
  std::vector<std::future<Transcript>> together;
  together.reserve(jobs.size());
  for (const auto& job : jobs) {
    together.push_back(std::async(std::launch::async, [&] { return transcribe(shared, job.first, job.second); }));
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    EXPECT_EQ(details_of(together[i].get()), details_of(transcribe(alone, jobs[i].first, jobs[i].second))) << i;
  }
  EXPECT_EQ(shared.timings().decoder_rows, alone.timings().decoder_rows);
  EXPECT_LT(runs_of(shared, "decode"), runs_of(alone, "decode"));
}

TEST(Batching, TheFirstWindowsTextComesBeforeAnotherIsDecoded) {
  const Model model = tiny();
  std::optional<std::int64_t> encoded;
  transcribe(model, "list.opus",
             {.padding = Padding::full, .merging = Merging::off, .temperatures = {0}, .on_language = [&](auto, double) {
                encoded = runs_of(model, "encode");
              }});
  EXPECT_EQ(encoded, 1);
}

TEST(Batching, TheFirstWindowJoinsTheBatchIfNobodyWaitsForItsText) {
  const auto steps_and_text = [](bool first_text_soon) {
    const Model model = tiny();
    TranscribeOptions options = {.language = "en", .temperatures = {0}, .on_segment = [](const Segment&) {}};
    options.stretch_windows = 1;
    options.first_text_soon = first_text_soon;
    const Samples speech = samples_of("list.opus");
    const Transcript transcript = transcribe(model, joined({speech, speech}), options);
    return std::pair(runs_of(model, "decode"), details_of(transcript));
  };
  const auto [steps_alone, text_alone] = steps_and_text(true);
  const auto [steps, text] = steps_and_text(false);
  EXPECT_LT(steps, steps_alone);
  EXPECT_EQ(text, text_alone);
}

TEST(Batching, AShortRequestTakesTheFirstFreeSlot) {
  const Model model = tiny({.threads = 1});
  const Samples list = samples_of("list.opus");
  const TranscribeOptions brief = {.language = "en", .beam_size = 1, .padding = Padding::full, .temperatures = {0}};
  Cancellation stop;
  TranscribeOptions options = brief;
  options.stretch_windows = 1;
  options.cancellation = &stop;
  const Samples word = samples_of("word.opus");
  std::future<Transcript> long_one = std::async(std::launch::async, [&] {
    return transcribe(model, joined({list, list, list, list, list, list, list, list}), options);
  });
  while (runs_of(model, "encode") < 2) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  const std::int64_t before = runs_of(model, "encode");
  EXPECT_EQ(words_of(transcribe(model, word, brief).text), Words{"yes"});
  const std::int64_t others = runs_of(model, "encode") - before - 1;
  stop.request();
  long_one.wait();
  // In the order of arrival it would come after a whole batch.
  EXPECT_LT(others, model.info().batch_windows / 2);
}

TEST(Batching, WhatPrecedesBadAudioIsStillTranscribed) {
  const Samples clip = samples_of("sample.opus");
  const Samples audio = joined({clip, silence(10), clip, silence(40), {std::numeric_limits<float>::quiet_NaN()}});
  std::string text;
  const TranscribeOptions options = {.on_segment = [&](const Segment& segment) { text += segment.text; }};
  EXPECT_THAT([&] { transcribe(tiny(), audio, options); }, throws_error(ErrorKind::bad_audio, "sample of nan"));
  EXPECT_EQ(words_of(text), words_of(std::string(kSampleText) + kSampleText));
}

// Gives `samples` but for their last second, and that only once `resumed` is ready.
struct StallingAudio : AudioSource {
  StallingAudio(const Samples& samples, std::future<void> signal)
      : source(audio_from_samples(samples)), before_stall(samples.size() - kSampleRate), resumed(std::move(signal)) {}

  std::size_t read(std::span<float> samples) override {
    if (samples.size() > before_stall)
      gave_up |= resumed.wait_for(std::chrono::minutes(1)) != std::future_status::ready;
    before_stall -= std::min(before_stall, samples.size());
    return source->read(samples);
  }

  std::unique_ptr<AudioSource> source;
  std::size_t before_stall;
  std::future<void> resumed;
  bool gave_up = false;
};

TEST(Batching, AStreamThatStallsHoldsBackNoText) {
  const Samples clip = samples_of("sample.opus");
  std::promise<void> resume;
  bool resumed = false;
  StallingAudio audio(joined({clip, silence(10), clip, silence(30)}), resume.get_future());
  const auto on_segment = [&](const Segment& segment) {
    if (segment.start > 15 && !std::exchange(resumed, true)) resume.set_value();
  };
  tiny().transcribe(audio, {.on_segment = on_segment});
  EXPECT_TRUE(resumed);
  EXPECT_FALSE(audio.gave_up);
}

TEST(Batching, AStepAllocatesNothing) {
  WhisperModel model(open_whisper_checkpoint(resolve_model("tiny")), {}, make_device_selector);
  const GraphRunner runner(*model.dispatcher);
  RecoveryPolicy policy;
  policy.set(RecoveryRule::stop_at_loop, true);
  RequestDecoder task(model.description(), {.settings = model.make_settings({}, policy),
                                            .mel = SharedFeatures(mel_of(samples_of("sample.opus"), 80)),
                                            .language = {.given = 0},
                                            .approximations = {.frozen_padding = true}});
  KvCaches caches;
  TimingSheet timings;
  Buffer logits;
  runner.encode(task.encoder_input(), task.hypotheses(), {}, caches, {timings, nullptr});
  task.sample_features({});
  task.accept_encoding();
  const auto step = [&](int count) {
    for (; count > 0; --count) {
      const WindowRows rows = {&task.rows(), &caches};
      task.accept_logits(runner.decode({&rows, 1}, logits, {timings, nullptr}));
    }
  };
  step(15);
  const int before = allocations;
  step(15);
  EXPECT_EQ(allocations - before, 0);
}

TEST(BatchSize, FitsTheTightestLimitOrRefusesTheModel) {
  const ModelCosts costs(kLargeV3TurboDimensions, usual_value_sizes(Precision::int8));
  const auto room_for = [&](double windows) {
    return static_cast<std::uint64_t>(costs.fixed_memory() + windows * costs.window_memory(kHypothesesPerBatchSlot));
  };
  EXPECT_EQ(choose_batch_size(costs, 64, 0, {}), 16);
  EXPECT_EQ(choose_batch_size(costs, 64, room_for(3.5), {.system = room_for(9.5)}), 3);
  EXPECT_EQ(choose_batch_size(costs, 64, 0, {.system = room_for(9.5), .container = room_for(2.5)}), 2);
  EXPECT_EQ(choose_batch_size(costs, 64, 0, {.system = room_for(0.5), .swap = room_for(9)}), 1);
  const auto refused = [](const char* cause) { return throws_error(ErrorKind::out_of_memory, cause); };
  EXPECT_THAT([&] { choose_batch_size(costs, 2, room_for(0.9), {}); }, refused("limit that was given"));
  EXPECT_THAT([&] { choose_batch_size(costs, 2, 0, {.container = room_for(0.9)}); }, refused("container"));
  EXPECT_THAT([&] { choose_batch_size(costs, 2, 0, {.system = room_for(0.9)}); }, refused("system has free"));
}

TEST(VoiceDetection, SilenceAndNoiseGiveNoTextAndNoWork) {
  std::minstd_rand random;
  Samples noise = silence(35);
  for (float& sample : noise) sample = 0.001f * static_cast<float>(random() % 201) - 0.1f;
  const Model model = tiny();
  for (const Samples& audio : {silence(1), silence(70), noise}) {
    const Transcript transcript = transcribe(model, audio, {.language = "ru"});
    EXPECT_THAT(transcript.segments, testing::IsEmpty());
    EXPECT_EQ(transcript.skipped, transcript.duration);
  }
  EXPECT_EQ(runs_of(model, "encode"), 0);
}

TEST(VoiceDetection, TimesStayOnTheFilesTimeline) {
  const Samples clip = samples_of("sample.opus");
  const double length = static_cast<double>(clip.size()) / kSampleRate;
  for (const bool sequential : {false, true}) {
    const Transcript transcript =
        transcribe(tiny(), joined({silence(40), clip, silence(10), clip, silence(60)}), {.sequential = sequential});
    EXPECT_EQ(words_of(transcript.text), words_of(std::string(kSampleText) + kSampleText));
    EXPECT_NEAR(transcript.segments.at(0).start, 40, 0.5);
    EXPECT_NEAR(transcript.segments.back().end, 50 + 2 * length, 0.6);
    for (const Segment& segment : transcript.segments) EXPECT_LT(segment.end - segment.start, length + 1);
    EXPECT_NEAR(transcript.skipped, 110, 2);
  }
}

TEST(VoiceDetection, FindsVeryQuietSpeech) {
  Samples clip = samples_of("sample.opus");
  for (float& sample : clip) sample *= 0.001f;
  const Transcript transcript = transcribe(tiny(), clip);
  EXPECT_EQ(transcript.skipped, 0);
  EXPECT_THAT(transcript.text, testing::AllOf(testing::HasSubstr("morning train"), testing::HasSubstr("children")));
}

double encoder_work(const TranscribeOptions& options) {
  const Model model = tiny();
  transcribe(model, "sample.opus", options);
  EXPECT_EQ(model.timings().padding_retries, 0);
  return model.timings().stages.at(4).multiply_adds;
}

TEST(Approximations, EachSavesWorkAndIsOffInTheSequentialMode) {
  const double full = encoder_work({.padding = Padding::full, .merging = Merging::off});
  const double frozen = encoder_work({.merging = Merging::off});
  EXPECT_LT(frozen / full, (9.5 + 1) / 30);
  EXPECT_LT(encoder_work({.merging = Merging::on}) / frozen, 0.9);
  EXPECT_LT(encoder_work({.padding = Padding::full, .merging = Merging::on}) / full, 0.9);
  EXPECT_EQ(encoder_work({}), frozen);
  EXPECT_EQ(encoder_work({.sequential = true}), full);
}

TEST(Approximations, AWindowThatLooksWrongIsRedoneWithoutThem) {
  const Model model = tiny();
  const Transcript full = transcribe(model, "sample.opus", {.padding = Padding::full, .merging = Merging::off});
  for (const Padding padding : {Padding::frozen, Padding::full}) {
    const std::int64_t before = model.timings().padding_retries;
    // No text is as sure as this asks.
    const Transcript redone =
        transcribe(model, "sample.opus",
                   {.padding = padding, .merging = Merging::on, .temperatures = {0}, .log_probability_threshold = 0});
    EXPECT_EQ(model.timings().padding_retries, before + 1);
    EXPECT_EQ(details_of(redone), details_of(full));
  }
}

TEST(Approximations, MergingThatTheDeviceCannotDoIsReported) {
  std::vector<std::string> warnings;
  transcribe(tiny({.precision = Precision::float32}), "word.opus",
             {.merging = Merging::on, .on_warning = [&](std::string_view text) { warnings.emplace_back(text); }});
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("not merged")));
}

}  // namespace
}  // namespace fluister
