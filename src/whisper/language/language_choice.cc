#include "whisper/language/language_choice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string_view>

#include "fluister/languages.h"

namespace fluister {
namespace {

constexpr float kOneClearLanguage = 0.995f;
constexpr float kPriorOfWelsh = 0.1f;

// To replace the expected language, another must be this probable. Little speech needs the higher figure.
constexpr float kMinProbabilityToSwitch = 0.6f;
constexpr float kMinProbabilityToSwitchBriefly = 0.9f;
constexpr float kMaxProbabilityOfReplaced = 0.1f;
constexpr int kBriefSpeechFrames = 500;
constexpr int kMinSpeechFramesToSwitch = 150;

// A phrase counts in proportion to its speech, up to this many frames.
constexpr int kFullPhraseFrames = 200;
// The probe of a phrase can be badly wrong, so no language counts as less probable than this.
constexpr float kMinPhraseProbability = 0.02f;
constexpr float kCostOfChange = 3.0f;  // In nats.

// If the two most probable languages have less together, the model is just unsure.
constexpr float kMinProbabilityOfBoth = 0.9f;
// A second language of the whole audio needs this probability, unless the probes clearly hear it in only one part.
constexpr float kMinProbabilityOfSecond = 0.03f;
constexpr double kMinMeanInOwnPart = 0.25;
constexpr double kMaxMeanInOtherPart = 0.05;
constexpr int kMinSpeechFramesOfPart = 300;
constexpr float kMinProbabilityInOdds = 1e-3f;

// Instruments and noise get up to 0.7 for English, and less than 0.05 for most other languages.
constexpr float kMinProbabilityOfSinging = 0.8f;
constexpr float kMinProbabilityOfExpectedSinging = 0.2f;

// For each language, the first language of its group.
std::array<int, kLanguageCount> make_groups() {
  const std::initializer_list<std::initializer_list<std::string_view>> groups = {
      {"no", "nn", "da", "sv"},
      {"hr", "bs", "sr", "sl"},
      {"hi", "ur", "pa"},
      {"id", "ms", "jw", "su"},
      {"cs", "sk"},
      {"bg", "mk"},
      {"nl", "af"},
      {"de", "lb", "yi"},
      {"es", "gl"},
      {"zh", "yue"},
      {"bn", "as"},
      {"fa", "tg"},
      {"th", "lo"},
      {"tr", "az"},
      {"is", "fo"},
  };
  std::array<int, kLanguageCount> first{};
  std::iota(first.begin(), first.end(), 0);
  for (const auto& group : groups) {
    for (const std::string_view code : group) first.at(find_language(code)) = find_language(*group.begin());
  }
  return first;
}

int group_of(int language) {
  static const std::array groups = make_groups();
  return groups.at(language);
}

}  // namespace

float probability_of_group(const LanguageProbabilities& probabilities, int language) {
  float sum = 0;
  for (int other = 0; other < std::ssize(probabilities); ++other)
    sum += group_of(other) == group_of(language) ? probabilities[other] : 0;
  return sum;
}

LanguageProbabilities with_prior(LanguageProbabilities probabilities) {
  probabilities.at(find_language("cy")) *= kPriorOfWelsh;
  const float sum = std::accumulate(probabilities.begin(), probabilities.end(), 0.0f);
  for (float& probability : probabilities) probability /= sum;
  return probabilities;
}

int most_probable_language(const LanguageProbabilities& probabilities) {
  return static_cast<int>(std::ranges::max_element(probabilities) - probabilities.begin());
}

bool has_one_clear_language(const LanguageProbabilities& probabilities) {
  return probability_of_group(probabilities, most_probable_language(probabilities)) >= kOneClearLanguage;
}

int choose_language(const LanguageProbabilities& probabilities, std::optional<int> expected, int speech_frames) {
  const int best = most_probable_language(probabilities);
  if (!expected) return best;
  const float needed = speech_frames < kBriefSpeechFrames ? kMinProbabilityToSwitchBriefly : kMinProbabilityToSwitch;
  const bool switches = speech_frames >= kMinSpeechFramesToSwitch &&
                        probability_of_group(probabilities, best) >= needed &&
                        probability_of_group(probabilities, *expected) <= kMaxProbabilityOfReplaced;
  return switches ? best : *expected;
}

std::vector<Passage> find_passages(std::span<const Phrase> phrases, std::span<const float> speech) {
  // For each language, the best way to cut the phrases so far into passages, of which the last is in that language.
  struct Path {
    float score = 0;
    std::vector<Passage> passages;
  };
  std::vector<Path> paths(phrases.front().languages.size());
  for (int language = 0; language < std::ssize(paths); ++language) paths[language].passages = {{{0, 0}, language}};
  const auto best_path = [&] { return *std::ranges::max_element(paths, {}, &Path::score); };
  for (const Phrase& phrase : phrases) {
    const int frames = count_speech_frames(speech.subspan(phrase.frames.begin, phrase.frames.size()));
    const float weight =
        static_cast<float>(std::min(frames, kFullPhraseFrames)) / static_cast<float>(kFullPhraseFrames);
    const Path best = best_path();
    for (int language = 0; language < std::ssize(paths); ++language) {
      Path& path = paths[language];
      if (best.score - kCostOfChange > path.score) {
        path = {best.score - kCostOfChange, best.passages};
        path.passages.push_back({phrase.frames, language});
      }
      path.passages.back().frames.end = phrase.frames.end;
      path.score += weight * std::log(probability_of_group(phrase.languages, language) + kMinPhraseProbability);
    }
  }
  return best_path().passages;
}

std::vector<Passage> split_if_ambiguous(const LanguageProbabilities& whole, std::span<const Phrase> phrases,
                                        std::span<const float> speech) {
  const int first = most_probable_language(whole);
  LanguageProbabilities others = whole;
  for (int language = 0; language < std::ssize(others); ++language) {
    if (group_of(language) == group_of(first)) others[language] = 0;
  }
  const int second = most_probable_language(others);
  if (probability_of_group(whole, first) + probability_of_group(whole, second) < kMinProbabilityOfBoth) return {};

  // Running sums over the phrases. The last two are weighted by speech.
  struct Sums {
    double frames = 0;
    double log_odds = 0;
    double second = 0;
  };
  std::vector<Sums> sums = {{}};
  for (const Phrase& phrase : phrases) {
    const double frames = count_speech_frames(speech.subspan(phrase.frames.begin, phrase.frames.size()));
    const auto probability = [&](int language) {
      return probability_of_group(phrase.languages, language) + kMinProbabilityInOdds;
    };
    const Sums last = sums.back();
    sums.push_back({last.frames + frames, last.log_odds + frames * std::log(probability(first) / probability(second)),
                    last.second + frames * probability(second)});
  }
  std::vector<Passage> parts;
  double best_score = 0;
  for (std::size_t cut = 1; cut < phrases.size(); ++cut) {
    const double before = sums[cut].frames;
    const double after = sums.back().frames - before;
    if (std::min(before, after) < kMinSpeechFramesOfPart) continue;
    const auto means = [&](double Sums::*term) {
      return std::array{sums[cut].*term / before, (sums.back().*term - sums[cut].*term) / after};
    };
    const auto [least, most] = std::ranges::minmax(means(&Sums::second));
    if (others[second] < kMinProbabilityOfSecond && (most < kMinMeanInOwnPart || least > kMaxMeanInOtherPart)) continue;
    const double change = means(&Sums::log_odds)[0] - means(&Sums::log_odds)[1];
    const double score = change * change * before * after;
    if (score <= best_score) continue;
    best_score = score;
    const int boundary = phrases[cut].frames.begin;
    parts = {{{0, boundary}, change > 0 ? first : second},
             {{boundary, phrases.back().frames.end}, change > 0 ? second : first}};
  }
  return parts;
}

bool hears_singing(const LanguageProbabilities& probabilities, std::optional<int> expected) {
  return probability_of_group(probabilities, most_probable_language(probabilities)) >= kMinProbabilityOfSinging ||
         (expected && *expected != find_language("en") &&
          probability_of_group(probabilities, *expected) >= kMinProbabilityOfExpectedSinging);
}

}  // namespace fluister
