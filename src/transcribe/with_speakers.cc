#include "transcribe/with_speakers.h"

#include <algorithm>
#include <utility>

#include "speakers/labels.h"
#include "speakers/networks.h"
#include "transcribe/transcription.h"

namespace fluister {
namespace {

// Copies what is read to a PieceStream. Audio outside the clips is replaced by silence there.
class TappedAudio final : public AudioSource {
 public:
  TappedAudio(AudioSource& source, const std::vector<TimeRange>& clips, speakers::PieceStream& stream)
      : source_(source), clips_(clips), stream_(stream) {}

  std::size_t read(std::span<float> samples) override {
    const std::size_t count = source_.read(samples);
    std::vector<float> copy(samples.begin(), samples.begin() + static_cast<std::ptrdiff_t>(count));
    for (float& sample : copy) {
      const double seconds = static_cast<double>(position_++) / kSampleRate;
      while (clip_ < clips_.size() && clips_[clip_].end <= seconds) ++clip_;
      if (!clips_.empty() && (clip_ == clips_.size() || seconds < clips_[clip_].start)) sample = 0;
    }
    stream_.add(copy);
    return count;
  }

  std::optional<double> expected_seconds() const override { return source_.expected_seconds(); }
  std::vector<TimeRange> lost_spans() const override { return source_.lost_spans(); }

 private:
  AudioSource& source_;
  const std::vector<TimeRange>& clips_;
  speakers::PieceStream& stream_;
  std::int64_t position_ = 0;
  std::size_t clip_ = 0;  // The first clip that has not ended.
};

}  // namespace

Transcript transcribe_with_speakers(LoadedModel& model, AudioSource& audio, const TranscribeOptions& options,
                                    const SpeakerModel& speaker_model) {
  std::vector<Segment> finished;
  TranscribeOptions plain = options;
  plain.word_timestamps = true;
  plain.first_text_soon = false;
  plain.on_segment = [&](const Segment& segment) { finished.push_back(segment); };
  const auto report = [&](const std::vector<Segment>& segments) {
    if (options.on_segment) std::ranges::for_each(segments, std::cref(options.on_segment));
  };

  Transcript transcript;
  try {
    speakers::PieceStream stream(speaker_model.networks(), options.cancellation);
    TappedAudio tapped(audio, options.clips, stream);
    transcript = run_transcription(model, tapped, plain);
    speakers::label_speakers(stream.finish(), options.speakers, transcript);
  } catch (...) {
    report(finished);
    throw;
  }
  report(transcript.segments);
  return transcript;
}

}  // namespace fluister
