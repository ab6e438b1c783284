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
constexpr float kClearSpeechProbability = 0.9f;
constexpr float kSoundProbability = 0.1f;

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
constexpr int kMinSound = 200;         // Less sound than this is not worth a window.
constexpr int kMinClearSpeech = 100;   // So much of the kEdge frames next to a pause make it a pause in speech.
constexpr int kEdge = 700;
constexpr int kMaxClearSpeechInMusic = 15;

bool is_sound(float probability) { return probability >= kSoundProbability; }
bool is_clear_speech(float probability) { return probability >= kClearSpeechProbability; }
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

bool is_filled_with_sound(std::span<const float> speech, Pause pause) {
  return std::count_if(speech.begin() + pause.begin, speech.begin() + pause.end, is_sound) >= kMinSound;
}

bool is_spoken(std::span<const float> speech, int begin, int end) {
  return std::count_if(speech.begin() + std::max(begin, 0),
                       speech.begin() + std::min<std::ptrdiff_t>(end, std::ssize(speech)),
                       is_clear_speech) >= kMinClearSpeech;
}

// Where a long pause ends the window. None if the window goes on through it.
std::optional<int> end_at_long_pause(std::span<const float> speech, Pause pause) {
  const bool is_first = pause.begin == 0;
  if (!is_filled_with_sound(speech, pause)) return is_first ? std::nullopt : std::optional(pause.boundary());
  if (is_spoken(speech, pause.begin - kEdge, pause.begin)) return pause.boundary();
  if (is_spoken(speech, pause.end, pause.end + kEdge)) return pause.end - kLead;
  return std::nullopt;
}

// In a song, VAD finds pauses where the singing goes on.
bool can_end_window(std::span<const float> speech, Pause pause) {
  const bool is_quiet =
      std::count_if(speech.begin() + pause.begin, speech.begin() + pause.end, is_sound) <= pause.length() / 2;
  return is_quiet || is_spoken(speech, pause.begin - kEdge, pause.begin);
}

}  // namespace

float with_sound(float probability, bool is_sound) {
  if (is_possible_speech(probability)) return probability;
  return (is_sound ? kSoundProbability : 0) + 0.3f * probability;
}

Start find_start(std::span<const float> speech, bool in_silence) {
  auto first = static_cast<int>(std::find_if(speech.begin(), speech.end(), is_possible_speech) - speech.begin());
  if (is_filled_with_sound(speech, {0, first}) && (first >= kLongSilence || !is_spoken(speech, first, first + kEdge)))
    first = static_cast<int>(std::find_if(speech.begin(), speech.end(), is_sound) - speech.begin());
  const bool skips = in_silence || first > kMaxKeptLead;
  return {skips ? std::max(0, first - kLead) : 0, first < std::ssize(speech)};
}

End find_end(std::span<const float> speech, Boundaries boundaries) {
  const auto size = static_cast<int>(speech.size());
  const bool audio_ends = size < kWindowFrames + kLookaheadFrames;
  std::optional<int> best;
  int best_score = 0;
  for (Pause pause = next_pause(speech, 0); pause.begin < std::min(size, kWindowFrames);
       pause = next_pause(speech, pause.end)) {
    const bool is_last = audio_ends && pause.end == size;
    if (pause.length() >= (is_last ? kMaxKeptTrail : kLongSilence)) {
      if (const std::optional<int> end = end_at_long_pause(speech, pause))
        return {std::min(*end, kWindowFrames), boundaries == Boundaries::at_timestamps};
    }
    if (pause.boundary() < kEarliestBoundary || pause.boundary() > kLatestBoundary || !can_end_window(speech, pause))
      continue;
    // A later boundary gives the model more context, and makes fewer windows.
    const int score = length_in_noise(speech, pause) + pause.boundary() / 20;
    if (score < best_score) continue;
    best = pause.boundary();
    best_score = score;
  }
  if (boundaries == Boundaries::at_timestamps) return {std::min(size, kWindowFrames), true};
  if (size <= kWindowFrames) return {size, false};
  return {best.value_or(kWindowFrames), !best};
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

bool has_clear_speech(std::span<const float> speech) {
  return std::ranges::count_if(speech, is_clear_speech) > kMaxClearSpeechInMusic;
}

bool is_music(std::span<const float> speech) {
  const auto is_mere_sound = [](float probability) { return is_sound(probability) && !is_speech(probability); };
  return !has_clear_speech(speech) && std::ranges::count_if(speech, is_mere_sound) > std::ssize(speech) / 2;
}

void mark_as_speech(std::span<float> speech) {
  for (float& probability : speech) probability = std::max(probability, is_sound(probability) ? kSpeechProbability : 0);
}

void mark_as_sound(std::span<float> speech) {
  for (float& probability : speech) probability = std::min(probability, kSoundProbability);
}

std::vector<FrameRange> find_gaps_in_speech(std::span<const float> speech) {
  std::vector<FrameRange> gaps;
  for (auto begin = std::ranges::find_if_not(speech, is_speech); begin != speech.end();) {
    const auto end = std::find_if(begin, speech.end(), is_speech);
    gaps.push_back({static_cast<int>(begin - speech.begin()), static_cast<int>(end - speech.begin())});
    begin = std::find_if_not(end, speech.end(), is_speech);
  }
  return gaps;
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
