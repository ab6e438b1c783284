#include <cmath>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <utility>

#include "support/throws_error.h"
#include "whisper/search/alignment.h"
#include "whisper/search/logits.h"
#include "whisper/search/loops.h"
#include "whisper/search/timed_spans.h"
#include "whisper/search/window_search.h"

namespace fluister {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using Tokens = std::vector<Token>;

// Each byte is a token with its own value as id, and there are no others.
constexpr int kVocabularySize = 256 + 1608;
constexpr Token kEnd = 256;
constexpr Token kStart = 257;
constexpr Token kTime = kVocabularySize - 1501;

Tokenizer byte_tokenizer() {
  std::vector<std::string> bytes(256);
  for (int byte = 0; byte < 256; ++byte) bytes[byte].push_back(static_cast<char>(byte));
  return {bytes, kVocabularySize};
}

TEST(Logits, LogSumExpAgreesWithDoubles) {
  std::mt19937 random(1);
  std::vector<float> logits(1003);
  double total = 0;
  for (float& logit : logits) {
    logit = random() % 7 == 0 ? kForbidden : static_cast<float>(random() % 30000) / 1000 + 80;
    total += std::exp(double{logit});
  }
  EXPECT_FLOAT_EQ(log_sum_exp(logits), std::log(total));
  logits[500] = std::nanf("");
  EXPECT_THAT([&] { log_sum_exp(logits); }, throws_error(ErrorKind::device, "not numbers"));
}

TEST(Logits, BestTokensAreInOrderAndNeverForbidden) {
  std::vector<float> logits(1000, kForbidden);
  logits[999] = 3;
  logits[700] = logits[5] = 2;
  logits[300] = -1;
  Tokens best;
  best_tokens(logits, 2, best);
  EXPECT_THAT(best, ElementsAre(999, 5));
  best_tokens(logits, 6, best);
  EXPECT_THAT(best, ElementsAre(999, 5, 700, 300));
}

TEST(Logits, QuantilesFollowTheTemperature) {
  const std::vector<float> logits = {kForbidden, 0, kForbidden, std::log(3.0f)};
  EXPECT_EQ(token_at_quantile(logits, 1, 0), 1);
  EXPECT_EQ(token_at_quantile(logits, 1, 0.24), 1);
  EXPECT_EQ(token_at_quantile(logits, 1, 0.26), 3);
  EXPECT_EQ(token_at_quantile(logits, 0.5, 0.09), 1);
  EXPECT_EQ(token_at_quantile(logits, 0.5, 0.11), 3);
}

class Search : public testing::Test {
 protected:
  using Probabilities = std::map<Token, double>;
  using Language = std::function<Probabilities(const Tokens& sampled)>;

  // What the rules leave when each timestamp has a logit of `timestamp_logit`, and each other token one of 0.
  std::set<Token> allowed_after(const Tokens& sampled, float timestamp_logit = -20, int needs_words_before = 0) const {
    std::vector<float> logits(kVocabularySize);
    std::fill(logits.begin() + kTime, logits.end(), timestamp_logit);
    rules.apply(sampled, logits, {.needs_words_before = needs_words_before});
    std::set<Token> allowed;
    for (Token token = 0; token < kVocabularySize; ++token) {
      if (logits[token] != kForbidden) allowed.insert(token);
    }
    return allowed;
  }

  // Plays the decoder: like the real one, it knows a row's history only through the slots that the row sees.
  SearchResult search(std::unique_ptr<Strategy> strategy, const Language& language, const Tokens& context = {kStart}) {
    std::vector<std::pair<int, Token>> pool(slots_needed(strategy->width(), positions));
    WindowSearch window(context, positions, rules, std::move(strategy), window_rules);
    while (!window.done()) {
      const DecoderRows& rows = window.rows();
      for (std::size_t row = 0; row < rows.tokens.size(); ++row) {
        pool.at(rows.slots[row]) = {rows.positions[row], rows.tokens[row]};
      }
      const int slots = static_cast<int>(rows.visible.size() / rows.tokens.size());
      most_rows = std::max(most_rows, static_cast<int>(rows.tokens.size()));
      most_slots = std::max(most_slots, slots);
      std::vector<float> logits;
      for (const int row : rows.taken) {
        EXPECT_LT(rows.positions[row], positions);
        Tokens history(rows.positions[row] + 1, -1);
        for (int slot = 0; slot < slots; ++slot) {
          if (rows.visible[row * slots + slot] == 0) continue;
          EXPECT_EQ(std::exchange(history.at(pool.at(slot).first), pool[slot].second), -1) << "seen twice";
        }
        EXPECT_EQ(std::count(history.begin(), history.end(), -1), 0);
        history.erase(history.begin(), history.begin() + std::min(history.size(), context.size()));
        const auto first = logits.insert(logits.end(), kVocabularySize, -50);
        for (const auto& [token, probability] : language(history))
          first[token] = static_cast<float>(std::log(probability));
      }
      window.accept(logits);
    }
    return window.result(length_penalty);
  }

