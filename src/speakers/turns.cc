#include "speakers/turns.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/sorting.h"

namespace fluister::speakers {
namespace {

// What it adds to the similarities if two pieces of a window have the same cluster.
constexpr double kBonusOfSameLocalSpeaker = 0.02;
constexpr double kPenaltyOfOtherLocalSpeaker = 0.05;
constexpr double kWeightOfOverlappedPiece = 0.3;

constexpr double kMinPauseSeconds = 0.3;
constexpr double kMinTurnSeconds = 0.1;

int index_of_largest(const std::vector<double>& values) {
  return static_cast<int>(std::ranges::max_element(values) - values.begin());
}

// Finds the clusters for the pieces of one window that give the highest sum of similarities, bonuses and penalties.
class WindowLabels {
 public:
  WindowLabels(std::span<const Piece> pieces, std::span<const Cluster> clusters) : pieces_(pieces) {
    for (auto& totals : totals_) totals.resize(clusters.size());
    for (const Piece& piece : pieces) {
      const double weight = reliability(piece.embedded_seconds) * (piece.is_overlapped ? kWeightOfOverlappedPiece : 1);
      std::vector<double>& row = similarities_.emplace_back();
      for (const Cluster& cluster : clusters) {
        row.push_back(weight * dot(piece.embedding, cluster.centroid));
        totals_[piece.local_speaker][row.size() - 1] += row.back();
      }
    }
  }

  // Starts from each way to give the local speakers their best or second-best cluster, and improves piece by piece.
  std::vector<int> best() const {
    std::vector<int> best;
    double best_score = -HUGE_VAL;
    for (unsigned seconds = 0; seconds < 1U << kLocalSpeakers; ++seconds) {
      std::vector<int> labels;
      for (const Piece& piece : pieces_) {
        std::vector<double> totals = totals_[piece.local_speaker];
        if ((seconds >> piece.local_speaker & 1U) != 0) totals[index_of_largest(totals)] = -HUGE_VAL;
        labels.push_back(index_of_largest(totals));
      }
      for (std::size_t step = 0; step < 2 * labels.size(); ++step)
        labels[step % labels.size()] = index_of_largest(scores_of(step % labels.size(), labels));
      // The scores hold each pair twice.
      double score = 0;
      for (std::size_t i = 0; i < labels.size(); ++i)
        score += scores_of(i, labels)[labels[i]] + similarities_[i][labels[i]];
      if (!best.empty() && score <= best_score) continue;
      best = labels;
      best_score = score;
    }
    return best;
  }

 private:
  // The score of each cluster for one piece, given the labels of the others.
  std::vector<double> scores_of(std::size_t piece, const std::vector<int>& labels) const {
    std::vector<double> scores = similarities_[piece];
    for (std::size_t other = 0; other < labels.size(); ++other) {
      if (other == piece) continue;
      const bool is_same = pieces_[other].local_speaker == pieces_[piece].local_speaker;
      scores[labels[other]] += is_same ? kBonusOfSameLocalSpeaker : -kPenaltyOfOtherLocalSpeaker;
    }
    return scores;
  }

  std::span<const Piece> pieces_;
  std::vector<std::vector<double>> similarities_;           // [piece][cluster]
  std::array<std::vector<double>, kLocalSpeakers> totals_;  // [local speaker][cluster]
};

}  // namespace

std::vector<Turn> find_turns(std::span<const Piece> pieces, std::span<const Cluster> clusters) {
  std::vector<Turn> labelled;
  while (!pieces.empty() && !clusters.empty()) {
    const auto end = std::ranges::find_if(pieces, [&](const Piece& piece) { return piece.window != pieces[0].window; });
    const std::vector<int> labels = WindowLabels({pieces.begin(), end}, clusters).best();
    for (std::size_t i = 0; i < labels.size(); ++i) labelled.push_back({pieces[i].start, pieces[i].end, labels[i]});
    pieces = pieces.subspan(labels.size());
  }
  sort_stably(labelled, &Turn::start);

  std::vector<Turn> turns;
  std::map<int, std::size_t> latest;  // Each speaker's last turn.
  for (const Turn& piece : labelled) {
    if (!latest.contains(piece.speaker) || piece.start - turns[latest[piece.speaker]].end >= kMinPauseSeconds) {
      latest[piece.speaker] = turns.size();
      turns.push_back(piece);
    }
    Turn& turn = turns[latest[piece.speaker]];
    turn.end = std::max(turn.end, piece.end);
  }
  std::erase_if(turns, [](const Turn& turn) { return turn.end - turn.start < kMinTurnSeconds; });
  return turns;
}

}  // namespace fluister::speakers
