#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "parakeet/vocabulary.h"

namespace fluister::parakeet {

// A trie of the hotwords' text, with the tokens that lead from each node to another. So a hotword is found in every way
// that tokens can spell it.
class HotwordTrie {
 public:
  static constexpr int kRoot = 0;

  struct Edge {
    Token token;
    int node;
  };

  // Hotwords are separated by commas or semicolons. If `hotwords` has none, each word is one.
  HotwordTrie(std::string_view hotwords, const Vocabulary& vocabulary);

  bool empty() const { return nodes_.front().edges.empty(); }
  std::span<const Edge> edges(int node) const { return nodes_[node].edges; }
  // The length in characters of the hotword that ends at `node`, or 0.
  int completed_length(int node) const { return nodes_[node].completed_length; }
  // The hotwords that the tokens cannot spell.
  const std::vector<std::string>& unspelled() const { return unspelled_; }

 private:
  struct Node {
    std::vector<Edge> edges;
    int completed_length = 0;
  };

  std::vector<Node> nodes_ = {{}};
  std::vector<std::string> unspelled_;
};

}  // namespace fluister::parakeet
