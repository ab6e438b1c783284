#include "parakeet/transducer_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/sorting.h"

namespace fluister::parakeet {
namespace {

// These are in nats.
constexpr double kBonusPerCharacter = 1;
constexpr double kMaxBonus = 12;
constexpr double kMaxCostOfStart = 6;  // A token that is further behind the best one starts no hotword.
constexpr double kMaxLag = 16;         // A hypothesis that is further behind the best one is dropped.
constexpr float kNegligible = 16;

constexpr std::size_t kMaxHypotheses = 8;
constexpr std::size_t kTokensToMerge = 2;

std::size_t index_of_largest(std::span<const float> values) {
  return std::ranges::max_element(values) - values.begin();
}

double log_of_sum(std::span<const float> logits, float largest) {
  double sum = 0;
  for (const float logit : logits) {
    if (logit > largest - kNegligible) sum += std::exp(logit - largest);
  }
  return largest + std::log(sum);
}

}  // namespace

// What the joint network says of one hypothesis.
struct Search::Scores {
  std::span<const float> logits;
  Token best;
  double log_sum;
  int duration;

  double log_probability(Token token) const { return logits[token] - log_sum; }
};

Search::Search(const Dimensions& dimensions, const SearchSettings& settings, std::span<const float> encoded)
    : dimensions_(dimensions),
      settings_(settings),
      encoded_(encoded),
      rows_(static_cast<int>(encoded.size()) / dimensions.decoder_width) {}

std::size_t Search::step_together(std::span<Search> searches, Transducer& transducer, Transducer::Logits& logits) {
  std::vector<Transducer::Advance> advances;
  std::vector<Transducer::Pair> pairs;
  for (Search& search : searches) search.request(advances, pairs);
  if (pairs.empty()) return 0;
  if (!advances.empty()) transducer.advance(advances);
  transducer.join(pairs, logits);
  std::span<float> tokens = logits.tokens;
  std::span<const float> durations = logits.durations;
  for (Search& search : searches) search.accept(tokens, durations);
  return pairs.size();
}

int Search::earliest_row() const { return std::ranges::min_element(hypotheses_, {}, &Hypothesis::row)->row; }

void Search::request(std::vector<Transducer::Advance>& advances, std::vector<Transducer::Pair>& pairs) {
  const int row = earliest_row();
  const std::size_t width = dimensions_.decoder_width;
  for (Hypothesis& hypothesis : hypotheses_) {
    if (hypothesis.row != row || row == rows_) continue;
    const Token last = hypothesis.emissions.empty() ? dimensions_.blank() : hypothesis.emissions.back().token;
    if (std::exchange(hypothesis.needs_advance, false)) advances.push_back({&hypothesis.prediction, last});
    pairs.push_back({encoded_.subspan(row * width, width), &hypothesis.prediction});
  }
}

void Search::accept(std::span<float>& token_logits, std::span<const float>& duration_logits) {
  const int row = earliest_row();
  if (row == rows_) return;
  std::vector<Hypothesis> extended;
  for (Hypothesis& hypothesis : hypotheses_) {
    if (hypothesis.row != row) {
      extended.push_back(std::move(hypothesis));
      continue;
    }
    const std::span logits = token_logits.first(dimensions_.text_tokens + 1);
    const std::span durations = duration_logits.first(dimensions_.durations.size());
    token_logits = token_logits.subspan(logits.size());
    duration_logits = duration_logits.subspan(durations.size());

    auto best = static_cast<Token>(index_of_largest(logits));
    const double log_sum = log_of_sum(logits, logits[best]);
    if (std::ranges::binary_search(settings_.suppressed, best)) {
      for (const Token token : settings_.suppressed) logits[token] = std::numeric_limits<float>::lowest();
      best = static_cast<Token>(index_of_largest(logits.first(dimensions_.text_tokens)));
    }
    extend(std::move(hypothesis), {logits, best, log_sum, dimensions_.durations[index_of_largest(durations)]},
           extended);
  }
  hypotheses_ = std::move(extended);
  if (hypotheses_.size() > 1) prune();
}

void Search::append(Hypothesis& hypothesis, HotwordTrie::Edge edge, const Scores& scores) const {
  const bool is_blank = edge.token == dimensions_.blank();
  const double log_probability = scores.log_probability(edge.token);
  hypothesis.score += log_probability;
  if (!is_blank) {
    hypothesis.emissions.push_back(
        {edge.token, hypothesis.row, scores.duration, static_cast<float>(std::exp(log_probability))});
    hypothesis.needs_advance = true;
    hypothesis.node = edge.node;
    if (const int length = settings_.hotwords.completed_length(edge.node); length > 0) {
      hypothesis.score += std::min(kBonusPerCharacter * length, kMaxBonus);
      hypothesis.owes_hotword = false;
    }
  }
  const bool must_move = is_blank || ++hypothesis.tokens_in_row == dimensions_.max_tokens_per_row;
  const int step = std::max(scores.duration, must_move ? 1 : 0);
  if (step > 0) hypothesis.tokens_in_row = 0;
  hypothesis.row = std::min(hypothesis.row + step, rows_);
}

void Search::extend(Hypothesis hypothesis, const Scores& scores, std::vector<Hypothesis>& extended) const {
  const auto keep = [&](Hypothesis&& one, HotwordTrie::Edge edge) {
    append(one, edge, scores);
    if (!one.owes_hotword || one.row < rows_) extended.push_back(std::move(one));
  };
  HotwordTrie::Edge greedy = {scores.best, HotwordTrie::kRoot};
  const auto branch_from = [&](int node, double max_cost) {
    for (const HotwordTrie::Edge edge : settings_.hotwords.edges(node)) {
      if (edge.token == scores.best) {
        greedy = edge;
      } else if (scores.logits[scores.best] - scores.logits[edge.token] <= max_cost) {
        Hypothesis branch = hypothesis;
        branch.owes_hotword = true;
        keep(std::move(branch), edge);
      }
    }
  };
  if (!hypothesis.owes_hotword) branch_from(HotwordTrie::kRoot, kMaxCostOfStart);
  if (hypothesis.node != HotwordTrie::kRoot) branch_from(hypothesis.node, kMaxBonus);
  const bool gives_up =
      hypothesis.owes_hotword && greedy.node == HotwordTrie::kRoot && scores.best != dimensions_.blank();
  if (!gives_up) keep(std::move(hypothesis), greedy);
}

void Search::prune() {
  sort_stably(hypotheses_, [](const Hypothesis& hypothesis) { return -hypothesis.score; });
  const auto ends_the_same = [](const Hypothesis& one, const Hypothesis& other) {
    const auto tail = [](const Hypothesis& of) {
      return std::span(of.emissions).last(std::min(kTokensToMerge, of.emissions.size()));
    };
    return one.row == other.row && one.node == other.node && one.owes_hotword == other.owes_hotword &&
           std::ranges::equal(tail(one), tail(other), {}, &Emission::token, &Emission::token);
  };
  // A branch may still fail, so the best hypothesis that owes nothing is always kept.
  const auto safe = std::ranges::find(hypotheses_, false, &Hypothesis::owes_hotword);
  const double least = safe->score - kMaxLag;
  std::vector<Hypothesis> kept;
  for (auto one = hypotheses_.begin(); one != hypotheses_.end(); ++one) {
    const auto is_same = [&](const Hypothesis& better) { return ends_the_same(better, *one); };
    if (one == safe || (kept.size() < kMaxHypotheses && one->score >= least && std::ranges::none_of(kept, is_same)))
      kept.push_back(std::move(*one));
  }
  hypotheses_ = std::move(kept);
}

}  // namespace fluister::parakeet
