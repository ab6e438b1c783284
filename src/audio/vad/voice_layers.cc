#include "audio/vad/voice_layers.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace fluister {
namespace {

// At this width, a panel's accumulators take half of SSE2's registers, and its weights half of an L1 cache.
constexpr int kPanelWidth = 32;
constexpr int kLanes = 4;

using Lanes = std::array<float, kLanes>;

void add_product(Lanes& sums, float value, const float* weights) {
#pragma omp simd
  for (int lane = 0; lane < kLanes; ++lane) sums[lane] += value * weights[lane];
}

// The fold expression unrolls the loop over vectors. Without it, compilers keep the accumulators in memory.
template <int... kVectors>
void accumulate_panel(const float* panel, std::span<const float> input, float* sums,
                      std::integer_sequence<int, kVectors...> /*vectors*/) {
  std::array<Lanes, sizeof...(kVectors)> held;
  std::memcpy(held.data(), sums, sizeof held);
  for (const float value : input) {
    (add_product(held[kVectors], value, panel + kVectors * kLanes), ...);
    panel += kPanelWidth;
  }
  std::memcpy(sums, held.data(), sizeof held);
}

}  // namespace

VoiceMatrix::VoiceMatrix(const std::uint8_t* weights, int outputs, int inputs, int step)
    : outputs_(outputs), inputs_(inputs), panels_(outputs * inputs) {
  float* next = panels_.data();
  for (int first = 0; first < outputs; first += kPanelWidth) {
    for (int input = 0; input < inputs; ++input) {
      for (int output = first; output < first + kPanelWidth; ++output) {
        std::memcpy(next++, weights + (output * inputs + input) * step * sizeof(float), sizeof(float));
      }
    }
  }
}

void VoiceMatrix::accumulate(const float* input, float* sums, int rows) const {
  for (int first = 0; first < outputs_; first += kPanelWidth) {
    for (int row = 0; row < rows; ++row) {
      accumulate_panel(&panels_[first * inputs_], std::span(input + row * inputs_, inputs_),
                       sums + row * outputs_ + first, std::make_integer_sequence<int, kPanelWidth / kLanes>());
    }
  }
}

VoiceConvolution::VoiceConvolution(const Shape& shape, const std::uint8_t* weights, std::span<const float> bias)
    : shape_(shape), bias_(bias.begin(), bias.end()) {
  for (int tap = 0; tap < kTaps; ++tap) {
    taps_.emplace_back(weights + tap * sizeof(float), shape.outputs, shape.inputs, kTaps);
  }
}

void VoiceConvolution::apply(const float* input, float* output, int rows) const {
  for (int frame = 0; frame < shape_.output_frames(); ++frame) {
    float* sums = output + frame * rows * shape_.outputs;
    for (int row = 0; row < rows; ++row) std::copy(bias_.begin(), bias_.end(), sums + row * shape_.outputs);
    for (int tap = 0; tap < kTaps; ++tap) {
      const int source = frame * shape_.stride + tap - 1;
      if (source < 0 || source >= shape_.input_frames) continue;
      taps_[tap].accumulate(input + source * rows * shape_.inputs, sums, rows);
    }
    for (float& sum : std::span(sums, rows * shape_.outputs)) sum = std::max(0.0f, sum);
  }
}

}  // namespace fluister
