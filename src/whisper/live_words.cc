#include "whisper/live_words.h"

#include <algorithm>

#include "audio/mel_stream.h"
#include "whisper/recovery/hallucination.h"

namespace fluister {

std::vector<LiveWord> read_live_words(const Tokenizer& tokenizer, const DecodeResult& result, std::int64_t first_frame,
                                      const SpeechSpan& open, const DecodeSettings& settings) {
  const Attempt& attempt = result.attempt;
  if (result.token_frames.empty() || is_live_hallucination(attempt, open.speech, settings.recovery, settings.options))
    return {};

  Segment segment = {.start = seconds_of_frames(open.first_frame),
                     .end = seconds_of_frames(open.first_frame + std::ssize(open.speech))};
  const auto frame_of = [&](std::size_t token) { return first_frame + result.token_frames[token]; };
  for (std::string& text : tokenizer.spell(attempt.tokens)) {
    const std::size_t i = segment.token_details.size();
    segment.token_details.push_back({std::move(text), seconds_of_frames(frame_of(i)),
                                     seconds_of_frames(frame_of(i + 1)), attempt.probabilities[i]});
  }
  time_words({&segment, 1}, open);

  const auto speech_in = [&](std::size_t token) {
    const auto offset = [&](std::size_t i) {
      return std::clamp<std::int64_t>(frame_of(i) - open.first_frame, 0, std::ssize(open.speech));
    };
    return count_speech_frames(open.speech.first(offset(token + 1)).subspan(offset(token)));
  };
  std::vector<LiveWord> words;
  std::size_t token = 0;
  for (TimedText& timed : segment.words) {
    LiveWord& word = words.emplace_back(LiveWord{std::move(timed)});
    // A token without text of its own holds the remaining bytes of the previous character.
    for (std::size_t length = 0; token < attempt.tokens.size(); ++token) {
      length += segment.token_details[token].text.size();
      if (length > word.timed.text.size()) break;
      word.tokens.push_back(attempt.tokens[token]);
      if (speech_in(token) >= settings.recovery.thresholds.min_skipped_speech.frames()) word.spans_other_speech = true;
    }
  }
  return words;
}

}  // namespace fluister
