#include "engine/live/live_window.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "audio/mel_stream.h"
#include "text/words.h"

namespace fluister {
namespace {

// All in frames of 10 ms.
constexpr int kAgreedLookahead = 100;  // The audio that must follow a word that two hearings in a row agree on,
constexpr int kLoneLookahead = 300;    // and any other.
constexpr int kLongestKeptSilence = 200;
constexpr int kLongestUsualWindow = 1400;
constexpr int kMostKeptAudio = 800;
constexpr int kLeastKeptAudio = 300;
constexpr int kMostNewAudio = 1500;
constexpr int kLeastCatchingUp = 100;
constexpr int kCutReach = 30;  // To either side of a word's start, where a pause is looked for.
constexpr int kMeritOfSentenceEnd = 40;
constexpr int kMeritOfClauseEnd = 10;
constexpr std::size_t kMostKeptTokens = 96;

}  // namespace

LiveWindow::LiveWindow(const LiveOptions& options)
    : interval_(static_cast<int>(frames_of_seconds(options.interval))),
      pause_(static_cast<int>(frames_of_seconds(options.pause))) {}

std::vector<Token> LiveWindow::said() const {
  std::vector<Token> tokens;
  for (const LiveWord& word : said_) tokens.insert(tokens.end(), word.tokens.begin(), word.tokens.end());
  return tokens;
}

std::vector<Token> LiveWindow::take_passed() { return std::exchange(passed_, {}); }

void LiveWindow::start_at(std::int64_t frame, std::size_t words_passed) {
  for (; words_passed > 0; --words_passed, said_.pop_front())
    passed_.insert(passed_.end(), said_.front().tokens.begin(), said_.front().tokens.end());
  start_ = frame;
  settled_ = std::max(settled_, frame);
  heard_ = std::max(heard_, frame);
}

void LiveWindow::skip_silence(std::span<const float> speech) {
  if (heard_ > std::max(closed_, start_)) return;
  const int silence = find_start(speech.subspan(offset(settled_)), true).frame;
  if (!said_.empty() && silence < kLongestKeptSilence) return;
  start_at(settled_ + silence, said_.size());
}

std::optional<Listening> LiveWindow::plan(std::span<const float> speech, bool is_all) const {
  const int size = static_cast<int>(speech.size());
  const FrameRange open = {offset(std::max(closed_, start_)), std::min(size, offset(settled_) + kMostNewAudio)};
  const FrameRange spoken = trim_to_speech(speech, open);
  const bool has_begun = offset(heard_) > open.begin;
  if (spoken.size() == 0 && !has_begun) return std::nullopt;
  // The window's start has passed the utterance's last speech.
  if (spoken.size() == 0 && open.size() >= pause_) return Listening{Listening::Kind::utterance, start_ + open.end};
  if (const auto end = find_utterance_end(speech, open, pause_, std::max(pause_, kLongestKeptSilence)))
    return Listening{Listening::Kind::utterance, start_ + std::max(*end, offset(settled_))};
  if (open.end < size) return Listening{Listening::Kind::catch_up, start_ + open.end};
  if (is_all) return Listening{Listening::Kind::utterance, start_ + size};
  if (size - (has_begun ? offset(heard_) : spoken.begin) < interval_) return std::nullopt;
  return Listening{Listening::Kind::draft, start_ + size};
}

std::size_t LiveWindow::count_settled(const Listening& listening, std::span<const LiveWord> words) const {
  if (listening.kind == Listening::Kind::utterance) return words.size();
  std::size_t count = 0;
  for (bool agrees = true; count < words.size(); ++count) {
    agrees = agrees && count < provisional_.size() && provisional_[count].timed.text == words[count].timed.text;
    if (frames_of_seconds(words[count].timed.end) + (agrees ? kAgreedLookahead : kLoneLookahead) > listening.edge)
      break;
  }
  return count;
}

void LiveWindow::commit(std::span<LiveWord> words, Outcome& outcome) {
  for (LiveWord& word : words) {
    outcome.update.committed.push_back(word.timed);
    // It is a window's first, so the skipped speech has had its chance.
    if (word.spans_other_speech) outcome.wordless.push_back({seconds_of_frames(settled_), word.timed.end});
    settled_ = std::max(settled_, frames_of_seconds(word.timed.end));
    said_.push_back(std::move(word));
  }
}

LiveWindow::Outcome LiveWindow::accept(const Listening& listening, std::vector<LiveWord> words,
                                       std::span<const float> speech) {
  // The model can pass over a sentence, or stop early. What it left is heard again at the start of a window.
  const auto first_suspect = words.begin() + (said_.empty() && !words.empty() ? 1 : 0);
  words.erase(std::find_if(first_suspect, words.end(), [](const LiveWord& word) { return word.spans_other_speech; }),
              words.end());

  Outcome outcome = {.update = {.heard = seconds_of_frames(listening.edge)}};
  const std::size_t count = count_settled(listening, words);
  commit(std::span(words).first(count), outcome);
  provisional_.assign(words.begin() + static_cast<std::ptrdiff_t>(count), words.end());
  heard_ = listening.edge;

  const bool closes = listening.kind == Listening::Kind::utterance;
  const std::int64_t due = std::max(settled_, listening.edge - (closes ? 0 : kAgreedLookahead));
  const bool left_speech = provisional_.empty() &&
                           count_sure_speech(speech.first(offset(due)).subspan(offset(settled_))) >= kLeastMissedSpeech;
  const bool is_stuck =
      listening.kind == Listening::Kind::catch_up && settled_ + kMostNewAudio < listening.edge + kLeastCatchingUp;
  if ((left_speech || is_stuck) && settled_ > start_) {
    start_at(settled_, said_.size());
  } else if (closes || is_stuck) {
    commit(provisional_, outcome);
    provisional_.clear();
    if (left_speech) outcome.wordless.push_back({seconds_of_frames(settled_), seconds_of_frames(due)});
    settled_ = std::max(settled_, due);
    outcome.update.ends_utterance = closes;
    if (closes) closed_ = settled_;
    // Given a word twice, the model may write the next one twice as well.
    const bool repeats = said_.size() >= 2 && said_.back().tokens == said_[said_.size() - 2].tokens;
    if (closes && repeats) start_at(settled_, said_.size());
    shorten(speech);
  } else {
    shorten(speech);
  }
  for (const LiveWord& word : provisional_) outcome.update.provisional.push_back(word.timed);
  return outcome;
}

// A word's time is rough, so the cut goes where a pause or a sentence's end leaves no doubt, well before the new words.
void LiveWindow::shorten(std::span<const float> speech) {
  std::size_t tokens = said().size();
  if (offset(heard_) <= kLongestUsualWindow && tokens <= kMostKeptTokens) return;
  std::size_t best = said_.size();
  std::optional<int> best_merit;
  for (std::size_t i = 1; i < said_.size(); ++i) {
    tokens -= said_[i - 1].tokens.size();
    const std::int64_t border = frames_of_seconds(said_[i].timed.start);
    if (settled_ - border > kMostKeptAudio || tokens > kMostKeptTokens / 2) continue;
    if (settled_ - border < kLeastKeptAudio && best_merit) break;
    const FrameRange around = {std::max(0, offset(border) - kCutReach),
                               std::min(offset(settled_), offset(border) + kCutReach)};
    const std::string& before = said_[i - 1].timed.text;
    const int merit = around.size() - count_sure_speech(speech.subspan(around.begin, around.size())) +
                      (ends_sentence(before) ? kMeritOfSentenceEnd : 0) + (ends_clause(before) ? kMeritOfClauseEnd : 0);
    if (merit <= best_merit) continue;
    best = i;
    best_merit = merit;
  }
  start_at(best < said_.size() ? frames_of_seconds(said_[best].timed.start) : settled_, best);
}

}  // namespace fluister
