#pragma once

#include <memory>
#include <span>
#include <vector>

#include "parakeet/formats/parakeet_checkpoint.h"
#include "parakeet/hotwords.h"
#include "parakeet/transducer.h"

namespace fluister::parakeet {

struct Emission {
  Token token;
  int row;  // Of the encoder's output.
  int duration;
  float probability;

  bool operator==(const Emission&) const = default;
};

struct SearchSettings {
  HotwordTrie hotwords;
  std::vector<Token> suppressed;  // Where one of these is the best token, the best other one is written.
};

// The search of a token-and-duration transducer (TDT) through one window.
//
// It is greedy. At each step it takes the most probable token or the blank, and moves on by the most probable duration.
//
// With hotwords, a hypothesis may also branch off to a token that starts or continues a hotword. Such a branch is
// dropped unless it completes that hotword, which earns it a bonus for each character. So the text differs from the
// greedy one only around whole hotwords. Only the hypotheses at the earliest row take a step, so they stay comparable.
// Two are merged when they reach the same row with the same last tokens.
class Search {
 public:
  // `encoded` is [rows][decoder width]. All arguments must outlive this.
  Search(const Dimensions& dimensions, const SearchSettings& settings, std::span<const float> encoded);

  // Takes one step of each search that is not finished, in one batch. Returns the size of the batch, which is 0 once
  // all are finished.
  static std::size_t step_together(std::span<Search> searches, Transducer& transducer, Transducer::Logits& logits);

  const std::vector<Emission>& result() const { return hypotheses_.front().emissions; }

 private:
  struct Hypothesis {
    std::vector<Emission> emissions;
    Prediction prediction;
    bool needs_advance = true;  // Whether `prediction` lacks the last token.
    int row = 0;
    int tokens_in_row = 0;
    double score = 0;
    int node = HotwordTrie::kRoot;
    bool owes_hotword = false;  // It has branched off, and has not completed a hotword yet.
  };
  struct Scores;

  int earliest_row() const;
  void request(std::vector<Transducer::Advance>& advances, std::vector<Transducer::Pair>& pairs);
  // Removes its own logits from the front of both spans.
  void accept(std::span<float>& token_logits, std::span<const float>& duration_logits);
  void extend(Hypothesis hypothesis, const Scores& scores, std::vector<Hypothesis>& extended) const;
  void append(Hypothesis& hypothesis, HotwordTrie::Edge edge, const Scores& scores) const;
  void prune();

  const Dimensions& dimensions_;
  const SearchSettings& settings_;
  std::span<const float> encoded_;
  int rows_;
  std::vector<Hypothesis> hypotheses_ = {{}};  // The best first.
};

}  // namespace fluister::parakeet
