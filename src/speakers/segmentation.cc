#include "speakers/segmentation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "checkpoint/float_arrays.h"

namespace fluister::speakers {
namespace {

// The first convolution has 251 taps and a stride of 10. Here a row holds 10 samples, so it has 26 taps of 10 channels.
constexpr int kSincTaps = 251;
constexpr int kSincStride = 10;
constexpr int kSincRows = 26;
constexpr int kSincFilters = 80;
constexpr int kChannels = 60;
constexpr int kLstmUnits = 128;

// The network gives a logit for each set of local speakers. Bit i stands for speaker i.
constexpr std::array kSpeakerSets = {0b000U, 0b001U, 0b010U, 0b100U, 0b011U, 0b101U, 0b110U};

// Reads the weights by the names that the ONNX export gave them.
class SegmentationWeights {
 public:
  explicit SegmentationWeights(const std::filesystem::path& path) : arrays_(read_onnx_initializers(path)) {}

  // Includes the gain and the bias of the waveform's instance norm.
  Affine sinc_filters() {
    const char* name = "/sincnet/conv1d.0/Concat_2_output_0";
    const std::vector<float> filters = arrays_.take(name, {kSincFilters, 1, kSincTaps});
    const float gain = arrays_.take("sincnet.wav_norm1d.weight", {1})[0];
    const float offset = arrays_.take("sincnet.wav_norm1d.bias", {1})[0];
    std::vector<float> weight(kSincFilters * kSincRows * kSincStride);
    std::vector<float> bias(kSincFilters);
    for (int i = 0; i < kSincFilters * kSincTaps; ++i) {
      weight[i / kSincTaps * kSincRows * kSincStride + i % kSincTaps] = gain * filters[i];
      bias[i / kSincTaps] += offset * filters[i];
    }
    return {make_tensor(name, kSincFilters, kSincRows * kSincStride, weight), make_tensor(name, 1, kSincFilters, bias)};
  }

  Affine convolution(int layer, int inputs, int taps) {
    const std::string name = "sincnet.conv1d." + std::to_string(layer);
    const std::vector<float> weight =
        transposed(arrays_.take(name + ".weight", {kChannels, inputs, taps}), inputs, taps);
    return {make_tensor(name, kChannels, taps * inputs, weight), vector(name + ".bias", kChannels)};
  }

  Affine norm(int layer, int width) {
    const std::string name = "sincnet.norm1d." + std::to_string(layer);
    return {vector(name + ".weight", width), vector(name + ".bias", width)};
  }

  // The bias, the input weights and the recurrent weights have consecutive numbers.
  std::vector<Lstm::Direction> lstm(int number, int inputs) {
    const auto name = [&](int offset) { return "onnx::LSTM_" + std::to_string(number + offset); };
    const std::vector<float> biases = arrays_.take(name(0), {2, 8 * kLstmUnits});
    const std::vector<float> input = arrays_.take(name(1), {2, 4 * kLstmUnits, inputs});
    const std::vector<float> recurrent = arrays_.take(name(2), {2, 4 * kLstmUnits, kLstmUnits});
    std::vector<Lstm::Direction> directions;
    for (int direction = 0; direction < 2; ++direction) {
      std::vector<float> bias = gates(biases, 2 * direction, 1);
      std::ranges::transform(bias, gates(biases, 2 * direction + 1, 1), bias.begin(), std::plus());
      directions.push_back({{make_tensor(name(1), 4 * kLstmUnits, inputs, gates(input, direction, inputs)),
                             make_tensor(name(0), 1, 4 * kLstmUnits, bias)},
                            make_tensor(name(2), 4 * kLstmUnits, kLstmUnits, gates(recurrent, direction, kLstmUnits))});
    }
    return directions;
  }

  Affine linear(int number, const std::string& layer, int inputs, int outputs) {
    const std::vector<float> weight = arrays_.take("onnx::MatMul_" + std::to_string(number), {inputs, outputs});
    return {make_tensor(layer, outputs, inputs, transposed(weight, inputs, outputs)), vector(layer + ".bias", outputs)};
  }

 private:
  TensorPointer vector(const std::string& name, int size) {
    return make_tensor(name, 1, size, arrays_.take(name, {size}));
  }

  // Returns one of several matrices of gates, whose order in ONNX is input, output, forget, candidate.
  static std::vector<float> gates(const std::vector<float>& matrices, int index, int columns) {
    std::vector<float> result;
    for (const int gate : {0, 2, 3, 1}) {
      const auto first = matrices.begin() + (4 * index + gate) * kLstmUnits * columns;
      result.insert(result.end(), first, first + kLstmUnits * columns);
    }
    return result;
  }

  FloatArrays arrays_;
};

// Returns the samples with a mean of 0 and a variance of 1, in whole rows. The filters' extra taps read the zeros.
std::vector<float> normalized_waveform(std::span<const float> samples) {
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const float sample : samples) squares += (sample - mean) * (sample - mean);
  const double factor = 1 / std::sqrt(squares / count + kLayerNormEpsilon);
  std::vector<float> rows((samples.size() + kSincStride - 1) / kSincStride * kSincStride);
  std::ranges::transform(samples, rows.begin(),
                         [&](float sample) { return static_cast<float>((sample - mean) * factor); });
  return rows;
}

Activity activity_of(std::span<const float> logits) {
  const float largest = *std::ranges::max_element(logits);
  Activity activity{};
  float total = 0;
  for (std::size_t set = 0; set < kSpeakerSets.size(); ++set) {
    const float weight = std::exp(logits[set] - largest);
    total += weight;
    for (unsigned speaker = 0; speaker < activity.size(); ++speaker) {
      if ((kSpeakerSets[set] >> speaker & 1U) != 0) activity[speaker] += weight;
    }
  }
  for (float& probability : activity) probability /= total;
  return activity;
}

}  // namespace

HostGraphs load_segmentation(const std::filesystem::path& path) {
  SegmentationWeights weights(path);
  GraphBuilder g;
  Value x = g.input({kWindowSamples / kSincStride, kSincStride});
  x = g.conv2d({x, weights.sinc_filters(), {.taps = kSincRows}, {}, kAbsolute});
  x = g.pooled_norm({x, 3, weights.norm(0, kSincFilters), kLeakyRelu});
  for (const int layer : {1, 2}) {
    x = g.conv2d({x, weights.convolution(layer, layer == 1 ? kSincFilters : kChannels, 5), {.taps = 5}});
    x = g.pooled_norm({x, 3, weights.norm(layer, kChannels), kLeakyRelu});
  }
  x = g.lstm({x, weights.lstm(783, kChannels)});
  for (const int number : {826, 869, 912}) x = g.lstm({x, weights.lstm(number, 2 * kLstmUnits)});
  x = g.conv2d({x, weights.linear(915, "linear.0", 2 * kLstmUnits, kLstmUnits), {}, {}, kLeakyRelu});
  x = g.conv2d({x, weights.linear(916, "linear.1", kLstmUnits, kLstmUnits), {}, {}, kLeakyRelu});
  g.conv2d({x, weights.linear(917, "classifier", kLstmUnits, kSpeakerSets.size())});
  return HostGraphs({g.finish()});
}

std::vector<Activity> segment(HostGraphs::Runner& network, std::span<const float> samples) {
  const std::vector<float> logits = network.run(0, normalized_waveform(samples));
  std::vector<Activity> frames;
  for (std::size_t first = 0; first < logits.size(); first += kSpeakerSets.size())
    frames.push_back(activity_of(std::span(logits).subspan(first, kSpeakerSets.size())));
  return frames;
}

}  // namespace fluister::speakers
