#include "audio/window_boundaries.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <optional>

#include "fluister/stages.h"

namespace fluister {
namespace {

// The threshold is low because a missed word is lost, while a false alarm only costs time. Silence and steady noise
// stay below it.
constexpr float kPossibleSpeechProbability = 0.15f;
constexpr float kSpeechProbability = 0.5f;

// These are in frames of 10 ms. The margins are needed because VAD detects soft onsets late and ends fading speech
// early.
constexpr int kLead = 30;
constexpr int kTrail = 50;
constexpr int kMaxKeptLead = 100;  // Whisper cannot start its first segment later.
constexpr int kMaxKeptTrail = 150;
constexpr int kLongSilence = 400;
constexpr int kEarliestBoundary = 1800;
constexpr int kLatestBoundary = 2900;  // Whisper ends its last segment more reliably if the window has some padding.
constexpr int kLongPause = 100;        // A pause this long most likely ends a sentence. A longer one scores no better.

bool is_possible_speech(float probability) { return probability >= kPossibleSpeechProbability; }
bool is_speech(float probability) { return probability >= kSpeechProbability; }

struct Pause {
  int begin;
  int end;

  int length() const { return end - begin; }
  int boundary() const { return begin + std::min(kTrail, length() / 2); }
};

// The length of a pause, allowing for noise. In noise, VAD's false alarms break a pause into pieces. The other pieces
// count too, but only by half, because the alarms may be faint words.
int length_in_noise(std::span<const float> speech, Pause pause) {
  const auto begin = std::find_if(speech.rend() - pause.begin, speech.rend(), is_speech).base();
  const auto end = std::find_if(speech.begin() + pause.end, speech.end(), is_speech);
  return std::min((pause.length() + static_cast<int>(std::count_if(begin, end, std::not_fn(is_possible_speech)))) / 2,
                  kLongPause);
}

Pause next_pause(std::span<const float> speech, int from) {
  const auto begin = std::find_if_not(speech.begin() + from, speech.end(), is_possible_speech);
  const auto end = std::find_if(begin, speech.end(), is_possible_speech);
  return {static_cast<int>(begin - speech.begin()), static_cast<int>(end - speech.begin())};
}

// The fallback for speech without a pause: the frame with the lowest speech probability.
int quietest_frame(std::span<const float> speech) {
  return static_cast<int>(std::min_element(speech.begin() + kEarliestBoundary, speech.begin() + kLatestBoundary) -
                          speech.begin());
}

}  // namespace

Start find_start(std::span<const float> speech, bool in_silence) {
  const auto first = static_cast<int>(std::find_if(speech.begin(), speech.end(), is_possible_speech) - speech.begin());
  const bool skips = in_silence || first > kMaxKeptLead;
  return {skips ? std::max(0, first - kLead) : 0, first < std::ssize(speech)};
}

int find_end(std::span<const float> speech, Boundaries boundaries, Languages languages) {
  // A window has one language, and the speaker most likely changes at the longest pause, however late.
  const int latest_boundary = languages == Languages::several ? kWindowFrames : kLatestBoundary;
  const auto size = static_cast<int>(speech.size());
  const bool audio_ends = size < kWindowFrames + kLookaheadFrames;
  const auto first = static_cast<int>(std::find_if(speech.begin(), speech.end(), is_possible_speech) - speech.begin());
  std::optional<int> best;
  int best_score = 0;
  for (Pause pause = next_pause(speech, first); pause.begin < std::min(size, kWindowFrames);
       pause = next_pause(speech, pause.end)) {
    const bool is_last = audio_ends && pause.end == size;
    if (pause.length() >= (is_last ? kMaxKeptTrail : kLongSilence)) return std::min(pause.boundary(), kWindowFrames);
    if (pause.boundary() < kEarliestBoundary || pause.boundary() > latest_boundary) continue;
    // A later boundary gives the model more context, and makes fewer windows.
    const int score = length_in_noise(speech, pause) + pause.boundary() / 20;
    if (score < best_score) continue;
    best = pause.boundary();
    best_score = score;
  }
  if (size <= kWindowFrames || boundaries == Boundaries::at_timestamps) return std::min(size, kWindowFrames);
  return best ? *best : quietest_frame(speech);
}

int find_middle(std::span<const float> speech) {
  const auto size = static_cast<int>(speech.size());
  int best = static_cast<int>(std::min_element(speech.begin() + size / 4, speech.end() - size / 4) - speech.begin());
  std::optional<int> best_score;
  for (Pause pause = next_pause(speech, 0); pause.begin < size; pause = next_pause(speech, pause.end)) {
    const int distance = std::abs(pause.boundary() - size / 2);
    const int score = length_in_noise(speech, pause) - distance / 20;
    if (distance > size / 4 || score <= best_score) continue;
    best = pause.boundary();
    best_score = score;
  }
  return best;
}

int count_speech_frames(std::span<const float> speech) {
  return static_cast<int>(std::count_if(speech.begin(), speech.end(), is_speech));
}

bool has_long_pause(std::span<const float> speech) {
  const auto first = std::find_if(speech.begin(), speech.end(), is_speech);
  const auto pause = std::search_n(first, speech.end(), kLongPause, false,
                                   [](float frame, bool wanted) { return is_speech(frame) == wanted; });
  return std::any_of(pause, speech.end(), is_speech);
}

FrameRange trim_to_speech(std::span<const float> speech, FrameRange range) {
  FrameRange trimmed = range;
  while (trimmed.size() > 0 && !is_possible_speech(speech[trimmed.begin])) ++trimmed.begin;
  while (trimmed.size() > 0 && !is_possible_speech(speech[trimmed.end - 1])) --trimmed.end;
  if (trimmed.size() <= 0) return {range.end, range.end};
  return {std::max(range.begin, trimmed.begin - kLead), std::min(range.end, trimmed.end + kTrail)};
}

std::optional<int> find_utterance_end(std::span<const float> speech, FrameRange range, int pause, int silence) {
  speech = speech.first(range.end);
  const auto first =
      static_cast<int>(std::find_if(speech.begin() + range.begin, speech.end(), is_possible_speech) - speech.begin());
  std::optional<int> end;
  for (Pause next = next_pause(speech, first); next.begin < range.end; next = next_pause(speech, next.end)) {
    if (next.length() >= pause) end = next.boundary();
    if (next.length() >= silence) break;
  }
  return end;
}

int start_of_last_speech(std::span<const float> speech, int frames) {
  auto frame = static_cast<int>(speech.size());
  while (frame > 0 && frames > 0) frames -= is_speech(speech[--frame]) ? 1 : 0;
  return frame;
}

}  // namespace fluister
