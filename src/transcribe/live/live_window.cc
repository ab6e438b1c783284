#include "transcribe/live/live_window.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "audio/mel_stream.h"
#include "text/words.h"

namespace fluister {
namespace {

// All in frames of 10 ms.
constexpr int kAgreedLookahead = 100;  // The audio that must follow a word that two updates in a row agree on,
constexpr int kLoneLookahead = 300;    // and any other word.
constexpr int kMaxKeptSilence = 200;
constexpr int kMaxUsualWindow = 1400;
constexpr int kMaxKeptAudio = 800;
constexpr int kMinKeptAudio = 300;
constexpr int kMaxNewAudio = 1500;
constexpr int kMinCatchingUp = 100;
constexpr int kMinMissedSpeech = 100;
constexpr int kCutReach = 30;  // To either side of a word's start, where a pause is looked for.
constexpr int kScoreOfSentenceEnd = 40;
constexpr int kScoreOfClauseEnd = 10;
constexpr std::size_t kMaxKeptTokens = 96;

}  // namespace

LiveWindow::LiveWindow(const LiveOptions& options)
    : interval_(static_cast<int>(frames_of_seconds(options.interval))),
      pause_(static_cast<int>(frames_of_seconds(options.pause))) {}

std::vector<Token> LiveWindow::committed_tokens() const {
  std::vector<Token> tokens;
  for (const LiveWord& word : committed_) tokens.insert(tokens.end(), word.tokens.begin(), word.tokens.end());
  return tokens;
}

std::vector<Token> LiveWindow::take_expired() { return std::exchange(expired_, {}); }

void LiveWindow::start_at(std::int64_t frame, std::size_t words_expired) {
  for (; words_expired > 0; --words_expired, committed_.pop_front())
    expired_.insert(expired_.end(), committed_.front().tokens.begin(), committed_.front().tokens.end());
  start_ = frame;
  settled_ = std::max(settled_, frame);
  decoded_until_ = std::max(decoded_until_, frame);
}

void LiveWindow::skip_silence(std::span<const float> speech) {
  if (decoded_until_ > std::max(closed_, start_)) return;
  const int silence = find_start(speech.subspan(offset(settled_)), true).frame;
  if (!committed_.empty() && silence < kMaxKeptSilence) return;
  start_at(settled_ + silence, committed_.size());
}

std::optional<UpdatePlan> LiveWindow::plan(std::span<const float> speech, bool is_all) const {
  const int size = static_cast<int>(speech.size());
  const FrameRange open = {offset(std::max(closed_, start_)), std::min(size, offset(settled_) + kMaxNewAudio)};
  const FrameRange spoken = trim_to_speech(speech, open);
  const bool has_begun = offset(decoded_until_) > open.begin;
  if (spoken.size() == 0 && !has_begun) return std::nullopt;
  // The window's start has passed the utterance's last speech.
  if (spoken.size() == 0 && open.size() >= pause_) return UpdatePlan{UpdatePlan::Kind::utterance, start_ + open.end};
  if (const auto end = find_utterance_end(speech, open, pause_, std::max(pause_, kMaxKeptSilence)))
    return UpdatePlan{UpdatePlan::Kind::utterance, start_ + std::max(*end, offset(settled_))};
  if (open.end < size) return UpdatePlan{UpdatePlan::Kind::catch_up, start_ + open.end};
  if (is_all) return UpdatePlan{UpdatePlan::Kind::utterance, start_ + size};
  if (size - (has_begun ? offset(decoded_until_) : spoken.begin) < interval_) return std::nullopt;
  return UpdatePlan{UpdatePlan::Kind::draft, start_ + size};
}

std::size_t LiveWindow::count_settled(const UpdatePlan& update_plan, std::span<const LiveWord> words) const {
  if (update_plan.kind == UpdatePlan::Kind::utterance) return words.size();
  std::size_t count = 0;
  for (bool agrees = true; count < words.size(); ++count) {
    agrees = agrees && count < provisional_.size() && provisional_[count].timed.text == words[count].timed.text;
    if (frames_of_seconds(words[count].timed.end) + (agrees ? kAgreedLookahead : kLoneLookahead) > update_plan.edge)
      break;
  }
  return count;
}

void LiveWindow::commit(std::span<LiveWord> words, Outcome& outcome) {
  for (LiveWord& word : words) {
    outcome.update.committed.push_back(word.timed);
    // It is a window's first, so the skipped speech has had its chance.
    if (word.spans_other_speech) outcome.without_words.push_back({seconds_of_frames(settled_), word.timed.end});
    settled_ = std::max(settled_, frames_of_seconds(word.timed.end));
    committed_.push_back(std::move(word));
  }
}

LiveWindow::Outcome LiveWindow::accept(const UpdatePlan& update_plan, std::vector<LiveWord> words,
                                       std::span<const float> speech) {
  // The model can pass over a sentence, or stop early. What it left is decoded again at the start of a window.
  const auto first_suspect = words.begin() + (committed_.empty() && !words.empty() ? 1 : 0);
  words.erase(std::find_if(first_suspect, words.end(), [](const LiveWord& word) { return word.spans_other_speech; }),
              words.end());

  Outcome outcome = {.update = {.heard = seconds_of_frames(update_plan.edge)}};
  const std::size_t count = count_settled(update_plan, words);
  commit(std::span(words).first(count), outcome);
  provisional_.assign(words.begin() + static_cast<std::ptrdiff_t>(count), words.end());
  decoded_until_ = update_plan.edge;

  const bool closes = update_plan.kind == UpdatePlan::Kind::utterance;
  const std::int64_t due = std::max(settled_, update_plan.edge - (closes ? 0 : kAgreedLookahead));
  const bool left_speech = provisional_.empty() &&
                           count_speech_frames(speech.first(offset(due)).subspan(offset(settled_))) >= kMinMissedSpeech;
  const bool is_stuck =
      update_plan.kind == UpdatePlan::Kind::catch_up && settled_ + kMaxNewAudio < update_plan.edge + kMinCatchingUp;
  if ((left_speech || is_stuck) && settled_ > start_) {
    start_at(settled_, committed_.size());
  } else if (closes || is_stuck) {
    commit(provisional_, outcome);
    provisional_.clear();
    if (left_speech) outcome.without_words.push_back({seconds_of_frames(settled_), seconds_of_frames(due)});
    settled_ = std::max(settled_, due);
    outcome.update.ends_utterance = closes;
    if (closes) closed_ = settled_;
    // If its prompt has a word twice, the model may write the next one twice as well.
    const bool repeats = committed_.size() >= 2 && committed_.back().tokens == committed_[committed_.size() - 2].tokens;
    if (closes && repeats) start_at(settled_, committed_.size());
    shorten(speech);
  } else {
    shorten(speech);
  }
  for (const LiveWord& word : provisional_) outcome.update.provisional.push_back(word.timed);
  return outcome;
}

// A word's time is rough, so the cut goes where a pause or a sentence's end leaves no doubt, well before the new words.
void LiveWindow::shorten(std::span<const float> speech) {
  std::size_t tokens = committed_tokens().size();
  if (offset(decoded_until_) <= kMaxUsualWindow && tokens <= kMaxKeptTokens) return;
  std::size_t best = committed_.size();
  std::optional<int> best_score;
  for (std::size_t i = 1; i < committed_.size(); ++i) {
    tokens -= committed_[i - 1].tokens.size();
    const std::int64_t boundary = frames_of_seconds(committed_[i].timed.start);
    if (settled_ - boundary > kMaxKeptAudio || tokens > kMaxKeptTokens / 2) continue;
    if (settled_ - boundary < kMinKeptAudio && best_score) break;
    const FrameRange around = {std::max(0, offset(boundary) - kCutReach),
                               std::min(offset(settled_), offset(boundary) + kCutReach)};
    const std::string& before = committed_[i - 1].timed.text;
    const int score = around.size() - count_speech_frames(speech.subspan(around.begin, around.size())) +
                      (ends_sentence(before) ? kScoreOfSentenceEnd : 0) + (ends_clause(before) ? kScoreOfClauseEnd : 0);
    if (score <= best_score) continue;
    best = i;
    best_score = score;
  }
  start_at(best < committed_.size() ? frames_of_seconds(committed_[best].timed.start) : settled_, best);
}

}  // namespace fluister
