#include "fluister/voice.h"

#include <kiss_fftr.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "audio/vad/voice_layers.h"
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
constexpr int kChunksPerPass = 16;

// Reads the tensors of the weights file in order. The build pins that file by its hash, so its header need not be
// parsed.
class TensorReader {
 public:
  std::vector<float> floats(int count) {
    std::vector<float> values(count);
    std::memcpy(values.data(), take(count), count * sizeof(float));
    return values;
  }

  VoiceMatrix matrix(int outputs, int inputs) { return {take(outputs * inputs), outputs, inputs}; }

  VoiceConvolution convolution(const VoiceConvolution::Shape& shape) {
    const std::vector<float> bias = floats(shape.outputs);
    return {shape, take(shape.outputs * shape.inputs * VoiceConvolution::kTaps), bias};
  }

 private:
  const std::uint8_t* take(int floats) { return std::exchange(next_, next_ + floats * sizeof(float)); }

  static constexpr int kHeaderBytes = 1208;
  const std::uint8_t* next_ = embedded::silero_vad().data() + kHeaderBytes;
};

// The members are initialized in the order of the tensors in the file.
struct Weights {
  TensorReader file;
  std::array<VoiceConvolution, 4> convolutions = {
      file.convolution({.inputs = kBins, .outputs = 128, .input_frames = kFrames, .stride = 1}),
      file.convolution({.inputs = 128, .outputs = 64, .input_frames = kFrames, .stride = 2}),
      file.convolution({.inputs = 64, .outputs = 64, .input_frames = 2, .stride = 2}),
      file.convolution({.inputs = 64, .outputs = kUnits, .input_frames = 1, .stride = 1})};
  float output_bias = file.floats(1)[0];
  std::vector<float> output = file.floats(kUnits);
  std::vector<float> hidden_bias = file.floats(kGates);
  std::vector<float> input_bias = file.floats(kGates);
  VoiceMatrix hidden_to_gates = file.matrix(kGates, kUnits);
  VoiceMatrix input_to_gates = file.matrix(kGates, kUnits);
  // The last tensor is a Fourier basis times a window, so its row for frequency zero is that window.
  std::vector<float> window = file.floats(kFrameSamples);
};

const Weights& shared_weights() {
  static const Weights weights;
  return weights;
}

// Clamping the input keeps denormals out of the LSTM's state. This order of min and max also removes a NaN.
float sigmoid(float value) {
  constexpr float kLimit = 20.0f;
  return 1.0f / (1.0f + exponential(-std::min(kLimit, std::max(-kLimit, value))));
}

// Several times as fast as std::tanh.
float hyperbolic_tangent(float value) { return 2.0f * sigmoid(2.0f * value) - 1.0f; }

struct FreeFft {
  void operator()(kiss_fftr_state* fft) const { kiss_fftr_free(fft); }
};

}  // namespace

struct VoiceDetector::State {
  // Takes at most kChunksPerPass chunks.
  void run_pass(const float* samples, std::span<float> probabilities) {
    const auto chunks = static_cast<int>(probabilities.size());
    for (int chunk = 0; chunk < chunks; ++chunk) {
      write_magnitudes(samples + chunk * kVoiceChunkSamples, &features[chunk * kBins], chunks * kBins);
    }
    for (const VoiceConvolution& convolution : weights.convolutions) {
      convolution.apply(features.data(), results.data(), chunks);
      features.swap(results);
    }
    for (int chunk = 0; chunk < chunks; ++chunk) {
      for (int i = 0; i < kGates; ++i) results[chunk * kGates + i] = weights.input_bias[i] + weights.hidden_bias[i];
    }
    weights.input_to_gates.accumulate(features.data(), results.data(), chunks);
    for (int chunk = 0; chunk < chunks; ++chunk) probabilities[chunk] = step_lstm(&results[chunk * kGates]);
  }

  // Writes kBins values for each of the chunk's frames, `frame_stride` apart.
  void write_magnitudes(const float* chunk, float* magnitudes, int frame_stride) {
    const float* end = chunk + kVoiceChunkSamples;
    std::copy(chunk, end, padded.begin() + kMargin);
    std::reverse_copy(end - 1 - kMargin, end - 1, padded.end() - kMargin);
    for (int frame = 0; frame < kFrames; ++frame, magnitudes += frame_stride) {
      std::array<float, kFrameSamples> tapered;
      for (int i = 0; i < kFrameSamples; ++i) tapered[i] = padded[frame * kFrameStep + i] * weights.window[i];
      std::array<kiss_fft_cpx, kBins> bins;
      kiss_fftr(fft.get(), tapered.data(), bins.data());
      for (int i = 0; i < kBins; ++i) magnitudes[i] = std::sqrt(bins[i].r * bins[i].r + bins[i].i * bins[i].i);
    }
    std::copy(end - kMargin, end, padded.begin());
  }

  // `gates` hold the pre-activations without the hidden state's contribution, in the order input, forget, candidate,
  // output.
  float step_lstm(float* gates) {
    weights.hidden_to_gates.accumulate(hidden.data(), gates, 1);
    for (int i = 0; i < kUnits; ++i) {
      cell[i] = sigmoid(gates[kUnits + i]) * cell[i] + sigmoid(gates[i]) * hyperbolic_tangent(gates[2 * kUnits + i]);
    }
    float logit = weights.output_bias;
    for (int i = 0; i < kUnits; ++i) {
      hidden[i] = sigmoid(gates[3 * kUnits + i]) * hyperbolic_tangent(cell[i]);
      logit += std::max(0.0f, hidden[i]) * weights.output[i];
    }
    return sigmoid(logit);
  }

  const Weights& weights = shared_weights();
  std::unique_ptr<kiss_fftr_state, FreeFft> fft{kiss_fftr_alloc(kFrameSamples, 0, nullptr, nullptr)};
  std::array<float, kMargin + kVoiceChunkSamples + kMargin> padded{};
  std::array<float, kUnits> hidden{};
  std::array<float, kUnits> cell{};
  // Buffers for a layer's input and output, sized for the FFT magnitudes, which are the largest.
  std::vector<float> features = std::vector<float>(kChunksPerPass * kFrames * kBins);
  std::vector<float> results = features;
};

VoiceDetector::VoiceDetector() : state_(std::make_unique<State>()) {
  if (!state_->fft) fail(ErrorKind::out_of_memory, "There is not enough memory for a Fourier transform.");
}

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
