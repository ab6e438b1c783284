#pragma once

#include <cctype>
#include <iterator>
#include <sstream>
#include <tuple>

#include "base/system.h"
#include "fluister/hub.h"
#include "fluister/model.h"

// whisper-tiny, from the standard cache or downloaded into it, and the clips of tests/data.
namespace fluister {

// No result may depend on which device wins a timing.
inline const bool kWithoutOtherDevices = [] {
  for (const char* name : {"FLUISTER_MODULES", "FLUISTER_ONNXRUNTIME", "VK_ICD_FILENAMES", "OCL_ICD_VENDORS"}) {
    set_environment_variable(name, "none");
  }
  return true;
}();

using Words = std::vector<std::string>;
using Samples = std::vector<float>;

inline constexpr const char* kSampleText =
    "The morning train was late again, so we walked along the river. The water was cold and clear. "
    "We stopped at a small shop and bought some bread for the children.";

inline Words words_of(std::string text) {
  for (char& letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    letter = std::isalnum(byte) ? static_cast<char>(std::tolower(byte)) : ' ';
  }
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

inline Samples samples_of(const char* clip) {
  Samples samples(std::size_t{100} * kSampleRate);
  samples.resize(open_audio(std::filesystem::path(FLUISTER_SOURCE_DIR) / "tests/data" / clip)->read(samples));
  return samples;
}

inline Transcript transcribe(const Model& model, Samples samples, const TranscribeOptions& options = {}) {
  return model.transcribe(*audio_from_samples(std::move(samples)), options);
}

inline Transcript transcribe(const Model& model, const char* clip, const TranscribeOptions& options = {}) {
  return transcribe(model, samples_of(clip), options);
}

inline Model tiny(const DeviceOptions& device = {}) { return Model(resolve_model("tiny"), {.device = device}); }

// For text that tiny is unsure of, where the instruction sets' different rounding could change a word.
inline Model exact_tiny() { return tiny({.precision = Precision::float32}); }

// The same at int8, with its shortcuts.
inline Model tiny_on_any_cpu() { return tiny({.instruction_set = "portable"}); }

// All that a result holds, down to the last bit of its probabilities.
inline auto details_of(const Transcript& transcript) {
  std::vector<std::tuple<double, double, std::vector<Token>, double>> details;
  details.reserve(transcript.segments.size());
  for (const Segment& segment : transcript.segments) {
    details.emplace_back(segment.start, segment.end, segment.tokens, segment.average_log_probability);
  }
  return details;
}

inline std::int64_t runs_of(const Model& model, std::string_view stage) {
  for (const StageTiming& timing : model.timings().stages) {
    if (timing.name == stage) return timing.runs;
  }
  return 0;
}

inline Samples joined(std::initializer_list<Samples> parts) {
  Samples samples;
  for (const Samples& part : parts) samples.insert(samples.end(), part.begin(), part.end());
  return samples;
}

inline Samples silence(std::size_t seconds) { return Samples(seconds * kSampleRate); }

inline const Words kListNouns = words_of(
    "garden window river mountain table kitchen doctor village forest bottle "
    "island camera blanket chicken basket station lemon rabbit pencil castle");

// The words that follow "of the".
inline Words nouns_of(const std::string& text) {
  const Words words = words_of(text);
  Words nouns;
  for (std::size_t i = 2; i < words.size(); ++i) {
    if (words[i - 2] == "of") nouns.push_back(words[i]);
  }
  return nouns;
}

}  // namespace fluister
