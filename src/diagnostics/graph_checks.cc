#include "diagnostics/graph_checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "audio/built_in_clips.h"
#include "audio/mel_stream.h"
#include "backends/checks/tolerances.h"
#include "backends/reference/reference_device.h"
#include "whisper/forward/whisper_graphs.h"
#include "whisper/search/decoder_rows.h"

namespace fluister {
namespace {

// The checks use few rows, because the reference device does only about one GMAC a second.
constexpr int kRows = 50;
constexpr int kRowsBeforePadding = 20;

using Values = std::vector<float>;

// Returns the first `columns` values of each row, minus their mean. The mean does not affect a softmax, and a large
// mean would hide errors.
Values centred(const Values& rows, int width, int columns) {
  Values result;
  for (auto row = rows.begin(); row != rows.end(); row += width) {
    const auto mean = static_cast<float>(std::accumulate(row, row + columns, 0.0) / columns);
    std::transform(row, row + columns, std::back_inserter(result), [&](float value) { return value - mean; });
  }
  return result;
}

// A model's graphs on one device.
class Graphs {
 public:
  Graphs(const WhisperCheckpoint& model, Device& device, const Cancellation* cancellation)
      : dimensions_(model.dimensions),
        device_(device),
        cancellation_(cancellation),
        graphs_(model),
        weights_(device.load(graphs_.all(), prepared_, cancellation)) {}

  Values encode(std::span<const float> mel, int rows, const Cache* padding = nullptr) {
    return run(graphs_.encode(), {.input = frames_of(mel, rows), .padding = padding}, rows * dimensions_.encoder.width);
  }

  Values freeze_and_encode(std::span<const float> mel) {
    const auto padding = make_cache(CacheRole::cross, dimensions_.encoder);
    const RowGroup group = {.rows = kRows, .cross = padding.get()};
    run(graphs_.freeze(), {.input = frames_of(mel, kRows), .groups = {&group, 1}}, kRows * dimensions_.encoder.width);
    return encode(mel, kRowsBeforePadding, padding.get());
  }

  struct Decoded {
    Values logits;
    Values scores;  // The attention scores of the alignment heads.
  };

  Decoded project_and_decode(std::span<const float> features, std::span<const Token> tokens) {
    const auto self = make_cache(CacheRole::self, dimensions_.decoder);
    const auto cross = device_.make_cache(
        {CacheRole::cross, dimensions_.decoder.layers, dimensions_.decoder.heads, dimensions_.encoder.positions});
    RowGroup group = {kRows, self.get(), cross.get()};
    run(graphs_.project(), {.input = features, .groups = {&group, 1}}, 0);

    DecoderRows rows = sequence_rows(tokens, 0);
    group.rows = static_cast<int>(tokens.size());
    group.visible = rows.visible;
    const int vocabulary = dimensions_.vocabulary_size;
    Run arguments = {{}, rows.tokens, rows.positions, rows.slots, rows.positions, {&group, 1}};
    const Values logits = run(graphs_.decode(), arguments, group.rows * vocabulary);
    arguments.taken = {};
    const Values scores = run(graphs_.align(), arguments, group.rows * graphs_.align().nodes.back().shape.width);
    return {centred(logits, vocabulary, vocabulary), centred(scores, dimensions_.encoder.positions, kRows)};
  }

 private:
  std::span<const float> frames_of(std::span<const float> mel, int rows) const {
    return mel.first(std::size_t{2} * rows * dimensions_.mel_bins);
  }

  std::unique_ptr<Cache> make_cache(CacheRole role, const StackDimensions& stack) {
    return device_.make_cache({role, stack.layers, stack.heads, stack.positions});
  }

  Values run(const Graph& graph, Run arguments, int results) {
    Values output(results);
    arguments.output = output;
    arguments.cancellation = cancellation_;
    device_.compile(graph, weights_)->run(arguments);
    return output;
  }

  Dimensions dimensions_;
  Device& device_;
  const Cancellation* cancellation_;
  WhisperGraphs graphs_;
  PreparedParts prepared_;
  std::shared_ptr<const DeviceWeights> weights_;
};

}  // namespace

std::vector<Check> check_graphs(const WhisperCheckpoint& model, Device& device, const Cancellation* cancellation) {
  const Dimensions& dimensions = model.dimensions;
  const std::unique_ptr<Device> reference_device = make_reference_device();
  Graphs reference(model, *reference_device, cancellation);
  Graphs tested(model, device, cancellation);

  std::vector<Check> checks;
  const auto compare = [&](const char* graphs, int products, const Values& expected, const Values& found) {
    // The rounding errors of successive matmuls add up like a random walk.
    const double allowed = std::sqrt(products) * product_error(rounding_of(device), 4 * dimensions.encoder.width);
    const Deviation deviation = typically_within(allowed)(expected, found);
    checks.push_back({graphs, model.format, deviation.error, deviation.allowed});
  };

  const Values mel = mel_of(built_in_clip(0), dimensions.mel_bins);
  const Values features = reference.encode(mel, kRows);
  const int encoder_products = 2 + 8 * dimensions.encoder.layers;
  compare("encode", encoder_products, features, tested.encode(mel, kRows));
  compare("freeze, encode", encoder_products, reference.freeze_and_encode(mel), tested.freeze_and_encode(mel));

  // The start-of-transcript token, and two text tokens.
  const auto words = static_cast<Token>(model.vocabulary.size());
  const std::array tokens = {words + 1, words / 100, words / 50};
  const Graphs::Decoded expected = reference.project_and_decode(features, tokens);
  const Graphs::Decoded found = tested.project_and_decode(features, tokens);
  const int decoder_products = 1 + 14 * dimensions.decoder.layers;
  compare("project, decode", decoder_products, expected.logits, found.logits);
  compare("project, align", decoder_products, expected.scores, found.scores);
  return checks;
}

}  // namespace fluister
