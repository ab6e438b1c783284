#include "speakers/pieces.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/memory.h"

namespace fluister::speakers {
namespace {

// In frames of the segmentation network, which last 17 ms.
constexpr int kMarginFrames = 146;  // The frames before a window's middle half.
constexpr int kMinPauseFrames = 6;
constexpr int kMaxPieceFrames = 177;

// In frames of the filter bank, which last 10 ms.
constexpr std::size_t kWantedSoloFrames = 150;
constexpr std::size_t kMinSoloFrames = 20;
constexpr std::size_t kMaxOverlappedFrames = 100;
constexpr double kFeatureSeconds = 0.01;

// Both networks have a floor, below which quiet speech would look like silence.
constexpr double kMinLevel = 0.005;
constexpr double kMaxAmplification = 300;

struct Frames {
  int begin;
  int end;
};

void amplify_if_quiet(std::span<float> samples) {
  const double level = std::sqrt(dot(samples, samples) / static_cast<double>(samples.size()));
  const auto gain = static_cast<float>(kMinLevel / std::clamp(level, kMinLevel / kMaxAmplification, kMinLevel));
  for (float& sample : samples) sample *= gain;
}

bool is_speaking(float probability) { return probability > 0.5f; }

std::vector<Frames> spans_between_pauses(std::span<const Activity> activity, int speaker) {
  std::vector<Frames> spans;
  for (int frame = 0; frame < std::ssize(activity); ++frame) {
    if (!is_speaking(activity[frame][speaker])) continue;
    if (spans.empty() || frame - spans.back().end >= kMinPauseFrames) spans.push_back({frame, frame});
    spans.back().end = frame + 1;
  }
  return spans;
}

// Chooses the frames of the filter bank that describe one local speaker.
class FrameChooser {
 public:
  FrameChooser(std::span<const Activity> activity, int feature_frames, int speaker)
      : activity_(activity), feature_frames_(feature_frames), speaker_(speaker) {}

  // The frames within `span` in which the speaker speaks, with at most `max_others` other speakers.
  std::vector<int> within(Frames span, int max_others) const {
    std::vector<int> chosen;
    for (int feature = 0; feature < feature_frames_; ++feature) {
      const int frame = frame_of(feature);
      if (frame >= span.begin && frame < span.end && is_speaking(activity_[frame][speaker_]) &&
          std::ranges::count_if(activity_[frame], is_speaking) <= max_others + 1)
        chosen.push_back(feature);
    }
    return chosen;
  }

  // Keeps the `count` frames that are nearest to the middle of `piece`.
  std::vector<int> nearest(const std::vector<int>& features, Frames piece, std::size_t count) const {
    const auto distance = [&](int feature) { return std::abs(2 * frame_of(feature) - piece.begin - piece.end); };
    std::span kept(features);
    while (kept.size() > count)
      kept = distance(kept.front()) > distance(kept.back()) ? kept.subspan(1) : kept.first(kept.size() - 1);
    return {kept.begin(), kept.end()};
  }

 private:
  int frame_of(int feature) const {
    const int centre = feature * FilterBank::kShift + FilterBank::kLength / 2;
    return std::clamp((centre - kFirstFrameSample) / kFrameSamples, 0, static_cast<int>(activity_.size()) - 1);
  }

  std::span<const Activity> activity_;
  int feature_frames_;
  int speaker_;
};

// Returns the frames to embed for a piece at `frames`, which lie in `span`, and notes in `piece` what they are.
std::vector<int> choose_frames(const FrameChooser& chooser, Frames frames, Frames span, Piece& piece) {
  std::vector<int> chosen = chooser.within(frames, 0);
  piece.solo_seconds = kFeatureSeconds * static_cast<double>(chosen.size());
  if (chosen.size() < kWantedSoloFrames) chosen = chooser.nearest(chooser.within(span, 0), frames, kWantedSoloFrames);
  piece.is_overlapped = chosen.size() < kMinSoloFrames;
  if (piece.is_overlapped) chosen = chooser.nearest(chooser.within(span, kLocalSpeakers), frames, kMaxOverlappedFrames);
  piece.embedded_seconds = kFeatureSeconds * static_cast<double>(chosen.size());
  return chosen;
}

std::vector<float> gather_features(const std::vector<float>& features, const std::vector<int>& chosen) {
  std::vector<float> gathered;
  for (const int frame : chosen) {
    const auto first = features.begin() + frame * FilterBank::kBins;
    gathered.insert(gathered.end(), first, first + FilterBank::kBins);
  }
  return gathered;
}

}  // namespace

std::vector<Piece> PieceFinder::find(std::vector<float> samples, std::int64_t window, bool is_last) {
  if (std::ranges::all_of(samples, [](float sample) { return sample == 0; })) return {};
  const auto length = static_cast<int>(samples.size());
  const auto seconds_at = [&](int frame) {
    return static_cast<double>(window * kHopSamples + std::min(kFirstFrameSample + frame * kFrameSamples, length)) /
           kSampleRate;
  };
  amplify_if_quiet(samples);
  samples.resize(std::max(length, kMinWindowSamples));
  const std::vector<Activity> activity = segment(segmentation_, samples);
  const std::vector<float> features = filter_bank_.features(samples);
  const Frames middle = {window == 0 ? 0 : kMarginFrames,
                         is_last ? static_cast<int>(activity.size()) : kMarginFrames + kHopFrames};

  std::vector<Piece> pieces;
  for (int speaker = 0; speaker < kLocalSpeakers; ++speaker) {
    const FrameChooser chooser(activity, static_cast<int>(features.size()) / FilterBank::kBins, speaker);
    for (const Frames span : spans_between_pauses(activity, speaker)) {
      const int first = std::max(span.begin, middle.begin);
      const int count = std::max(0, std::min(span.end, middle.end) - first);
      for (int part = 0, parts = divide_up(count, kMaxPieceFrames); part < parts; ++part) {
        const Frames frames = {first + count * part / parts, first + count * (part + 1) / parts};
        Piece& piece = pieces.emplace_back(Piece{window, speaker, seconds_at(frames.begin), seconds_at(frames.end)});
        const std::vector<int> chosen = choose_frames(chooser, frames, span, piece);
        if (chosen.size() >= kMinEmbeddedFrames) piece.embedding = embed(embedding_, gather_features(features, chosen));
      }
    }
  }
  return pieces;
}

}  // namespace fluister::speakers
