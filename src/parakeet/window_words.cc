#include "parakeet/window_words.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "audio/mel_stream.h"
#include "fluister/stages.h"
#include "text/normalization.h"
#include "text/words.h"

namespace fluister::parakeet {
namespace {

// These are in frames.
constexpr int kEarliestCut = kWindowFrames - 700;
constexpr int kLatestCut = kWindowFrames - 200;
constexpr int kOverlap = 200;
constexpr int kScoreOfSentenceEnd = 30;
constexpr int kMinMissedSpeech = 100;
constexpr int kMinWordSpeech = 10;
constexpr int kWordMargin = 16;  // A word's sound can reach this far beyond its times.

constexpr double kMinProbabilityOfRetry = 0.6;

}  // namespace

WindowWords::WindowWords(AudioWindow window, Seam seam, bool has_vad)
    : window_(std::move(window)), seam_(std::move(seam)), has_vad_(has_vad), end_(window_.frames()) {}

TimeRange WindowWords::times_of(FrameRange frames) const {
  return {seconds_of_frames(window_.first_frame + frames.begin), seconds_of_frames(window_.first_frame + frames.end)};
}

int WindowWords::frame_at(double time) const {
  return static_cast<int>(std::clamp<std::int64_t>(frames_of_seconds(time) - window_.first_frame, 0, window_.frames()));
}

std::vector<FrameRange> WindowWords::accept_whole(Words words) {
  const std::size_t repeated = count_repeated(words, seam_.last ? &*seam_.last : nullptr, seam_.settled);
  words_.assign(std::make_move_iterator(words.begin() + static_cast<std::ptrdiff_t>(repeated)),
                std::make_move_iterator(words.end()));
  for (Word& word : words_) {
    word.timed.start = std::max(word.timed.start, seam_.last ? seam_.last->end : 0);
    word.timed.end = std::max(word.timed.end, word.timed.start);
  }
  // A shorter one ends in silence, or with the audio.
  if (window_.is_open_ended && window_.frames() == kWindowFrames) cut_end();
  return has_vad_ ? find_missed_speech() : std::vector<FrameRange>();
}

void WindowWords::cut_end() {
  std::optional<int> best_score;
  std::size_t kept = 0;
  // The gap before word i, or after the last word.
  for (std::size_t i = 0; i <= words_.size(); ++i) {
    const int begin = i > 0 ? frame_at(words_[i - 1].timed.end) : 0;
    const int end = i < words_.size() ? frame_at(words_[i].timed.start) : window_.frames();
    if (end < kEarliestCut) continue;
    if (begin > kLatestCut && best_score) break;
    const int score = end - begin + (i > 0 && ends_sentence(words_[i - 1].timed.text) ? kScoreOfSentenceEnd : 0);
    if (score < best_score) continue;
    best_score = score;
    kept = i;
    end_ = std::min(std::max(begin, kEarliestCut), window_.frames() - 1);
  }
  words_.resize(kept);
}

std::vector<FrameRange> WindowWords::find_missed_speech() const {
  std::vector<FrameRange> missed;
  const std::span speech = window_.speech;
  for (std::size_t i = 0; i <= words_.size(); ++i) {
    const FrameRange gap = {i > 0 ? frame_at(words_[i - 1].timed.end) + kWordMargin : frame_at(seam_.settled),
                            i < words_.size() ? frame_at(words_[i].timed.start) - kWordMargin : end_};
    if (gap.size() > 0 && count_speech_frames(speech.subspan(gap.begin, gap.size())) >= kMinMissedSpeech)
      missed.push_back(trim_to_speech(speech, gap));
  }
  return missed;
}

void WindowWords::accept_retry(FrameRange frames, Words words) {
  const auto [start, end] = times_of(frames);
  const auto next =
      std::ranges::find_if(words_, [start = start](const Word& word) { return word.timed.start >= start; });
  const auto is_same = [](const Word& one, const Word& other) {
    return bare_word(one.timed.text) == bare_word(other.timed.text);
  };
  // The gap may hold a part of a neighbouring word.
  const std::size_t found = words.size();
  if (!words.empty() && next != words_.end() && is_same(words.back(), *next)) words.pop_back();
  if (!words.empty() && next != words_.begin() && is_same(words.front(), next[-1])) words.erase(words.begin());
  if (words.empty() && found > 0) return;
  if (mean_probability(words) >= kMinProbabilityOfRetry) {
    words_.insert(next, std::make_move_iterator(words.begin()), std::make_move_iterator(words.end()));
    return;
  }
  Doubt& doubt = doubts_.emplace_back(Doubt{start, end, Doubt::Reason::no_words});
  for (const Word& word : words) doubt.left_out += word.timed.text;
}

std::int64_t WindowWords::next_window() const { return end_frame() - (is_cut() ? kOverlap : 0); }

Seam WindowWords::seam() const {
  if (!is_cut()) return {};
  return {seconds_of_frames(end_frame()), words_.empty() ? std::nullopt : std::optional(words_.back().timed)};
}

bool WindowWords::has_speech_for(std::span<const Word> words) const {
  const int begin = std::max(0, frame_at(words.front().timed.start) - kWordMargin);
  const int end = std::min(frame_at(words.back().timed.end) + kWordMargin, window_.frames());
  return count_speech_frames(std::span(window_.speech).subspan(begin, end - begin)) >= kMinWordSpeech;
}

}  // namespace fluister::parakeet
