#include <gmock/gmock.h>

#include <map>
#include <numeric>

#include "fluister/languages.h"
#include "parakeet/transducer_search.h"

namespace fluister::parakeet {
namespace {

// Each row of the script gives the logits of some tokens, whatever came before. All others are far behind.
class ScriptedSearch : public testing::Test, Transducer {
 protected:
  struct Row {
    std::map<std::string, float> logits;  // The blank is "".
    int duration = 1;
  };

  std::string text_of(std::vector<Row> script, std::string_view hotwords = "", std::vector<Token> suppressed = {}) {
    script_ = std::move(script);
    std::vector<float> encoded(script_.size());
    std::iota(encoded.begin(), encoded.end(), 0.0f);
    const SearchSettings settings = {{hotwords, vocabulary}, std::move(suppressed)};
    Search search(dimensions_, settings, encoded);
    for (Logits logits; Search::step_together({&search, 1}, *this, logits) > 0;) {
    }
    std::string text;
    for (const Emission& emission : search.result()) text += vocabulary.text(emission.token);
    return text;
  }

  const std::vector<std::string> pieces = {"<unk>", "▁the", "▁Gr", "▁gr", "af", "aph", "ana", "ic", "▁да", "▁da", "."};
  const Vocabulary vocabulary{pieces};

 private:
  void advance(std::span<const Advance>) override {}

  void join(std::span<const Pair> pairs, Logits& logits) override {
    logits = {};
    for (const Pair& pair : pairs) {
      const Row& row = script_.at(static_cast<std::size_t>(pair.encoded.front()));
      logits.tokens.resize(logits.tokens.size() + pieces.size() + 1, -50);
      const std::span own = std::span(logits.tokens).last(pieces.size() + 1);
      for (const auto& [text, logit] : row.logits) own[vocabulary.find(text).value_or(dimensions_.blank())] = logit;
      for (const int duration : dimensions_.durations) logits.durations.push_back(duration == row.duration ? 1 : 0);
    }
  }

  Dimensions dimensions_ = {.decoder_width = 1,
                            .text_tokens = static_cast<int>(pieces.size()),
                            .max_tokens_per_row = 3,
                            .durations = {0, 1, 2}};
  std::vector<Row> script_;
};

TEST_F(ScriptedSearch, MovesByTheDurationAndNeverStaysInARowForEver) {
  EXPECT_EQ(text_of({{{{" the", 0}}, 2}, {{{" da", 0}}}, {{{"", 0}}, 0}, {{{".", 0}}, 0}}), " the...");
}

TEST_F(ScriptedSearch, AHotwordWinsOnlyIfTheModelFindsItNearlyAsProbable) {
  const auto script = [](float cost) {
    return std::vector<Row>{{{{" the", 0}}},
                            {{{" gr", 0}, {" Gr", -1}}},
                            {{{"", 0}}},
                            {{{"aph", 0}, {"af", -1}}},
                            {{{"ic", 0}, {"ana", -cost}}},
                            {{{".", 0}}}};
  };
  EXPECT_EQ(text_of(script(2)), " the graphic.");
  EXPECT_EQ(text_of(script(2), "Kubernetes, Grafana"), " the Grafana.");
  EXPECT_EQ(text_of(script(2), "Grafana Kubernetes"), " the Grafana.");
  EXPECT_EQ(text_of(script(9), "Grafana"), " the graphic.");
}

TEST_F(ScriptedSearch, AHotwordThatIsNotCompletedChangesNothing) {
  EXPECT_EQ(text_of({{{{" gr", 0}, {" Gr", -0.1}}}, {{{"aph", 0}, {"af", -0.1}}}}, "Grafana"), " graph");
  EXPECT_THAT(HotwordTrie("Grafana, Zoë", vocabulary).unspelled(), testing::ElementsAre("Zoë"));
}

TEST_F(ScriptedSearch, ATokenOfAnotherScriptIsReplacedButNotDropped) {
  const std::vector<Row> script = {{{{" да", 0}, {"", -1}, {" da", -5}}}, {{{".", 0}}}};
  EXPECT_EQ(text_of(script, "", vocabulary.foreign_to(find_language("ru"))), " да.");
  EXPECT_EQ(text_of(script, "", vocabulary.foreign_to(find_language("hr"))), " da.");
}

TEST(ParakeetVocabulary, ShowsWhichLanguagesTheModelHas) {
  const auto languages = [](const std::vector<std::string>& pieces) { return Vocabulary(pieces).languages(); };
  EXPECT_THAT(languages({"▁the", "é", "<unk>"}), testing::ElementsAre(find_language("en")));
  EXPECT_EQ(languages({"▁the", "<|predict_lang|>"}).size(), 25);
  EXPECT_EQ(languages({"▁không"}).size(), kLanguageCount);
}

}  // namespace
}  // namespace fluister::parakeet
