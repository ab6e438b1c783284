#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends/cpu/matrix.h"
#include "base/errors.h"

namespace fluister::cpu {
namespace {

// Weights that are stored as plain rows, for a library that packs them itself.
class ProvidedMatrix : public Matrix {
 public:
  ProvidedMatrix(const Affine& weights, Loader& loader)
      : Matrix(*weights.weight),
        provider(*loader.workers.provider),
        bias(loader.load_vector(weights.bias.get(), panels() * kPanelColumns)) {}

  std::string kernel() const override { return fmt::format("{}, {}", provider.library, provider.function); }

 protected:
  const MatrixProvider& provider;
  const float* bias;
};

class ProvidedFloats final : public ProvidedMatrix {
 public:
  ProvidedFloats(const Affine& weights, Loader& loader) : ProvidedMatrix(weights, loader) {
    weights_ = loader.obtain<float>(panels() * panel_size(), [&](float* to) {
      loader.for_each_panel(*weights.weight, [&](int panel, std::span<float> rows, Scratch&) {
        std::copy(rows.begin(), rows.end(), to + panel * panel_size());
      });
    });
  }

  std::size_t prepared_bytes() const override { return depth() * sizeof(float); }

  void prepare(const float* row, std::byte* prepared, Scratch&) const override {
    std::memcpy(prepared, row, prepared_bytes());
  }

  void multiply(const std::byte* prepared, int rows, Range panels, Rows out) const override {
    const int panels_at_once = rows <= kFewRows ? 1 : panels.size();
    const int count = panels_at_once * kPanelColumns;
    for (int panel = panels.begin; panel < panels.end; panel += panels_at_once) {
      const int first = panel * kPanelColumns;
      for (int row = 0; row < rows; ++row) std::copy_n(bias + first, count, out[row] + first);
      provider.multiply_floats({reinterpret_cast<const float*>(prepared), weights_ + panel * panel_size(), rows, count,
                                depth(), depth(), out.data + first, static_cast<int>(out.stride)});
    }
  }

 private:
  // So few rows do not amortize packing the weights. They go one panel at a time, because a BLAS skips packing for
  // small matmuls.
  static constexpr int kFewRows = 20;

  std::size_t panel_size() const { return static_cast<std::size_t>(depth()) * kPanelColumns; }

  const float* weights_;
};

// Each row of both operands is rotated, quantized to int8, and followed in memory by its scale.
class ProvidedInt8 final : public ProvidedMatrix {
 public:
  ProvidedInt8(const Affine& weights, Loader& loader, std::span<const float> centre)
      : ProvidedMatrix(weights, loader), kernels_(loader.workers.kernels), size_(round_up(depth(), kRotationSize)) {
    const std::size_t panel_bytes = kPanelColumns * prepared_bytes();
    weights_ = loader.obtain<std::byte>(panels() * panel_bytes, [&](std::byte* to) {
      loader.for_each_panel(*weights.weight, centre, [&](int panel, std::span<float> rows, Scratch& scratch) {
        for (int column = 0; column < kPanelColumns; ++column) {
          prepare(&rows[column * depth()], to + panel * panel_bytes + column * prepared_bytes(), scratch);
        }
      });
    });
    for (int column = 0; column < panels() * kPanelColumns; ++column) scales_.push_back(scale_of(weights_, column));
  }

  std::size_t prepared_bytes() const override { return size_ + kScaleBytes; }

  void prepare(const float* row, std::byte* prepared, Scratch& scratch) const override {
    const std::span values = rotated(kernels_, row, depth(), scratch);
    float largest = kSmallestRow;
    for (const float value : values) largest = std::max(largest, std::abs(value));
    const float scale = largest / 127;
    for (std::size_t i = 0; i < values.size(); ++i) {
      prepared[i] = static_cast<std::byte>(std::lrint(values[i] / scale));
    }
    std::memset(prepared + size_, 0, kScaleBytes);
    std::memcpy(prepared + size_, &scale, sizeof scale);
  }

  void multiply(const std::byte* prepared, int rows, Range panels, Rows out) const override {
    const int first = panels.begin * kPanelColumns;
    const int end = panels.end * kPanelColumns;
    // The int32 sums are written to `out`, and then converted to floats in place.
    provider.multiply_int8({reinterpret_cast<const std::int8_t*>(prepared),
                            reinterpret_cast<const std::int8_t*>(weights_ + first * prepared_bytes()), rows,
                            end - first, size_, static_cast<int>(prepared_bytes()),
                            reinterpret_cast<std::int32_t*>(out.data + first), static_cast<int>(out.stride)});
    for (int row = 0; row < rows; ++row) {
      const float scale = scale_of(prepared, row);
      for (int column = first; column < end; ++column) {
        std::int32_t sum = 0;
        std::memcpy(&sum, out[row] + column, sizeof sum);
        out[row][column] = static_cast<float>(sum) * scale * scales_[column] + bias[column];
      }
    }
  }

 private:
  static constexpr int kScaleBytes = 16;         // Keeps rows aligned.
  static constexpr float kSmallestRow = 1e-16f;  // A row of zeros must not divide by zero.

  float scale_of(const std::byte* rows, int row) const {
    float scale = 0;
    std::memcpy(&scale, rows + row * prepared_bytes() + size_, sizeof scale);
    return scale;
  }

  const Kernels& kernels_;
  int size_;
  const std::byte* weights_;
  std::vector<float> scales_;
};

}  // namespace

std::unique_ptr<Matrix> pack_for_provider(const Affine& weights, Loader& loader, std::span<const float> centre) {
  if (loader.workers.precision == Precision::int8) return std::make_unique<ProvidedInt8>(weights, loader, centre);
  return std::make_unique<ProvidedFloats>(weights, loader);
}

}  // namespace fluister::cpu
