#include "whisper/search/window_search.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "whisper/search/logits.h"
#include "whisper/search/loops.h"

namespace fluister {

WindowSearch::WindowSearch(std::span<const Token> context, int positions, const LogitRules& rules,
                           std::unique_ptr<Strategy> strategy, WindowRules window)
    : rules_(rules),
      strategy_(std::move(strategy)),
      window_(std::move(window)),
      matcher_(rules.make_matcher()),
      context_size_(static_cast<int>(context.size())),
      max_tokens_(std::min(positions / 2, positions - context_size_ + 1)),
      rows_(sequence_rows(context, 0)) {
  const auto start = std::find(context.begin(), context.end(), rules.special().start_of_transcript);
  rows_.taken = {static_cast<std::int32_t>(start - context.begin()), context_size_ - 1};
  reserve(context_size_ + strategy_->width() * max_tokens_);
}

void WindowSearch::reserve(int slots) {
  const std::size_t width = strategy_->width();
  for (Generation* generation : {&live_, &parents_}) {
    generation->hypotheses.resize(width);
    generation->slots.resize(width);
    for (Hypothesis& hypothesis : generation->hypotheses) {
      hypothesis.tokens.reserve(max_tokens_);
      hypothesis.probabilities.reserve(max_tokens_);
    }
    for (std::vector<int>& own : generation->slots) own.reserve(max_tokens_);
  }
  for (auto* column : {&rows_.tokens, &rows_.positions, &rows_.slots, &rows_.taken}) column->reserve(width);
  rows_.visible.reserve(width * slots);
  used_slots_.reserve(slots);
  text_.reserve(max_tokens_);
  extensions_.reserve(width * (width + 1));
}

void WindowSearch::accept(std::span<float> logits) {
  const std::size_t vocabulary = logits.size() / rows_.taken.size();
  if (is_at_start()) {
    const std::span at_start = logits.first(vocabulary);
    no_speech_probability_ = std::exp(at_start[rules_.special().no_speech] - log_sum_exp(at_start));
    logits = logits.subspan(vocabulary);
  }
  for (std::size_t i = 0; i < live_count_; ++i) {
    const std::span row = logits.subspan(i * vocabulary, vocabulary);
    rules_.apply(live()[i].tokens, row, window_);
    if (matcher_) rules_.apply_grammar(live()[i].tokens, row, *matcher_);
  }
  strategy_->extend(live(), logits, extensions_);
  apply_extensions();

  ended_count_ = finished_.size();
  if (done() || std::ssize(finished_) >= strategy_->wanted()) return finish();
  if (window_.stop_at_loop && stop_at_loop(*window_.stop_at_loop)) return;
  std::ssize(live().front().tokens) >= max_tokens_ ? finish() : ask_for_next_rows();
}

void WindowSearch::apply_extensions() {
  std::swap(live_, parents_);
  live_count_ = 0;
  for (const auto& [parent, token, log_probability] : extensions_) {
    const Hypothesis& before = parents_.hypotheses[parent];
    if (token != rules_.special().end_of_text) {
      Hypothesis& child = live_.hypotheses[live_count_];
      child = before;
      child.tokens.push_back(token);
      child.probabilities.push_back(std::exp(log_probability - before.log_probability));
      child.log_probability = log_probability;
      live_.slots[live_count_++] = parents_.slots[parent];
    } else if (std::ssize(finished_) < strategy_->wanted()) {
      finished_.push_back({before.tokens, log_probability, before.probabilities});
    }
  }
}

// The tokens of a loop have a probability near 1. So a leading hypothesis that loops would stay ahead, and win by its
// mean log probability.
bool WindowSearch::stop_at_loop(LoopSize size) {
  const auto less_likely = [](const Hypothesis& a, const Hypothesis& b) {
    return a.log_probability < b.log_probability;
  };
  Hypothesis& leader = *std::max_element(live().begin(), live().end(), less_likely);
  text_.clear();
  std::copy_if(leader.tokens.begin(), leader.tokens.end(), std::back_inserter(text_),
               [&](Token token) { return token < rules_.special().end_of_text; });
  if (!ends_in_loop(text_, size)) return false;
  looped_ = std::all_of(finished_.begin(), finished_.end(),
                        [&](const Hypothesis& ended) { return less_likely(ended, leader); });
  if (looped_) finished_ = {std::move(leader)};
  live_count_ = 0;
  return true;
}

void WindowSearch::finish() {
  // Beams are sorted by probability, so the best ones are kept. With sampling, there is room for all.
  for (Hypothesis& hypothesis : live()) {
    if (std::ssize(finished_) < strategy_->width()) finished_.push_back(std::move(hypothesis));
  }
  live_count_ = 0;
}

void WindowSearch::ask_for_next_rows() {
  const std::size_t length = live().front().tokens.size();
  used_slots_.assign(context_size_ + strategy_->width() * length, false);
  for (std::size_t row = 0; row < live_count_; ++row) {
    for (const int slot : live_.slots[row]) used_slots_[slot] = true;
  }

  rows_.tokens.clear();
  rows_.slots.clear();
  rows_.taken.clear();
  rows_.positions.assign(live_count_, context_size_ + static_cast<int>(length) - 1);
  int free_slot = context_size_;
  int extent = 0;
  for (std::size_t row = 0; row < live_count_; ++row, ++free_slot) {
    while (used_slots_[free_slot]) ++free_slot;
    std::vector<int>& slots = live_.slots[row];
    slots.push_back(free_slot);
    extent = std::max(extent, *std::max_element(slots.begin(), slots.end()) + 1);
    rows_.tokens.push_back(live()[row].tokens.back());
    rows_.slots.push_back(free_slot);
    rows_.taken.push_back(static_cast<std::int32_t>(row));
  }

  rows_.visible.assign(live_count_ * extent, 0);
  for (std::size_t row = 0; row < live_count_; ++row) {
    std::uint8_t* visible = &rows_.visible[row * extent];
    std::fill_n(visible, context_size_, 1);
    for (const int slot : live_.slots[row]) visible[slot] = 1;
  }
}

SearchResult WindowSearch::result(std::optional<double> length_penalty) const {
  const auto score = [&](const Hypothesis& hypothesis) {
    const auto length = static_cast<double>(hypothesis.tokens.size());
    return hypothesis.log_probability / (length_penalty ? std::pow((5 + length) / 6, *length_penalty) : length);
  };
  const auto best = std::max_element(finished_.begin(), finished_.end(),
                                     [&](const auto& a, const auto& b) { return score(a) < score(b); });
  const bool ended = static_cast<std::size_t>(best - finished_.begin()) < ended_count_;
  return {best->tokens, best->log_probability / static_cast<double>(best->tokens.size() + 1), no_speech_probability_,
          best->probabilities,
          looped_ ? Ending::loop
          : ended ? Ending::end_of_text
                  : Ending::no_room};
}

}  // namespace fluister
