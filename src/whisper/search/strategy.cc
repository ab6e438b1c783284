#include "whisper/search/strategy.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "whisper/search/logits.h"

namespace fluister {
namespace {

constexpr int kCloseTimestamps = 25;  // Half a second.

// Calls `body(row, extend)` for each live hypothesis. `extend(token)` returns the hypothesis's Extension by that token.
template <typename Body>
void for_each_hypothesis(std::span<const Hypothesis> live, std::span<const float> logits, const Body& body) {
  const std::size_t vocabulary = logits.size() / live.size();
  for (int parent = 0; parent < std::ssize(live); ++parent) {
    const std::span row = logits.subspan(parent * vocabulary, vocabulary);
    const float normalizer = log_sum_exp(row);
    body(row, [&](Token token) {
      return Extension{parent, token, live[parent].log_probability + (row[token] - normalizer)};
    });
  }
}

class BeamSearch final : public Strategy {
 public:
  BeamSearch(int beams, double patience, Token end_of_text, Pruning pruning)
      : beams_(beams),
        wanted_(static_cast<int>(std::nearbyint(beams * patience))),
        end_of_text_(end_of_text),
        pruning_(pruning) {}

  int width() const override { return beams_; }
  int wanted() const override { return wanted_; }

  void extend(std::span<const Hypothesis> live, std::span<const float> logits,
              std::vector<Extension>& extensions) override {
    extensions.clear();
    for_each_hypothesis(live, logits, [&](std::span<const float> row, const auto& extend) {
      // One more than the beams, since one may be the end of text.
      best_tokens(row, beams_ + 1, best_);
      for (const Token token : best_) insert_in_order(extend(token), extensions);
    });
    const float least = extensions.front().log_probability - pruning_.margin;
    auto kept = extensions.begin();
    int going_on = 0;
    for (const Extension& extension : extensions) {
      if (going_on == beams_ || extension.log_probability < least) break;
      const auto repeats = [&](const Extension& better) { return have_similar_endings(live, extension, better); };
      if (std::any_of(extensions.begin(), kept, repeats)) continue;
      going_on += extension.token != end_of_text_;
      *kept++ = extension;
    }
    extensions.erase(kept, extensions.end());
  }

 private:
  // Gives the same order as std::stable_sort, which would allocate memory.
  static void insert_in_order(const Extension& extension, std::vector<Extension>& extensions) {
    const auto likelier = [](const Extension& a, const Extension& b) { return a.log_probability > b.log_probability; };
    extensions.insert(std::upper_bound(extensions.begin(), extensions.end(), extension, likelier), extension);
  }

  // Two beams with the same ending continue in the same way, so the worse one would only trail the better one to the
  // end.
  bool have_similar_endings(std::span<const Hypothesis> live, const Extension& first, const Extension& second) const {
    const std::vector<Token>& tokens = live[first.parent].tokens;
    const int earlier = pruning_.same_tokens - 1;
    const auto alike = [&](Token a, Token b) {
      return a == b || (std::min(a, b) >= pruning_.first_timestamp && std::abs(a - b) <= kCloseTimestamps);
    };
    return alike(first.token, second.token) && std::ssize(tokens) >= earlier &&
           std::equal(tokens.rbegin(), tokens.rbegin() + earlier, live[second.parent].tokens.rbegin(), alike);
  }

  int beams_;
  int wanted_;
  Token end_of_text_;
  Pruning pruning_;
  std::vector<Token> best_;
};

class Sampling final : public Strategy {
 public:
  Sampling(int samples, double temperature, std::uint64_t seed)
      : samples_(samples), temperature_(temperature), random_(seed) {}

  int width() const override { return samples_; }
  int wanted() const override { return samples_; }

  void extend(std::span<const Hypothesis> live, std::span<const float> logits,
              std::vector<Extension>& extensions) override {
    extensions.clear();
    const int draws = live.front().tokens.empty() ? samples_ : 1;
    for_each_hypothesis(live, logits, [&](std::span<const float> row, const auto& extend) {
      for (int draw = 0; draw < draws; ++draw) extensions.push_back(extend(choose(row)));
    });
  }

 private:
  Token choose(std::span<const float> row) {
    // This avoids the standard distributions, whose results differ between standard libraries. The engine's do not.
    if (temperature_ > 0) return token_at_quantile(row, temperature_, static_cast<double>(random_() >> 32) * 0x1p-32);
    best_tokens(row, 1, best_);
    return best_.front();
  }

  int samples_;
  double temperature_;
  std::mt19937_64 random_;
  std::vector<Token> best_;
};

}  // namespace

std::unique_ptr<Strategy> make_beam_search(int beams, double patience, Token end_of_text, Pruning pruning) {
  return std::make_unique<BeamSearch>(beams, patience, end_of_text, pruning);
}

std::unique_ptr<Strategy> make_sampling(int samples, double temperature, std::uint64_t seed) {
  return std::make_unique<Sampling>(samples, temperature, seed);
}

}  // namespace fluister
