#include "whisper/word_times.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "audio/mel_stream.h"
#include "audio/window_boundaries.h"
#include "text/words.h"

// The alignment gives every moment to some token, so a pause ends up inside a word next to it.
namespace fluister {
namespace {

constexpr double kMaxUsualWord = 0.7;
constexpr double kTimestampError = 0.5;
constexpr double kMinWordSeconds = 0.02;

// The median length of the words and punctuation marks that take any time.
double usual_duration(std::span<const Segment> segments) {
  std::vector<double> durations;
  for (const Segment& segment : segments) {
    for (const TimedText& word : segment.words) {
      if (word.end > word.start) durations.push_back(word.end - word.start);
    }
  }
  if (durations.empty()) return kMaxUsualWord;
  const auto middle = durations.begin() + std::ssize(durations) / 2;
  std::nth_element(durations.begin(), middle, durations.end());
  return std::min(*middle, kMaxUsualWord);
}

FrameRange frames_of(const TimedText& word, const SpeechSpan& span) {
  const auto frame_of = [&](double seconds) {
    return static_cast<int>(
        std::clamp<std::int64_t>(frames_of_seconds(seconds) - span.first_frame, 0, std::ssize(span.speech)));
  };
  return {frame_of(word.start), frame_of(word.end)};
}

void drop_silence(TimedText& word, const SpeechSpan& span) {
  const FrameRange spoken = trim_to_speech(span.speech, frames_of(word, span));
  if (spoken.size() == 0) return;
  word.start = seconds_of_frames(span.first_frame + spoken.begin);
  word.end = seconds_of_frames(span.first_frame + spoken.end);
}

// A segment's first or last word can be aligned with music or noise, across a pause from the others. Its length then
// means as little as its place.
void move_stray_words(std::span<TimedText> words, double usual, const SpeechSpan& span) {
  if (words.size() < 2) return;
  const auto lacks_speech = [&](const TimedText& word) {
    const FrameRange frames = frames_of(word, span);
    return frames.size() > 0 && count_speech_frames(span.speech.subspan(frames.begin, frames.size())) == 0;
  };
  if (TimedText& first = words.front(); first.end < words[1].start && lacks_speech(first)) {
    first.end = words[1].start;
    first.start = std::max(first.start, first.end - usual);
  }
  if (TimedText& last = words.back(); last.start > words.end()[-2].end && lacks_speech(last)) {
    last.start = words.end()[-2].end;
    last.end = std::min(last.end, last.start + usual);
  }
}

// Shortens a segment's first or last word if it reaches far beyond the segment's own timestamps.
void shorten_to_timestamps(Segment& segment, double usual) {
  TimedText& first = segment.words.front();
  if (first.start < segment.start - kTimestampError && segment.start < first.end) {
    first.start = std::min(first.end - usual, segment.start);
  }
  TimedText& last = segment.words.back();
  if (last.end > segment.end + kTimestampError && segment.end > last.start) {
    last.end = std::max(last.start + usual, segment.end);
  }
}

// Makes the words follow each other inside `room`, in whole frames. Each gets a length, if there is room for that.
void put_in_order(const std::vector<TimedText*>& words, TimeRange room) {
  double limit = room.start;
  for (TimedText* word : words) {
    word->start = std::max(word->start, limit);
    limit = word->end = std::max(word->end, word->start + kMinWordSeconds);
  }
  const auto rounded = [&](double seconds) {
    return seconds_of_frames(frames_of_seconds(std::max(seconds, room.start)));
  };
  limit = room.end;
  std::for_each(words.rbegin(), words.rend(), [&](TimedText* word) {
    word->end = rounded(std::min(word->end, limit));
    limit = word->start = rounded(std::min(word->start, word->end - kMinWordSeconds));
  });
}

}  // namespace

void time_words(std::span<Segment> segments, const SpeechSpan& span) {
  for (Segment& segment : segments) segment.words = join_into_words(segment.token_details);
  const double usual = usual_duration(segments);
  const TimedText* before = nullptr;
  for (Segment& segment : segments) {
    for (TimedText& word : segment.words) {
      if (before == nullptr || ends_sentence(before->text)) word.start = std::max(word.start, word.end - 2 * usual);
      drop_silence(word, span);
      before = &word;
    }
    if (!segment.words.empty()) shorten_to_timestamps(segment, usual);
    move_stray_words(segment.words, usual, span);
  }
  keep_within(segments,
              {seconds_of_frames(span.first_frame), seconds_of_frames(span.first_frame + std::ssize(span.speech))});
}

void keep_within(std::span<Segment> segments, TimeRange room) {
  std::vector<TimedText*> words;
  for (Segment& segment : segments) {
    for (TimedText& word : segment.words) words.push_back(&word);
  }
  put_in_order(words, room);
  for (Segment& segment : segments) {
    const bool has_words = !segment.words.empty();
    segment.start = has_words ? segment.words.front().start : std::clamp(segment.start, room.start, room.end);
    segment.end = has_words ? segment.words.back().end : std::clamp(segment.end, room.start, room.end);
    for (TimedText& token : segment.token_details) {
      token.start = std::clamp(token.start, segment.start, segment.end);
      token.end = std::clamp(token.end, segment.start, segment.end);
    }
  }
}

}  // namespace fluister
