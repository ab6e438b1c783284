#pragma once

#include <optional>
#include <vector>

#include "audio/audio_window.h"
#include "audio/window_boundaries.h"
#include "family/recognizer.h"
#include "parakeet/words.h"

namespace fluister::parakeet {

// What a window takes over from an open-ended window before it.
struct Seam {
  double settled = 0;  // The earlier window has given all words before this time.
  std::optional<TimedText> last;
};

// Collects the words of one window, from a search through all of it and from any retries.
//
// An open-ended window may end within a word. So it gives up its last few seconds, at the best gap between two words.
// The next window starts a little before that gap, so that it hears its first word whole and in context. It then drops
// the words that it repeats.
//
// The model sometimes passes over speech. Such a span is searched again on its own, which also normalizes its features
// anew. If it still gets no reliable words, it becomes a doubt.
class WindowWords {
 public:
  WindowWords(AudioWindow window, Seam seam, bool has_vad);

  const AudioWindow& audio() const { return window_; }
  TimeRange times_of(FrameRange frames) const;

  // Returns the spans to retry.
  std::vector<FrameRange> accept_whole(Words words);
  void accept_retry(FrameRange frames, Words words);

  // These are valid once all words are accepted.
  const Words& words() const { return words_; }
  const std::vector<Doubt>& doubts() const { return doubts_; }
  std::int64_t end_frame() const { return window_.first_frame + end_; }
  std::int64_t next_window() const;
  Seam seam() const;

  // Whether VAD finds speech where these words are, which are in order.
  bool has_speech_for(std::span<const Word> words) const;

 private:
  int frame_at(double time) const;
  bool is_cut() const { return end_ < window_.frames(); }
  void cut_end();
  std::vector<FrameRange> find_missed_speech() const;

  AudioWindow window_;
  Seam seam_;
  bool has_vad_;
  int end_;
  Words words_;
  std::vector<Doubt> doubts_;
};

}  // namespace fluister::parakeet
