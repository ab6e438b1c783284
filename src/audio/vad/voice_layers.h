#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fluister {

// The layers of Silero VAD. A row's result never depends on the other rows of a call.

class VoiceMatrix {
 public:
  // The weight from input i to output o is float number (o * inputs + i) * step of `weights`. `outputs` is a multiple
  // of 32.
  VoiceMatrix(const std::uint8_t* weights, int outputs, int inputs, int step = 1);

  // Multiplies `input`, [rows][inputs], by the matrix, and adds the result to `sums`, [rows][outputs].
  void accumulate(const float* input, float* sums, int rows) const;

 private:
  int outputs_;
  int inputs_;
  std::vector<float> panels_;  // [outputs / 32][inputs][32]
};

// A 1-D convolution with a kernel size of 3 and a zero padding of 1, followed by a ReLU.
class VoiceConvolution {
 public:
  static constexpr int kTaps = 3;

  struct Shape {
    int inputs;
    int outputs;
    int input_frames;
    int stride;

    constexpr int output_frames() const { return (input_frames - 1) / stride + 1; }
  };

  // `weights` are floats, [outputs][inputs][kTaps].
  VoiceConvolution(const Shape& shape, const std::uint8_t* weights, std::span<const float> bias);

  // From [input_frames][rows][inputs] to [output_frames][rows][outputs].
  void apply(const float* input, float* output, int rows) const;

 private:
  Shape shape_;
  std::vector<VoiceMatrix> taps_;
  std::vector<float> bias_;
};

}  // namespace fluister
