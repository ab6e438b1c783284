#include "speakers/clustering.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "base/sorting.h"

namespace fluister::speakers {
namespace {

constexpr double kMinClusteredSeconds = 0.8;
// A piece weighs as much as its solo speech, but at least this much.
constexpr double kMinPieceWeight = 0.3;

// The similarity within one speaker, and how many pieces of evidence that assumption is worth.
constexpr double kTypicalSimilarity = 0.85;
constexpr double kPiecesOfPrior = 2;
// The lowest merge_score() at which clusters are merged at the end, and after each block.
constexpr double kMinFinalScore = -0.22;
constexpr double kMinBlockScore = -0.12;
// Divided by the square root of the smaller cluster's seconds.
constexpr double kBonusOfSmallCluster = 0.1;
// The penalty if the segmentation network always heard two clusters as different speakers, and how many pairs of
// pieces count as having no opinion.
constexpr double kPenaltyOfSeparation = 0.15;
constexpr double kPairsOfPrior = 3;

// The pieces of a phrase that recurs, such as a jingle or a habitual "OK", are more similar to each other than any real
// speaker's, so they are never merged. Such a group is dropped if it resembles one that is many times as long.
constexpr double kMinSimilarityWithinPhrase = 1.1;
constexpr double kMinRatioToPhrase = 20;
constexpr double kMinSimilarityToPhrase = 0.45;

constexpr std::size_t kBlockPieces = 250;
constexpr std::size_t kMaxClustersAfterBlock = 150;

// A longer recording has more stray sounds, so a speaker needs more speech there.
double min_speaker_seconds(double total) { return std::min({0.1 * total, 3 + 0.004 * total, 10.0}); }

double weight_of(const Piece& piece) { return std::max(piece.solo_seconds, kMinPieceWeight); }

// Sums over a set of pieces, from which mean similarities follow without looking at each pair.
struct Group {
  explicit Group(const Piece& piece)
      : members{&piece},
        sum(piece.embedding),
        seconds(weight_of(piece)),
        signal(seconds * reliability(piece.embedded_seconds)),
        squared_weights(seconds * seconds),
        squared_signals(signal * signal) {
    for (float& value : sum) value *= static_cast<float>(seconds);
  }

  void absorb(const Group& other) {
    members.insert(members.end(), other.members.begin(), other.members.end());
    std::ranges::transform(sum, other.sum, sum.begin(), std::plus());
    seconds += other.seconds;
    signal += other.signal;
    squared_weights += other.squared_weights;
    squared_signals += other.squared_signals;
    const double measured = (dot(sum, sum) - squared_weights) / (signal * signal - squared_signals);
    const auto evidence = static_cast<double>(members.size() - 1);
    inner_similarity = std::lerp(kTypicalSimilarity, measured, evidence / (evidence + kPiecesOfPrior));
  }

  std::vector<const Piece*> members;
  std::vector<float> sum;  // Of the embeddings times their weights.
  double seconds;          // The sum of the weights.
  double signal;           // The sum of the weights times their reliabilities.
  double squared_weights;
  double squared_signals;
  double inner_similarity = kTypicalSimilarity;
};

// What is known about two groups.
struct Link {
  int pairs_in_window = 0;  // Pairs of their pieces that lie in the same window.
  int separated_pairs = 0;  // Those of them that have different local speakers.
  double score = 0;
};

double merge_score(const Group& a, const Group& b, const Link& link) {
  return dot(a.sum, b.sum) / (a.signal * b.signal) - (a.inner_similarity + b.inner_similarity) / 2 +
         kBonusOfSmallCluster / std::sqrt(std::min(a.seconds, b.seconds)) -
         kPenaltyOfSeparation * link.separated_pairs / (link.pairs_in_window + kPairsOfPrior);
}

struct MergeLimits {
  double min_score;
  std::size_t max_groups;  // While there are more, the score does not matter.
  // No merge may leave fewer groups than this, or fewer groups of `speaker_seconds`.
  int min_speakers;
  double speaker_seconds;
};

// Merges the best pair of groups again and again. A group that has been absorbed has no members.
class Agglomeration {
 public:
  explicit Agglomeration(std::vector<Group>& groups) : groups_(groups), links_(groups.size() * groups.size()) {
    count_pairs_in_windows();
    for (std::size_t a = 0; a < groups_.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) link(a, b).score = merge_score(groups_[a], groups_[b], link(a, b));
    }
  }

  void run(const MergeLimits& limits) && {
    for (std::size_t left = groups_.size(); std::cmp_greater(left, limits.min_speakers); --left) {
      const auto best = best_pair(limits);
      if (!best || (left <= limits.max_groups && link(best->first, best->second).score < limits.min_score)) break;
      merge(best->first, best->second);
    }
    std::erase_if(groups_, [](const Group& group) { return group.members.empty(); });
  }

