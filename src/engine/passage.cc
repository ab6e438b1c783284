#include "engine/passage.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "engine/dispatcher.h"
#include "engine/word_times.h"

namespace fluister {
namespace {

// Text that needed a higher temperature is too doubtful to prompt the next window with.
constexpr double kHighestTrustedTemperature = 0.5;

// Frames of speech that are worth a segment. Fewer are more likely the end of the last word, since times are rough.
constexpr int kLeastSegmentSpeech = 50;
// Likewise between two segments.
constexpr int kLeastMissedSpeech = 100;
// With fewer, the detector has heard no word.
constexpr int kLeastWordSpeech = 15;
constexpr int kShortestToHalve = 600;

bool uses_frozen_padding(const LoadedModel& model, const TranscribeOptions& options) {
  if (options.padding != Padding::automatic) return options.padding == Padding::frozen;
  return model.dispatcher->status().may_freeze_padding && !options.sequential;
}

std::string text_of(const WindowText& text) {
  std::string joined;
  for (const Segment& segment : text.segments) joined += segment.text;
  return joined;
}

}  // namespace

Passage::Passage(const LoadedModel& model, std::shared_ptr<const Decoding> decoding, Borders borders, Excerpt excerpt,
                 std::shared_ptr<PreviousText> previous, std::vector<Token> prefix)
    : model_(model),
      decoding_(std::move(decoding)),
      borders_(borders),
      excerpt_(std::move(excerpt)),
      previous_(std::move(previous)),
      prefix_(std::move(prefix)),
      end_(excerpt_.frames()),
      ahead_{Part{{0, end_}}} {}

std::span<const float> Passage::speech_of(FrameRange frames) const {
  return std::span(excerpt_.speech).subspan(frames.begin, frames.size());
}

OnRepetition Passage::cure_for_repetition(const Part& part) const {
  if (options().sequential || part.look == Part::Look::second) return OnRepetition::raise_temperature;
  if (borders_ == Borders::at_timestamps) return OnRepetition::keep_first_segments;
  return part.frames.size() >= kShortestToHalve ? OnRepetition::ask_for_halves : OnRepetition::raise_temperature;
}

WindowOrder Passage::next_window() const {
  const Part& part = next_part();
  const auto mel_at = [&](int frame) {
    return excerpt_.mel.begin() + std::ptrdiff_t{frame} * model_.dimensions.mel_bins;
  };
  const std::span speech = speech_of(part.frames);
  // A grammar may have no more words to give.
  const bool knows_speech = borders_ == Borders::at_pauses && options().grammar.empty();
  return {
      .decoding = decoding_,
      .mel = {mel_at(part.frames.begin), mel_at(part.frames.end)},
      .previous = part.look == Part::Look::first ? previous_->tokens() : previous_->hotwords(),
      .rules = {.whole_until = knows_speech ? start_of_last_speech(speech, kLeastSegmentSpeech) : 0,
                .needs_words = part.look == Part::Look::second,
                .timestamps = options().timestamps,
                .stops_at_loop = !options().sequential && options().compression_ratio_threshold.has_value(),
                .prefix = prefix_},
      .on_repetition = cure_for_repetition(part),
      .speech = knows_speech && part.look != Part::Look::second ? std::vector(speech.begin(), speech.end())
                                                                : std::vector<float>(),
      .single_attempt = part.look == Part::Look::second,
      .frozen_padding = uses_frozen_padding(model_, options()),
      .seed = static_cast<std::uint64_t>(position()) << 16,
  };
}

void Passage::accept(const WindowResult& result) {
  const Part part = next_part();
  ahead_.pop_front();
  std::vector<Item> items;
  if (result.wants_halves) {
    items = halves_of(part);
  } else {
    prefix_.clear();
    WindowText text = read_window_text(model_.tokenizer, result, excerpt_.first_frame + part.frames.begin,
                                       speech_of(part.frames), options());
    items = part.look == Part::Look::second ? accept_second_look(part, result.attempt, std::move(text))
                                            : accept_text(part, result.attempt, std::move(text));
  }
  ahead_.insert(ahead_.begin(), std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
  for (; !ahead_.empty() && std::holds_alternative<Segment>(ahead_.front()); ahead_.pop_front()) {
    segments_.push_back(std::get<Segment>(std::move(ahead_.front())));
    last_segment_ = segments_.back();
  }
  if (finished()) excerpt_.mel = std::vector<float>();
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
    if (borders_ == Borders::at_pauses) {
      look_again(part.frames, items);
    } else if (!text_of(text).empty()) {
      add_doubt(part.frames, Doubt::Reason::no_speech, text_of(text));
    }
    return items;
  }
  // Such as the onset of a note, which can pass for a syllable.
  const bool is_blip = count_sure_speech(speech_of(part.frames)) < kLeastSegmentSpeech;
  int worded_until = begin;
  for (std::size_t i = 0; i < text.segments.size(); ++i) {
    Segment& segment = text.segments[i];
    const FrameRange worded = {begin + text.worded[i].begin, begin + text.worded[i].end};
    const bool unheard = !segment.text.empty() && count_sure_speech(speech_of(worded)) < kLeastWordSpeech;
    // Neither the detector nor the model itself hears speech there.
    if ((unheard || is_blip) && !segment.text.empty() && sounds_empty(attempt, options()) && !options().sequential) {
      add_doubt(worded, Doubt::Reason::no_speech, segment.text);
      continue;
    }
    if (unheard) add_doubt(worded, Doubt::Reason::no_speech);
    if (!segment.text.empty()) {
      look_again({worded_until, worded.begin}, items);
      worded_until = worded.end;
    }
    previous_->append(segment.tokens);
    items.emplace_back(std::move(segment));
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

  if (borders_ == Borders::at_timestamps) {
    end_ = done.end;
    look_again({worded_until, done.end}, items);
  } else if (text.next_window <
             start_of_last_speech(speech_of(part.frames), text.broke_off ? 1 : kLeastSegmentSpeech)) {
    look_again({worded_until, done.end}, items);
    items.emplace_back(Part{{done.end, part.frames.end}, part.look});
  } else {
    look_again({worded_until, part.frames.end}, items);
  }
  return items;
}

void Passage::look_again(FrameRange wordless, std::vector<Item>& items) {
  if (!options().voice_detection || wordless.size() <= 0 || count_sure_speech(speech_of(wordless)) < kLeastMissedSpeech)
    return;
  const FrameRange spoken = trim_to_speech(excerpt_.speech, wordless);
  if (borders_ == Borders::at_pauses && options().grammar.empty()) {
    items.emplace_back(Part{spoken, Part::Look::second});
  } else {
    add_doubt(spoken, Doubt::Reason::no_words);
  }
}

// The model was made to say something, so only what it is sure of counts.
std::vector<Passage::Item> Passage::accept_second_look(const Part& part, const Attempt& attempt, WindowText text) {
  if (text_of(text).empty() || needs_higher_temperature(attempt, options()) || sounds_empty(attempt, options()) ||
      repeats_neighbours(text)) {
    add_doubt(part.frames, Doubt::Reason::no_words, text_of(text));
    return {};
  }
  const FrameRange rest = {part.frames.begin + text.worded.back().end, part.frames.end};
  if (count_sure_speech(speech_of(rest)) >= kLeastMissedSpeech) add_doubt(rest, Doubt::Reason::no_words);
  // The neighbours' aligned words can reach into this part.
  const Segment* next = next_segment();
  keep_within(text.segments,
              {last_segment_.end, next != nullptr ? std::max(next->start, last_segment_.end) : HUGE_VAL});
  return {std::make_move_iterator(text.segments.begin()), std::make_move_iterator(text.segments.end())};
}

// Then the speech did get words, in a segment whose timestamps were wrong.
bool Passage::repeats_neighbours(const WindowText& text) const {
  std::vector<Token> neighbours = last_segment_.tokens;
  if (const Segment* next = next_segment()) {
    neighbours.insert(neighbours.end(), next->tokens.begin(), next->tokens.end());
  }
  std::vector<Token> own;
  for (const Segment& segment : text.segments) {
    std::copy_if(segment.tokens.begin(), segment.tokens.end(), std::back_inserter(own),
                 [&](Token token) { return token < model_.tokenizer.special().end_of_text; });
  }
  std::size_t known_pairs = 0;
  for (auto pair = own.begin(); own.end() - pair >= 2; ++pair) {
    known_pairs += std::search(neighbours.begin(), neighbours.end(), pair, pair + 2) != neighbours.end() ? 1 : 0;
  }
  return 3 * known_pairs >= own.size();
}

void Passage::add_doubt(FrameRange frames, Doubt::Reason reason, std::string left_out) {
  doubts_.push_back({seconds_of_frames(excerpt_.first_frame + frames.begin),
                     seconds_of_frames(excerpt_.first_frame + frames.end), reason, std::move(left_out)});
}

std::vector<Segment> Passage::take_segments() { return std::exchange(segments_, {}); }

}  // namespace fluister