  // 'a' is the likelier start, but 'b' leads to the likeliest sentence.
  static Probabilities garden_path(const Tokens& sampled) {
    if (sampled.empty()) return {{kTime, 0.75}, {byte_tokenizer().special().no_speech, 0.25}};
    if (sampled.size() == 1) return {{'a', 0.6}, {'b', 0.4}};
    if (sampled.size() > 2) return {{kEnd, 1}};
    return sampled[1] == 'a' ? Probabilities{{'x', 0.55}, {'y', 0.45}} : Probabilities{{'z', 1}};
  }

  static Probabilities endless(const Tokens& sampled) {
    if (sampled.empty()) return {{kTime, 1}};
    const double bias = 0.01 * (sampled.back() * sampled.size() % 17);
    return {{'a', 0.6 + bias}, {'b', 0.3 - bias}, {'c', 0.1}};
  }

  int positions = 64;
  WindowRules window_rules;
  const Tokenizer tokenizer = byte_tokenizer();
  const LogitRules rules{tokenizer};
  std::optional<double> length_penalty;
  int most_slots = 0;
  int most_rows = 0;
};

TEST_F(Search, BeginsWithATimestampInTheFirstSecond) {
  const std::set<Token> allowed = allowed_after({});
  EXPECT_EQ(*allowed.begin(), kTime);
  EXPECT_EQ(*allowed.rbegin(), kTime + 50);
}

TEST_F(Search, TimestampsComeInPairsAndNeverGoBack) {
  EXPECT_LT(*allowed_after({kTime + 5}).rbegin(), kTime);
  EXPECT_EQ(*allowed_after({kTime + 5, 'a'}).lower_bound(kTime), kTime + 6);
  const std::set<Token> after_closing = allowed_after({kTime + 5, 'a', kTime + 9});
  EXPECT_EQ(*after_closing.begin(), kEnd);
  EXPECT_EQ(*after_closing.lower_bound(kTime), kTime + 9);
  EXPECT_LT(*allowed_after({kTime + 5, 'a', kTime + 9, kTime + 9}).rbegin(), kTime);
}

TEST_F(Search, TimestampsCompeteWithTheirSummedProbability) {
  // Of 1,500 timestamps; log(1500) is 7.3.
  EXPECT_TRUE(allowed_after({kTime, 'a'}, -7.4f).contains('a'));
  EXPECT_EQ(*allowed_after({kTime, 'a'}, -7.2f).begin(), kTime + 1);
}

TEST_F(Search, ASegmentThatIsKnownToBeWholeMustHaveWords) {
  const Tokens opened = {kTime, 'a', kTime + 100, kTime + 100};
  EXPECT_FALSE(allowed_after(opened, -20, 201).contains(kEnd));
  EXPECT_TRUE(allowed_after(opened, -20, 200).contains(kEnd));
  EXPECT_TRUE(allowed_after({kTime, 'a', kTime + 100}, -20, 201).contains(kEnd));
  EXPECT_TRUE(allowed_after({kTime}, -20, 201).contains(kEnd));
}

TEST_F(Search, PruningDropsOnlyBeamsThatAreFarBehind) {
  // 'b' starts log(0.6 / 0.4) = 0.405 behind.
  EXPECT_THAT(search(make_beam_search(2, 1, kEnd, {.margin = 0.4f}), garden_path).tokens, ElementsAre(kTime, 'a', 'x'));
  EXPECT_THAT(search(make_beam_search(2, 1, kEnd, {.margin = 0.41f}), garden_path).tokens,
              ElementsAre(kTime, 'b', 'z'));
}

TEST_F(Search, PruningMergesBeamsWithTheSameEnding) {
  const auto rough_start = [](const Tokens& sampled) -> Probabilities {
    if (sampled.empty()) return {{kTime, 0.3}, {kTime + 1, 0.25}, {kTime + 2, 0.25}, {kTime + 50, 0.2}};
    return {{sampled.size() < 4 ? 'a' : kEnd, 1}};
  };
  const Pruning pruning = {.margin = 10, .same_tokens = 1, .first_timestamp = kTime};
  EXPECT_THAT(search(make_beam_search(5, 1, kEnd, pruning), rough_start).tokens, ElementsAre(kTime, 'a', 'a', 'a'));
  EXPECT_EQ(most_rows, 2) << "the three close timestamps are one beam";
}

TEST_F(Search, AnnotationsAndControlTokensAreSuppressed) {
  const std::set<Token> allowed = allowed_after({kTime, 'a'});
  for (const Token token : Tokens{'[', '(', kStart, kTime - 1}) EXPECT_FALSE(allowed.contains(token)) << token;
  for (const Token token : Tokens{',', '?', kEnd}) EXPECT_TRUE(allowed.contains(token)) << token;
}

TEST_F(Search, BeamsFindWhatGreedySearchMisses) {
  EXPECT_THAT(search(make_sampling(1, 0, 0), garden_path).tokens, ElementsAre(kTime, 'a', 'x'));
  const SearchResult result = search(make_beam_search(2, 1, kEnd), garden_path);
  EXPECT_THAT(result.tokens, ElementsAre(kTime, 'b', 'z'));
  EXPECT_NEAR(result.average_log_probability, std::log(0.4) / 4, 1e-6);
  EXPECT_NEAR(result.no_speech_probability, 0.25, 1e-6);
}

TEST_F(Search, TheLengthPenaltyChangesTheRanking) {
  const auto short_or_long = [](const Tokens& sampled) -> Probabilities {
    if (sampled.size() == 2) return {{kEnd, 0.55}, {'b', 0.45}};
    return {{sampled.empty() ? kTime : sampled.size() < 5 ? 'a' : kEnd, 1}};
  };
  EXPECT_EQ(search(make_beam_search(2, 10, kEnd), short_or_long).tokens.size(), 5u);
  length_penalty = 0;
  EXPECT_EQ(search(make_beam_search(2, 10, kEnd), short_or_long).tokens.size(), 2u);
}

TEST_F(Search, StopsAtHalfTheDecoderOrAtItsEnd) {
  EXPECT_EQ(search(make_beam_search(5, 1, kEnd), endless).tokens.size(), 32u);
  EXPECT_LT(most_slots, 4 * 32) << "the slots of dropped beams are not used again";

  Tokens context(40, 'p');
  context.push_back(kStart);
  EXPECT_EQ(search(make_beam_search(5, 1, kEnd), endless, context).tokens.size(), 24u);
}

TEST_F(Search, SamplesDependOnTheSeedAlone) {
  const auto sample = [&](std::uint64_t seed) { return search(make_sampling(5, 1, seed), endless).tokens; };
  EXPECT_EQ(sample(7), sample(7));
  EXPECT_NE(sample(7), sample(8));
}

TEST_F(Search, ALoopIsStoppedWhileItForms) {
  const auto looping = [](const Tokens& sampled) -> Probabilities {
    if (sampled.empty()) return {{kTime, 1}};
    return {{"abc"[sampled.size() % 3], 0.99}, {'x', 0.01}};
  };
  positions = 448;
  EXPECT_EQ(search(make_sampling(1, 0, 0), looping).ending, Ending::no_room);
  window_rules.stop_at_loop = LoopSize{.copies = 3, .tokens = 32};
  const SearchResult result = search(make_beam_search(3, 1, kEnd), looping);
  EXPECT_EQ(result.ending, Ending::loop);
  EXPECT_EQ(result.tokens.size(), 33u);
  EXPECT_NEAR(result.probabilities.back(), 0.99, 1e-5);
}

TEST(Loops, NeedThreeCopiesAndManyTokens) {
  const auto copies = [](int period, int size) {
    Tokens tokens = {1000};
    for (int i = 0; i < size; ++i) tokens.push_back(i % period);
    return ends_in_loop(tokens, {.copies = 3, .tokens = 32});
  };
  EXPECT_FALSE(copies(1, 31));
  EXPECT_TRUE(copies(1, 32));
  EXPECT_FALSE(copies(20, 59));
  EXPECT_TRUE(copies(20, 60));
}

TEST_F(Search, APrefixComesFirstWithOrWithoutTimestamps) {
  const auto terse = [](const Tokens&) -> Probabilities { return {{kEnd, 0.6}, {' ', 0.3}, {'a', 0.1}}; };
  window_rules = {.prefix = {'x', '['}};
  EXPECT_THAT(search(make_beam_search(2, 1, kEnd), terse).tokens,
              testing::AllOf(testing::Contains('['), testing::Contains(kTime)));
  window_rules.timestamps = false;
  EXPECT_THAT(search(make_sampling(1, 0, 0), terse).tokens, ElementsAre('x', '['));
  window_rules.prefix.clear();
  EXPECT_THAT(search(make_sampling(1, 0, 0), terse).tokens, ElementsAre('a'))
      << "neither a blank nor the end may begin";
}

TEST_F(Search, OptionsLowerAndForbidTextTokens) {
  const auto after = [&](const TranscribeOptions& options, const Tokens& sampled) {
    std::vector<float> logits(kVocabularySize, -20);
    std::fill_n(logits.begin(), kTime, 4);
    logits['b'] = -4;
    const LogitRules own(tokenizer, options);
    own.apply(sampled, logits);
    if (auto matcher = own.make_matcher()) own.apply_grammar(sampled, logits, *matcher);
    return std::vector{logits['a'], logits['b'], logits['c'], logits['[']};
  };
  const Tokens aba = {kTime, 'a', 'b', 'a'};
  EXPECT_THAT(after({.repetition_penalty = 2}, aba), ElementsAre(2, -8, 4, kForbidden));
  EXPECT_THAT(after({.no_repeat_ngram_size = 2}, aba), ElementsAre(4, kForbidden, 4, kForbidden));
  EXPECT_THAT(after({.no_repeat_ngram_size = 3}, aba), ElementsAre(4, -4, 4, kForbidden));
  EXPECT_THAT(after({.suppress_non_speech = false, .suppressed_tokens = {'a'}, .suppressed_pattern = "[c-e]"}, aba),
              ElementsAre(kForbidden, -4, kForbidden, 4));
  EXPECT_THAT(after({.grammar = R"(root ::= "aba" [c\[])", .grammar_penalty = 10}, aba), ElementsAre(-6, -14, 4, 4));
  EXPECT_THAT([&] { after({.suppressed_tokens = {kEnd}}, aba); },
              throws_error(ErrorKind::invalid_argument, "0 to 255"));
}

TEST(Alignment, FindsWhereEachRowStartsToListenDespiteSpikes) {
  constexpr int kSlots = 60;
  const std::vector<int> starts = {0, 7, 15, 33, 50};
  std::vector<float> scores(4 * 2 * kSlots);
  for (int row = 0; row < 4; ++row) {
    for (const int head : {0, 1}) {
      const auto own = scores.begin() + (2 * row + head) * kSlots;
      std::fill(own + starts[row], own + starts[row + 1], 5);
      own[(starts[row] + 25 + head) % 50] = 6;
      std::fill(own + 50, own + kSlots, 100);  // Not heard.
    }
  }
  EXPECT_THAT(align_rows({scores, 4, kSlots, 50}, 0, 4), ElementsAre(0, 7, 15, 33));
  EXPECT_THAT(align_rows({scores, 4, kSlots, 1}, 1, 3), ElementsAre(0, 0, 0));
}

TEST(TimedSpans, AnUnfinishedSegmentIsLeftToTheNextWindow) {
  const Tokens tokens = {kTime, 'a', kTime + 100, kTime + 110, 'b', kTime + 200, kTime + 200, 'c'};
  const WindowSpans window = split_at_timestamps(tokens, kTime, 3000);
  EXPECT_THAT(window.spans,
              ElementsAre(FieldsAre(0, 200, testing::SizeIs(3)), FieldsAre(220, 400, testing::SizeIs(3))));
  EXPECT_EQ(window.next_window, 400);
  EXPECT_THAT(window.unfinished, ElementsAre(kTime + 200, 'c'));
}

TEST(TimedSpans, ALoneClosingTimestampEndsTheWindow) {
  const Tokens tokens = {kTime, 'a', kTime + 100, kTime + 100, 'b', kTime + 200};
  const WindowSpans window = split_at_timestamps(tokens, kTime, 3000);
  EXPECT_EQ(window.spans.back().end, 400);
  EXPECT_EQ(window.next_window, 3000);
}

TEST(TimedSpans, TextWithoutAPairSpansWhatIsKnown) {
  EXPECT_EQ(split_at_timestamps(Tokens{kTime, 'a', kTime + 70}, kTime, 500).spans.at(0).end, 140);
  EXPECT_EQ(split_at_timestamps(Tokens{kTime, 'a'}, kTime, 500).spans.at(0).end, 500);
}

}  // namespace
}  // namespace fluister
