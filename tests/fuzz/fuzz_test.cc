#include <gtest/gtest.h>

#include <random>

#include "fuzz/targets.h"

namespace fluister {
namespace {

// A quick version of scripts/fuzz, with seeded random changes.
void expect_survival(const FuzzTarget& target, int changes_per_seed) {
  std::mt19937 random(1);
  int refused = 0;
  for (const std::string& seed : target.seeds()) {
    for (int i = 0; i < changes_per_seed; ++i) {
      std::string input = seed;
      for (int bytes = 0; bytes <= i % 3; ++bytes)
        input[random() % input.size()] = static_cast<char>(seed[random() % seed.size()] ^ (random() % 2));
      refused += target.run(input) ? 0 : 1;
    }
    EXPECT_TRUE(target.run(seed)) << testing::PrintToString(seed);
  }
  EXPECT_GT(refused, 0);
}

TEST(Fuzzing, TheGrammarParserSurvivesChangedBytes) { expect_survival(kGrammarTarget, 2000); }

TEST(Fuzzing, TheModelReadersSurviveChangedBytes) { expect_survival(kModelTarget, 2); }

TEST(Fuzzing, TheParakeetReadersSurviveChangedBytes) { expect_survival(kParakeetTarget, 20); }

TEST(Fuzzing, TheReadersOfSpeakerModelsSurviveChangedBytes) { expect_survival(kSpeakersTarget, 200); }

}  // namespace
}  // namespace fluister
