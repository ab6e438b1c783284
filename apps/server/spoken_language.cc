#include "server/spoken_language.h"

#include <map>

#include "fluister/stages.h"
#include "fluister/voice.h"

namespace fluister::server {
namespace {

constexpr int kMaxPlaces = 5;
constexpr std::size_t kExcerptSamples = std::size_t{30} * kSampleRate;
constexpr std::size_t kBlockSamples = std::size_t{256} * kVoiceChunkSamples;

// Reads `length` samples, or to the end, and returns up to 30 s of the first speech in them.
std::vector<float> read_excerpt(AudioSource& audio, double length, const Cancellation& cancellation) {
  VoiceDetector detector;
  std::vector<float> excerpt;
  std::vector<float> block(kBlockSamples);
  for (std::size_t done = 0; block.size() == kBlockSamples && static_cast<double>(done) < length;
       done += block.size()) {
    if (cancellation.requested()) throw client_left();
    block.resize(audio.read(block));
    if (excerpt.size() >= kExcerptSamples) continue;
    for (const auto [start, end] : find_speech(detector.detect_to_end(block), {.margin = 0.2})) {
      const auto at = [&](double time) {
        return block.begin() + std::min<std::ptrdiff_t>(std::llround(time * kSampleRate), std::ssize(block));
      };
      excerpt.insert(excerpt.end(), at(start), at(end));
    }
  }
  excerpt.resize(std::min(excerpt.size(), kExcerptSamples));
  return excerpt;
}

// Only a multilingual Whisper model ranks languages. Any other names the language of its text.
std::vector<LanguageProbability> rank(const std::vector<float>& excerpt, const Model& model, const Settings& settings,
                                      const Cancellation& cancellation) {
  if (!model.info().multilingual) return {{"en", 1}};
  if (model.info().family != "whisper")
    return {{model.transcribe(*view_samples(excerpt), {.cancellation = &cancellation}).language, 1}};
  Stages stages(model, settings.on_warning);
  stages.set_samples(excerpt);
  stages.encode();
  return stages.detect_language();
}

}  // namespace

LanguageProbability find_spoken_language(AudioSource& audio, const Model& model, const Settings& settings,
                                         const Cancellation& cancellation) {
  const double spacing =
      std::max<double>(audio.expected_seconds().value_or(0) * kSampleRate / kMaxPlaces, kExcerptSamples);
  std::map<std::string, double> weights;
  double total = 0;
  for (int place = 1; place <= kMaxPlaces; ++place) {
    const std::vector<float> excerpt = read_excerpt(audio, place < kMaxPlaces ? spacing : HUGE_VAL, cancellation);
    if (excerpt.empty()) continue;
    const auto weight = static_cast<double>(excerpt.size());
    for (const auto& [code, probability] : rank(excerpt, model, settings, cancellation))
      weights[std::string(code)] += weight * probability;
    total += weight;
  }
  weights.erase(kUnknownLanguage);
  if (weights.empty()) return {kUnknownLanguage, 0};
  const auto best = std::ranges::max_element(weights, {}, &decltype(weights)::value_type::second);
  return {best->first, best->second / total};
}

}  // namespace fluister::server
