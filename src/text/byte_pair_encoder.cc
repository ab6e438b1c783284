#include "text/byte_pair_encoder.h"

#include <bit>
#include <functional>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "base/errors.h"

namespace fluister {

BytePairEncoder::BytePairEncoder(std::vector<std::string> vocabulary)
    : vocabulary_(std::move(vocabulary)), slots_(std::bit_ceil(2 * vocabulary_.size() + 1), kNone) {
  for (Token token = 0; token < size(); ++token) {
    Token& slot = slots_[slot_of(vocabulary_[token])];
    if (slot == kNone) slot = token;
  }
}

std::size_t BytePairEncoder::slot_of(std::string_view bytes) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = std::hash<std::string_view>()(bytes) & mask;
  while (slots_[slot] != kNone && vocabulary_[slots_[slot]] != bytes) slot = (slot + 1) & mask;
  return slot;
}

std::vector<std::size_t> BytePairEncoder::merge(std::string_view word) const {
  // A linked list of the word's parts, indexed by the offset of their first byte. A part that was merged into its left
  // neighbour has the end 0.
  std::vector<std::size_t> ends(word.size());
  std::vector<std::size_t> previous(word.size() + 1);
  std::iota(ends.begin(), ends.end(), std::size_t{1});
  std::iota(previous.begin() + 1, previous.end(), std::size_t{0});

  // A heap of (id, start, end) makes this O(n log n) for a long word. Pairs that a later merge invalidated are skipped.
  using Pair = std::tuple<Token, std::size_t, std::size_t>;
  std::priority_queue<Pair, std::vector<Pair>, std::greater<>> pairs;
  const auto pair_end = [&](std::size_t start) -> std::size_t {
    return ends[start] == 0 || ends[start] == word.size() ? 0 : ends[ends[start]];
  };
  const auto offer = [&](std::size_t start) {
    const std::size_t end = pair_end(start);
    const Token token = end == 0 ? kNone : find(word.substr(start, end - start));
    if (token != kNone) pairs.emplace(token, start, end);
  };

  for (std::size_t start = 0; start < word.size(); ++start) offer(start);
  while (!pairs.empty()) {
    const auto [token, start, end] = pairs.top();
    pairs.pop();
    if (pair_end(start) != end) continue;
    ends[ends[start]] = 0;
    ends[start] = end;
    previous[end] = start;
    offer(start);
    if (start > 0) offer(previous[start]);
  }
  return ends;
}

void BytePairEncoder::append_tokens(std::string_view word, std::vector<Token>& tokens) const {
  if (const Token whole = find(word); whole != kNone) {
    tokens.push_back(whole);
    return;
  }
  const std::vector<std::size_t> ends = merge(word);
  for (std::size_t start = 0; start < word.size(); start = ends[start]) {
    const Token token = find(word.substr(start, ends[start] - start));
    if (token == kNone) {
      fail(ErrorKind::bad_model, "The model's vocabulary has no token for the byte 0x{:02x}. Convert the model again.",
           static_cast<unsigned char>(word[start]));
    }
    tokens.push_back(token);
  }
}

}  // namespace fluister
