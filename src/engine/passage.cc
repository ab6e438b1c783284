#include "engine/passage.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "engine/shortcuts.h"
#include "engine/word_times.h"

namespace fluister {
namespace {

// Text that needed a higher temperature is too doubtful to prompt the next window with.
constexpr double kHighestTrustedTemperature = 0.5;

// With fewer, the detector has heard no word.
constexpr int kLeastWordSpeech = 15;
constexpr int kShortestToHalve = 600;

// The model half doubts that there is speech.
bool sounds_faint(const Attempt& attempt, const TranscribeOptions& options) {
  return options.no_speech_threshold && attempt.no_speech_probability > *options.no_speech_threshold / 2;
}

std::string text_of(const WindowText& text) {
  std::string joined;
  for (const Segment& segment : text.segments) joined += segment.text;
  return joined;
}

// Also the words that are in no segment.
std::string all_text_of(const WindowText& text) { return text_of(text) + text.left_out + text.unfinished; }

}  // namespace

Passage::Passage(const LoadedModel& model, std::shared_ptr<const Decoding> decoding, Borders borders, Excerpt excerpt,
                 std::shared_ptr<PreviousText> previous)
    : model_(model),
      decoding_(std::move(decoding)),
      borders_(borders),
      excerpt_(std::move(excerpt)),
      previous_(std::move(previous)),
      end_(excerpt_.frames()),
      ahead_{Part{{0, end_}}} {}

std::span<const float> Passage::speech_of(FrameRange frames) const {
  return std::span(excerpt_.speech).subspan(frames.begin, frames.size());
}

bool Passage::misses_speech(FrameRange wordless) const {
  return wordless.size() > 0 && count_sure_speech(speech_of(wordless)) >= kLeastMissedSpeech;
}

OnRepetition Passage::cure_for_repetition(const Part& part) const {
  if (options().sequential || part.look == Part::Look::second) return OnRepetition::raise_temperature;
  if (borders_ == Borders::at_timestamps) return OnRepetition::keep_first_segments;
  return part.frames.size() >= kShortestToHalve ? OnRepetition::ask_for_halves : OnRepetition::raise_temperature;
}

WindowOrder Passage::next_window() const {
  const Part& part = next_part();
  const std::size_t bins = model_.dimensions.mel_bins;
  const std::span speech = speech_of(part.frames);
  // A grammar may have no more words to give.
  const bool knows_speech = borders_ == Borders::at_pauses && options().grammar.empty();
  return {
      .decoding = decoding_,
      .mel = excerpt_.mel.part(part.frames.begin * bins, part.frames.size() * bins),
      .previous = part.look == Part::Look::first ? previous_->tokens() : previous_->hotwords(),
      .rules = {.whole_until = knows_speech ? start_of_last_speech(speech, kLeastSegmentSpeech) : 0,
                .needs_words = part.look == Part::Look::second,
                .timestamps = options().timestamps,
                .stops_at_loop = !options().sequential && options().compression_ratio_threshold.has_value()},
      .on_repetition = cure_for_repetition(part),
      .speech = knows_speech ? std::vector(speech.begin(), speech.end()) : std::vector<float>(),
      .single_attempt = part.look == Part::Look::second,
      .frozen_padding = uses_frozen_padding(model_, options()),
      .merges_frames = uses_merging(model_, options()),
      .prunes_beams = uses_beam_pruning(model_, options()),
      .seed = static_cast<std::uint64_t>(position()) << 16,
  };
}

bool Passage::accept(const WindowResult& result) {
  const Part part = next_part();
  ahead_.pop_front();
  std::vector<Item> items;
  if (result.wants_halves) {
    items = halves_of(part);
  } else {
    WindowText text = read_window_text(model_.tokenizer, result, excerpt_.first_frame + part.frames.begin,
                                       speech_of(part.frames), options());
    items = part.look == Part::Look::second ? accept_second_look(part, result.attempt, std::move(text))
                                            : accept_text(part, result.attempt, std::move(text));
  }
  const auto is_wordless = [](const Item& item) {
    return std::holds_alternative<Said>(item) && std::get<Said>(item).segment.text.empty();
  };
  // A second look may fill their time, and must see its true neighbours.
  if (borders_ == Borders::at_pauses) std::erase_if(items, is_wordless);
  if (items.empty() && !part.unfinished.empty()) add_doubt(part.frames, Doubt::Reason::no_words, part.unfinished);
  const bool has_words = std::any_of(items.begin(), items.end(), [&](const Item& item) {
    return std::holds_alternative<Said>(item) && !is_wordless(item);
  });
  ahead_.insert(ahead_.begin(), std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
  for (; next_said() != nullptr; ahead_.pop_front()) {
    last_said_ = *next_said();
    segments_.push_back(last_said_.segment);
    // Those of a window that was aligned for another reason would pass for all that there are.
    if (!options().word_timestamps) segments_.back().words.clear();
  }
  if (finished()) excerpt_.mel = {};
  return has_words;
}

std::vector<Passage::Item> Passage::halves_of(const Part& part) const {
  previous_->clear();
  const int middle = part.frames.begin + find_middle(speech_of(part.frames));
  std::vector<Item> halves;
  for (const FrameRange half : {FrameRange{part.frames.begin, middle}, {middle, part.frames.end}}) {
    const FrameRange spoken = trim_to_speech(excerpt_.speech, half);
    if (spoken.size() > 0) halves.emplace_back(Part{spoken, Part::Look::half});
  }
  return halves;
}

std::vector<Passage::Item> Passage::accept_text(const Part& part, const Attempt& attempt, WindowText text) {
  const int begin = part.frames.begin;
  std::vector<Item> items;
  if (is_silence(attempt, options())) {
    if (borders_ == Borders::at_pauses) look_again(part.frames, items);
    if (items.empty() && !all_text_of(text).empty())
      add_doubt(part.frames, Doubt::Reason::no_speech, all_text_of(text));
    return items;
  }
  // Such as the onset of a note, which can pass for a syllable.
  const bool is_blip = count_sure_speech(speech_of(part.frames)) < kLeastSegmentSpeech;
  int worded_until = begin;
  for (std::size_t i = 0; i < text.segments.size(); ++i) {
    Segment& segment = text.segments[i];
    const FrameRange worded = {begin + text.worded[i].begin, begin + text.worded[i].end};
    const int speech = count_sure_speech(speech_of(worded));
    const bool unheard = !segment.text.empty() && speech < kLeastWordSpeech;
    // Neither the detector nor the model itself hears speech there. The surer the one, the less it takes of the other.
    const bool is_invented = unheard && is_blip ? sounds_faint(attempt, options())
                                                : (unheard || is_blip) && sounds_empty(attempt, options());
    if (is_invented && !segment.text.empty() && !options().sequential) {
      add_doubt(worded, Doubt::Reason::no_speech, segment.text);
      continue;
    }
    // Without the detector there is only the model's own word for it, which is too often wrong to act on.
    const bool may_be_silence = !options().voice_detection && !segment.text.empty() && sounds_empty(attempt, options());
    if (unheard || may_be_silence) add_doubt(worded, Doubt::Reason::no_speech);
    if (!segment.text.empty()) {
      look_again({worded_until, worded.begin}, items);
      worded_until = worded.end;
    }
    previous_->append(segment.tokens);
    items.emplace_back(Said{std::move(segment), speech});
  }
  left_out_ += text.left_out;
  if (!text.left_out.empty()) add_doubt({part.frames.end, part.frames.end}, Doubt::Reason::no_speech, text.left_out);

  const FrameRange done = {begin, begin + text.next_window};
  const bool repeats = repeats_itself(attempt, options());
  if (repeats || is_improbable(attempt, options()))
    add_doubt(done, repeats ? Doubt::Reason::repetition : Doubt::Reason::low_probability);
  const bool trusted =
      options().sequential || (!needs_higher_temperature(attempt, options()) && attempt.ending != Ending::cut);
  if (!options().condition_on_previous_text || options().language_per_window || !trusted ||
      attempt.temperature > kHighestTrustedTemperature)
    previous_->clear();

  if (attempt.ending == Ending::no_room && done.end == part.frames.end) add_doubt(done, Doubt::Reason::no_words);
  plan_rest(part, worded_until, text, items);
  return items;
}

void Passage::plan_rest(const Part& part, int worded_until, const WindowText& text, std::vector<Item>& items) {
  const FrameRange rest = {part.frames.begin + text.next_window, part.frames.end};
  const bool goes_on = borders_ == Borders::at_timestamps
                           ? rest.size() > 0
                           : count_sure_speech(speech_of(rest)) >= (text.broke_off ? 1 : kLeastSegmentSpeech);
  look_again({worded_until, goes_on ? rest.begin : rest.end}, items);
  if (!goes_on && !text.unfinished.empty()) add_doubt(rest, Doubt::Reason::no_speech, text.unfinished);
  if (borders_ == Borders::at_timestamps) {
    end_ = rest.begin;
  } else if (goes_on) {
    items.emplace_back(Part{rest, part.look, text.unfinished});
  }
}

void Passage::look_again(FrameRange wordless, std::vector<Item>& items) {
  if (!options().voice_detection || !misses_speech(wordless)) return;
  const FrameRange spoken = trim_to_speech(excerpt_.speech, wordless);
  if (borders_ == Borders::at_pauses && options().grammar.empty()) {
    items.emplace_back(Part{spoken, Part::Look::second});
  } else {
    add_doubt(spoken, Doubt::Reason::no_words);
  }
}

// The model was made to say something, so only what it is sure of counts.
std::vector<Passage::Item> Passage::accept_second_look(const Part& part, const Attempt& attempt, WindowText text) {
  const int begin = part.frames.begin;
  const Said* next = next_said();
  // Such as a far voice in a headset's microphone, which the model had reason to pass over.
  const bool is_faint = sounds_faint(attempt, options());
  if (text_of(text).empty() || needs_higher_temperature(attempt, options()) || is_faint) {
    add_doubt(part.frames, Doubt::Reason::no_words, all_text_of(text));
    return {};
  }
  std::vector<Item> items;
  // A model that skipped once may do so again. Each look must be shorter than the last, or they would never end.
  const auto can_follow_up = [&](FrameRange wordless) {
    return misses_speech(wordless) && wordless.size() + kLeastMissedSpeech <= part.frames.size();
  };
  if (echoes(part, text, last_said_) || (next != nullptr && echoes(part, text, *next))) {
    // It may have stopped after a neighbour's last word, before the speech that it was to hear.
    const FrameRange rest = {begin + text.worded.back().end, part.frames.end};
    add_doubt({begin, can_follow_up(rest) ? rest.begin : rest.end}, Doubt::Reason::no_words, all_text_of(text));
    if (can_follow_up(rest)) look_again(rest, items);
    return items;
  }
  // The neighbours' aligned words can reach into this part.
  const double earliest = last_said_.segment.end;
  keep_within(text.segments, {earliest, next != nullptr ? std::max(next->segment.start, earliest) : HUGE_VAL});
  const auto follow_up = [&](FrameRange wordless, const std::string& left_out) {
    if (can_follow_up(wordless)) {
      look_again(wordless, items);
    } else if (misses_speech(wordless) || !left_out.empty()) {
      add_doubt(wordless, Doubt::Reason::no_words, left_out);
    }
  };
  int worded_until = begin;
  for (std::size_t i = 0; i < text.segments.size(); ++i) {
    const FrameRange worded = {begin + text.worded[i].begin, begin + text.worded[i].end};
    if (!text.segments[i].text.empty()) {
      follow_up({worded_until, worded.begin}, "");
      worded_until = worded.end;
    }
    items.emplace_back(Said{std::move(text.segments[i]), count_sure_speech(speech_of(worded))});
  }
  follow_up({worded_until, part.frames.end}, text.left_out + text.unfinished);
  return items;
}

// Then the speech did get words, in a segment whose timestamps were wrong.
bool Passage::echoes(const Part& part, const WindowText& text, const Said& neighbour) const {
  const auto text_tokens = [&](std::span<const Segment> segments) {
    std::vector<Token> tokens;
    for (const Segment& segment : segments) tokens.insert(tokens.end(), segment.tokens.begin(), segment.tokens.end());
    std::erase_if(tokens, [&](Token token) { return token >= model_.tokenizer.special().end_of_text; });
    return tokens;
  };
  const std::vector<Token> own = text_tokens(text.segments);
  const std::vector<Token> other = text_tokens({&neighbour.segment, 1});
  // Had it held so many of these words too, it would have far less speech for each token. So they were said twice.
  const std::ptrdiff_t speech = count_sure_speech(speech_of(part.frames));
  if (2 * own.size() >= other.size() && 4 * std::ssize(own) * neighbour.speech >= 3 * std::ssize(other) * speech)
    return false;
  std::size_t known_pairs = 0;
  for (auto pair = own.begin(); own.end() - pair >= 2; ++pair) {
    known_pairs += std::search(other.begin(), other.end(), pair, pair + 2) != other.end() ? 1 : 0;
  }
  return 3 * known_pairs >= own.size();
}

void Passage::add_doubt(FrameRange frames, Doubt::Reason reason, std::string left_out) {
  doubts_.push_back({seconds_of_frames(excerpt_.first_frame + frames.begin),
                     seconds_of_frames(excerpt_.first_frame + frames.end), reason, std::move(left_out)});
}

std::vector<Segment> Passage::take_segments() { return std::exchange(segments_, {}); }

}  // namespace fluister