 private:
  Link& link(std::size_t a, std::size_t b) { return links_[std::max(a, b) * groups_.size() + std::min(a, b)]; }

  void count_pairs_in_windows() {
    std::vector<std::pair<const Piece*, std::size_t>> pieces;
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      for (const Piece* piece : groups_[group].members) pieces.emplace_back(piece, group);
    }
    // All pieces lie in one array, in the order of their windows.
    std::ranges::sort(pieces);
    for (auto a = pieces.begin(); a != pieces.end(); ++a) {
      for (auto b = a + 1; b != pieces.end() && b->first->window == a->first->window; ++b) {
        Link& between = link(a->second, b->second);
        ++between.pairs_in_window;
        if (a->first->local_speaker != b->first->local_speaker) ++between.separated_pairs;
      }
    }
  }

  std::optional<std::pair<std::size_t, std::size_t>> best_pair(const MergeLimits& limits) {
    const auto is_speaker = [&](const Group& group) {
      return !group.members.empty() && group.seconds >= limits.speaker_seconds;
    };
    const bool keeps_speakers = std::ranges::count_if(groups_, is_speaker) <= limits.min_speakers;
    std::optional<std::pair<std::size_t, std::size_t>> best;
    double best_score = -HUGE_VAL;
    for (std::size_t a = 0; a < groups_.size(); ++a) {
      for (std::size_t b = 0; b < a && !groups_[a].members.empty(); ++b) {
        if (link(a, b).score <= best_score || groups_[b].members.empty()) continue;
        if (keeps_speakers && is_speaker(groups_[a]) && is_speaker(groups_[b])) continue;
        best = {b, a};
        best_score = link(a, b).score;
      }
    }
    return best;
  }

  void merge(std::size_t kept, std::size_t absorbed) {
    groups_[kept].absorb(groups_[absorbed]);
    groups_[absorbed].members.clear();
    for (std::size_t other = 0; other < groups_.size(); ++other) {
      if (other == kept || groups_[other].members.empty()) continue;
      Link& joined = link(kept, other);
      joined.pairs_in_window += link(absorbed, other).pairs_in_window;
      joined.separated_pairs += link(absorbed, other).separated_pairs;
      joined.score = merge_score(groups_[kept], groups_[other], joined);
    }
  }

  std::vector<Group>& groups_;
  std::vector<Link> links_;
};

// `groups` are sorted from long to short, and the short ones are dropped first.
void drop_stray_groups(std::vector<Group>& groups, int min_speakers, double speaker_seconds) {
  for (std::size_t i = groups.size(); i-- > 0 && std::ssize(groups) > min_speakers;) {
    const auto says_it_as_phrase = [&](const Group& other) {
      return groups[i].inner_similarity >= kMinSimilarityWithinPhrase &&
             other.seconds >= kMinRatioToPhrase * groups[i].seconds &&
             dot(unit_vector(other.sum), unit_vector(groups[i].sum)) >= kMinSimilarityToPhrase;
    };
    if (groups[i].seconds < speaker_seconds || std::ranges::any_of(groups, says_it_as_phrase))
      groups.erase(groups.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

std::vector<const Piece*> pieces_to_cluster(std::span<const Piece> pieces) {
  std::vector<const Piece*> good;
  std::vector<const Piece*> others;
  for (const Piece& piece : pieces) {
    if (piece.embedding.empty()) continue;
    (!piece.is_overlapped && piece.embedded_seconds >= kMinClusteredSeconds ? good : others).push_back(&piece);
  }
  return good.empty() ? others : good;
}

}  // namespace

double reliability(double seconds) { return std::sqrt(seconds / (seconds + 1)); }

std::vector<Cluster> cluster_pieces(std::span<const Piece> pieces, int min_speakers, int max_speakers) {
  const std::vector<const Piece*> chosen = pieces_to_cluster(pieces);
  double total = 0;
  for (const Piece* piece : chosen) total += weight_of(*piece);
  const double enough = min_speaker_seconds(total);

  std::vector<Group> groups;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (i > 0 && i % kBlockPieces == 0)
      Agglomeration(groups).run({kMinBlockScore, kMaxClustersAfterBlock, min_speakers, enough});
    groups.emplace_back(*chosen[i]);
  }
  Agglomeration(groups).run({kMinFinalScore, groups.size(), min_speakers, enough});
  const auto by_length = [](const Group& group) { return -group.seconds; };
  sort_stably(groups, by_length);
  drop_stray_groups(groups, min_speakers, enough);
  Agglomeration(groups).run({HUGE_VAL, static_cast<std::size_t>(max_speakers), min_speakers, enough});
  sort_stably(groups, by_length);

  std::vector<Cluster> clusters;
  clusters.reserve(groups.size());
  for (const Group& group : groups) clusters.push_back({unit_vector(group.sum), group.seconds});
  return clusters;
}

}  // namespace fluister::speakers
