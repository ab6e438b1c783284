#include "fluister/voice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "audio/real_fft.h"
#include "backends/cpu/host_graphs.h"
#include "base/errors.h"
#include "base/exponential.h"

namespace fluister {
namespace embedded {
std::span<const std::uint8_t> silero_vad();
}
namespace {

// The network sees a chunk with this many earlier samples before it, and as many mirrored samples after it.
constexpr int kMargin = 64;
constexpr int kFrameSamples = 256;
constexpr int kFrameStep = 128;
constexpr int kFrames = 4;
constexpr int kBins = kFrameSamples / 2 + 1;
constexpr int kUnits = 128;
constexpr int kGates = 4 * kUnits;
constexpr int kChunksPerPass = 24;

// Reads the tensors of the weights file in order. The build pins that file by its hash, so its header need not be
// parsed.
class TensorReader {
 public:
  std::vector<float> floats(int count) {
    std::vector<float> values(count);
    std::memcpy(values.data(), take(count), count * sizeof(float));
    return values;
  }

  TensorPointer tensor(int rows, int columns) { return make_tensor("vad", rows, columns, floats(rows * columns)); }

  Affine convolution(int outputs, int channels, int taps) {
    const TensorPointer bias = tensor(1, outputs);
    return {make_tensor("vad", outputs, taps * channels, transposed(floats(outputs * channels * taps), channels, taps)),
            bias};
  }

 private:
  const std::uint8_t* take(int floats) { return std::exchange(next_, next_ + floats * sizeof(float)); }

  static constexpr int kHeaderBytes = 1208;
  const std::uint8_t* next_ = embedded::silero_vad().data() + kHeaderBytes;
};

// A row of the input is one chunk, [kFrames][kBins], and a row of the result is that chunk's logit.
Graph read_vad_graph(TensorReader& file) {
  GraphBuilder g;
  Value x = g.input({kChunksPerPass, kFrames * kBins});
  int channels = kBins;
  for (const auto& [outputs, stride] : {std::pair{128, 1}, {64, 2}, {64, 2}, {kUnits, 1}}) {
    x = g.conv2d({x, file.convolution(outputs, channels, 3), {}, {.taps = 3, .stride = stride, .padding = 1}, kRelu});
    channels = outputs;
  }
  const Affine output = file.convolution(1, kUnits, 1);
  std::vector<float> bias = file.floats(kGates);
  std::ranges::transform(bias, file.floats(kGates), bias.begin(), std::plus());
  const TensorPointer recurrent = file.tensor(kGates, kUnits);
  x = g.lstm({x, {{{file.tensor(kGates, kUnits), make_tensor("vad", 1, kGates, bias)}, recurrent}}});
  const auto filled = [](float value) { return make_tensor("vad", 1, kUnits, std::vector(kUnits, value)); };
  g.dense_layer({{x}, {filled(1), filled(0)}, output});
  return g.finish();
}

// The members are initialized in the order of the tensors in the file.
struct VadNetwork {
  TensorReader file;
  HostGraphs graphs{{read_vad_graph(file)}};
  // The last tensor is a Fourier basis times a window, so its row for frequency zero is that window.
  std::vector<float> window = file.floats(kFrameSamples);
};

const VadNetwork& shared_network() {
  static const VadNetwork network;
  return network;
}

// This order of min and max removes a NaN.
float sigmoid(float value) {
  constexpr float kLimit = 20.0f;
  return 1.0f / (1.0f + exponential(-std::min(kLimit, std::max(-kLimit, value))));
}

}  // namespace

struct VoiceDetector::State {
  // Takes at most kChunksPerPass chunks.
  void run_pass(const float* samples, std::span<float> probabilities) {
    features.resize(probabilities.size() * kFrames * kBins);
    for (std::size_t chunk = 0; chunk < probabilities.size(); ++chunk)
      write_powers(samples + chunk * kVoiceChunkSamples, &features[chunk * kFrames * kBins]);
    for (float& feature : features) feature = std::sqrt(feature);
    std::ranges::transform(runner.run(0, features, lstm_state), probabilities.begin(), sigmoid);
  }

  void write_powers(const float* chunk, float* powers) {
    const float* end = chunk + kVoiceChunkSamples;
    std::copy(chunk, end, padded.begin() + kMargin);
    std::reverse_copy(end - 1 - kMargin, end - 1, padded.end() - kMargin);
    for (int frame = 0; frame < kFrames; ++frame)
      fft.power_spectrum(&padded[frame * kFrameStep], network.window, powers + frame * kBins);
    std::copy(end - kMargin, end, padded.begin());
  }

  const VadNetwork& network = shared_network();
  HostGraphs::Runner runner{network.graphs};
  RealFft fft{kFrameSamples};
  std::array<float, kMargin + kVoiceChunkSamples + kMargin> padded{};
  std::array<float, 2 * kUnits> lstm_state{};
  std::vector<float> features;
};

VoiceDetector::VoiceDetector() : state_(std::make_unique<State>()) {}

VoiceDetector::~VoiceDetector() = default;

void VoiceDetector::detect(std::span<const float> samples, std::span<float> probabilities) {
  if (samples.size() != probabilities.size() * kVoiceChunkSamples) {
    fail(ErrorKind::invalid_argument, "Voice detection takes {} samples for each probability, but got {} for {}.",
         kVoiceChunkSamples, samples.size(), probabilities.size());
  }
  for (std::size_t first = 0; first < probabilities.size(); first += kChunksPerPass) {
    const std::size_t chunks = std::min<std::size_t>(kChunksPerPass, probabilities.size() - first);
    state_->run_pass(&samples[first * kVoiceChunkSamples], probabilities.subspan(first, chunks));
  }
}

std::vector<float> VoiceDetector::detect_to_end(std::span<const float> samples) {
  const std::size_t whole = samples.size() / kVoiceChunkSamples;
  std::vector<float> probabilities(whole);
  detect(samples.first(whole * kVoiceChunkSamples), probabilities);
  const std::span rest = samples.subspan(whole * kVoiceChunkSamples);
  if (rest.empty()) return probabilities;
  std::array<float, kVoiceChunkSamples> last{};
  std::copy(rest.begin(), rest.end(), last.begin());
  detect(last, {&probabilities.emplace_back(), 1});
  return probabilities;
}

}  // namespace fluister
