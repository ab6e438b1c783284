// Measures the KL divergence between the next-token distributions of `cpu` at float32 and those of a device with its
// default precision: without frame merging, and with it if the model uses it.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <iostream>
#include <span>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "dense_windows.h"
#include "fluister/hub.h"
#include "fluister/model.h"
#include "fluister/stages.h"

namespace fluister::bench {
namespace {

constexpr int kMinTokens = 600;
constexpr std::size_t kMinWindows = 7;
constexpr int kMaxTokensPerWindow = 130;  // Keeps a repetition loop from dominating the sample.
constexpr int kTimestamps = 1501;         // The last tokens of the vocabulary, right after <|notimestamps|>.

struct Totals {
  int tokens = 0;
  int changed = 0;  // Positions at which another token became the most likely.
  double nats = 0;
};

Token most_likely(std::span<const float> logits) {
  return static_cast<Token>(std::max_element(logits.begin(), logits.end()) - logits.begin());
}

double log_sum_exp(std::span<const float> logits) {
  const double top = logits[most_likely(logits)];
  double sum = 0;
  for (const float logit : logits) sum += std::exp(logit - top);
  return top + std::log(sum);
}

// Returns the KL divergence between two distributions, given as logits, in nats.
double divergence(std::span<const float> expected, std::span<const float> found) {
  const double expected_norm = log_sum_exp(expected);
  const double found_norm = log_sum_exp(found);
  double sum = 0;
  for (std::size_t token = 0; token < expected.size(); ++token) {
    const double log_probability = expected[token] - expected_norm;
    sum += std::exp(log_probability) * (log_probability - (found[token] - found_norm));
  }
  return sum;
}

struct Tested {
  Merging merging;
  Stages stages;
  Totals totals;
};

// Feeds the greedy tokens of `exact` to all models. Tokens are fed one per step, as in real decoding, because a device
// may use different kernels for several tokens at once.
void compare_window(Stages& exact, std::span<Tested> all, std::vector<Token> tokens, int vocabulary_size) {
  const Token end_of_text = tokens.front() - 1;
  tokens.push_back(vocabulary_size - kTimestamps - 1);
  int position = 0;
  for (int step = 0; step < kMaxTokensPerWindow; ++step) {
    const std::span<const float> expected = exact.decode(tokens, position).last(vocabulary_size);
    for (auto& [merging, stages, totals] : all) {
      const std::span<const float> found = stages.decode(tokens, position).last(vocabulary_size);
      totals.tokens += 1;
      totals.changed += most_likely(expected) != most_likely(found) ? 1 : 0;
      totals.nats += divergence(expected, found);
    }

    const Token next = most_likely(expected.first(end_of_text + 1));
    if (next == end_of_text) break;
    position += static_cast<int>(tokens.size());
    tokens = {next};
  }
}

void report(const std::filesystem::path& path, const std::filesystem::path& speech, const DeviceOptions& device) {
  std::array sources = {DenseWindows(speech / "clean.tsv", "en"), DenseWindows(speech / "other.tsv", "en"),
                        DenseWindows(speech / "languages.tsv", "nl"), DenseWindows(speech / "meetings.tsv", "en")};
  const Model model(path, {.device = {"cpu", Precision::float32, device.threads}});
  const Model default_model(path, {.device = device});
  Stages exact(model);
  std::array all = {Tested{Merging::off, Stages(default_model)}, Tested{Merging::automatic, Stages(default_model)}};
  const Totals& plain = all.front().totals;
  const Totals& merged = all.back().totals;

  for (std::size_t window = 0; window < kMinWindows || plain.tokens < kMinTokens; ++window) {
    DenseWindows& source = sources[window % sources.size()];
    const std::vector<float> samples = source.next();
    exact.set_samples(samples);
    exact.encode();
    for (Tested& tested : all) {
      tested.stages.set_samples(samples);
      tested.stages.encode(tested.merging);
    }
    compare_window(exact, all, model.start_tokens(source.language(), Task::transcribe), model.info().vocabulary_size);
  }
  if (!std::isfinite(plain.nats + merged.nats))
    throw std::runtime_error("the logits of " + path.string() + " are not all finite.");
  std::cout << R"({"millinats": )" << 1000 * plain.nats / plain.tokens << R"(, "millinats_with_merging": )"
            << 1000 * merged.nats / merged.tokens << R"(, "tokens": )" << plain.tokens << R"(, "changed": )"
            << plain.changed << R"(, "changed_with_merging": )" << merged.changed << "}\n";
}

}  // namespace
}  // namespace fluister::bench

int main(int argc, char** argv) {
  int threads = 0;
  if (argc < 5 || argc > 6 || !(std::istringstream(argv[4]) >> threads)) {
    std::cerr << "Usage: fluister-divergence MODEL SPEECH_FOLDER DEVICE THREADS [INSTRUCTION_SET]\n";
    return 2;
  }
  try {
    fluister::DeviceOptions device = {.name = argv[3], .threads = threads};
    if (argc > 5) device.instruction_set = argv[5];
    fluister::bench::report(fluister::resolve_model(argv[1]), argv[2], device);
  } catch (const std::exception& error) {
    std::cerr << "fluister-divergence: " << error.what() << '\n';
    return 1;
  }
}
