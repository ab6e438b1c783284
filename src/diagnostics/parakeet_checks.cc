#include <cmath>

#include "audio/built_in_clips.h"
#include "audio/mel_stream.h"
#include "backends/checks/tolerances.h"
#include "backends/reference/reference_device.h"
#include "diagnostics/graph_checks.h"
#include "parakeet/network.h"

namespace fluister {
namespace {

// Two windows, of few frames because the reference device does only about one GMAC a second.
constexpr std::size_t kLongWindowFrames = 130;
constexpr std::size_t kShortWindowFrames = 21;

// The logits of the first rows of `encoded`, after the blank and after each of two text tokens.
std::vector<float> logits_after_some_tokens(parakeet::Transducer& transducer, const parakeet::Dimensions& dimensions,
                                            std::span<const float> encoded) {
  parakeet::Prediction prediction;
  parakeet::Transducer::Logits logits;
  std::vector<float> all;
  for (const Token token : {dimensions.blank(), dimensions.text_tokens / 2, dimensions.text_tokens / 3}) {
    const parakeet::Transducer::Advance advance = {&prediction, token};
    const parakeet::Transducer::Pair pair = {encoded.first(dimensions.decoder_width), &prediction};
    encoded = encoded.subspan(dimensions.decoder_width);
    transducer.advance({&advance, 1});
    transducer.join({&pair, 1}, logits);
    for (const auto& part : {logits.tokens, logits.durations}) {
      const float largest = std::ranges::max(part);
      for (const float logit : part) all.push_back(logit - largest);
    }
  }
  return all;
}

}  // namespace

std::vector<Check> check_graphs(const parakeet::ParakeetCheckpoint& model, Device& device,
                                const Cancellation* cancellation) {
  const parakeet::Dimensions& dimensions = model.dimensions;
  const std::unique_ptr<Device> reference_device = make_reference_device();
  PreparedParts parts;
  parakeet::Network reference(model, *reference_device, parts, cancellation);
  parakeet::Network tested(model, device, parts, cancellation);
  const auto compare = [&](const char* graphs, int products, std::span<const float> expected,
                           std::span<const float> found) {
    // The rounding errors of successive matmuls add up like a random walk.
    const double allowed = std::sqrt(products) * product_error(rounding_of(device), dimensions.feed_forward_width);
    const Deviation deviation = typically_within(allowed)(expected, found);
    return Check{graphs, model.format, deviation.error, deviation.allowed};
  };

  const std::vector<float> mel = mel_of(built_in_clip(0), dimensions.mel_bins, MelKind::nemo);
  const std::vector windows = {
      std::span(mel).first(kLongWindowFrames * dimensions.mel_bins),
      std::span(mel).subspan(kLongWindowFrames * dimensions.mel_bins, kShortWindowFrames * dimensions.mel_bins)};
  TimingSheet unused;
  const std::span encoded = reference.encode(windows, unused, cancellation);
  return {
      compare("subsample, encode", 5 + 12 * dimensions.layers, encoded, tested.encode(windows, unused, cancellation)),
      compare("predict, join", 2 + 3 * dimensions.decoder_layers,
              logits_after_some_tokens(reference, dimensions, encoded),
              logits_after_some_tokens(tested, dimensions, encoded))};
}

}  // namespace fluister
