#include <gmock/gmock.h>

#include <deque>

#include "audio/mel_stream.h"
#include "fluister/languages.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"
#include "transcribe/transcription.h"

// A model family that has nothing of Whisper's decoding, to show that a recording needs only the interface.
namespace fluister {
namespace {

// Gives each window one segment, whose text is its length in frames.
class CountingRecognizer final : public Recognizer {
 public:
  CountingRecognizer(Recording& recording, int& computed) : recording_(recording), computed_(computed) {}

  bool wants_window() const override { return true; }
  void add_window(AudioWindow window) override { added_.push_back(std::move(window)); }
  bool holds_windows() const override { return !added_.empty() || !done_.empty(); }
  void wait(std::chrono::milliseconds) override {}

  void advance() override {
    for (; !added_.empty(); added_.pop_front()) {
      const AudioWindow& window = added_.front();
      const std::int64_t end = window.first_frame + window.frames();
      std::optional<std::string> text = recording_.find_result(end);
      if (!text) {
        ++computed_;
        text = "[" + std::to_string(window.frames()) + "]";
        recording_.save_result(end, *text);
      }
      recording_.report({LanguageGuess{find_language("nl"), 0.9}, true, placement(),
                         window.is_open_ended ? std::optional(end) : std::nullopt});
      const Segment segment = {
          .start = seconds_of_frames(window.first_frame), .end = seconds_of_frames(end), .text = *text};
      done_.push_back({{segment}, end, true});
    }
  }

  WindowOutput take_output() override {
    WindowOutput output = std::move(done_.front());
    done_.pop_front();
    return output;
  }

  Placement placement() const override { return {"abacus", "abacus"}; }

 private:
  Recording& recording_;
  int& computed_;
  std::deque<AudioWindow> added_;
  std::deque<WindowOutput> done_;
};

struct CountingModel final : LoadedModel {
  Capabilities capabilities() const override { return {}; }
  int language_number(std::string_view name) const override { return find_language(name); }
  std::unique_ptr<FeatureStream> make_features(AudioSource& audio) const override {
    return std::make_unique<MelStream>(audio, 128);
  }
  std::unique_ptr<Recognizer> make_recognizer(const TranscribeOptions&, Recording& recording) override {
    return std::make_unique<CountingRecognizer>(recording, computed);
  }
  std::string join_text(std::span<const Segment> segments) const override {
    std::string text;
    for (const Segment& segment : segments) text += segment.text;
    return text;
  }

  // A recording needs none of these.
  std::unique_ptr<LiveRecognizer> make_live_recognizer(const TranscribeOptions&) override { return nullptr; }
  std::string detokenize(std::span<const Token>) const override { return {}; }
  std::string_view token_bytes(Token) const override { return {}; }
  const SpecialTokens& special_tokens() const override { return special; }
  Timings benchmark(const Cancellation*) const override { return {}; }

  Transcript transcribe(TranscribeOptions options) {
    options.voice_detection = false;
    return run_transcription(*this, *audio_from_samples(std::vector<float>(std::size_t{70} * kSampleRate)), options);
  }

  int computed = 0;
  SpecialTokens special;
};

TEST(AnotherModelFamily, GetsWindowsAndGivesSegmentsLanguageAndProgress) {
  std::vector<double> progress;
  const Transcript transcript =
      CountingModel().transcribe({.on_progress = [&](double seconds) { progress.push_back(seconds); }});
  EXPECT_EQ(transcript.text, "[3000][3000][1000]");
  EXPECT_EQ(transcript.segments.back().id, 2);
  EXPECT_EQ(transcript.language, "nl");
  EXPECT_EQ(transcript.duration, 70);
  EXPECT_EQ(transcript.placement.encode, "abacus");
  EXPECT_THAT(progress, testing::ElementsAre(30, 60, 70));
}

TEST(AnotherModelFamily, ResumesFromTheJournal) {
  const TemporaryFolder folder;
  Cancellation stop;
  CountingModel model;
  const auto stop_at_a_minute = [&](double seconds) {
    if (seconds == 60) stop.request();
  };
  EXPECT_THROW(
      model.transcribe({.journal = folder / "journal", .on_progress = stop_at_a_minute, .cancellation = &stop}), Error);
  EXPECT_EQ(model.computed, 2);
  EXPECT_EQ(model.transcribe({.journal = folder / "journal"}).text, "[3000][3000][1000]");
  EXPECT_EQ(model.computed, 3);
}

TEST(AnotherModelFamily, RefusesWhatItsCapabilitiesLack) {
  CountingModel model;
  EXPECT_THAT([&] { model.transcribe({.language = "nl"}); }, throws_error(ErrorKind::invalid_argument, "language"));
  EXPECT_THAT([&] { model.transcribe({.task = Task::translate}); },
              throws_error(ErrorKind::invalid_argument, "translate"));
  EXPECT_THAT([&] { model.transcribe({.hotwords = "Grafana"}); },
              throws_error(ErrorKind::invalid_argument, "hotwords"));
}

}  // namespace
}  // namespace fluister
