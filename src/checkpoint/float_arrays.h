#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace fluister {

// The named float32 arrays of a small model file, held in memory.
class FloatArrays {
 public:
  using Dimensions = std::vector<std::int64_t>;

  // The limit for such a file, and for all its arrays together.
  static constexpr std::int64_t kMaxBytes = 128 << 20;

  explicit FloatArrays(std::filesystem::path path) : path_(std::move(path)) {}

  // Adds an array of zeros, and returns its values for the caller to fill. Throws if it passes the limit.
  std::vector<float>& add(const std::string& name, const Dimensions& dimensions);

  // Both throw if there is no such array.
  const Dimensions& dimensions(const std::string& name) const;
  // Moves the values out. Throws unless they have those dimensions.
  std::vector<float> take(const std::string& name, const Dimensions& expected);

 private:
  struct Array {
    Dimensions dimensions;
    std::vector<float> values;
  };

  std::filesystem::path path_;
  std::map<std::string, Array> arrays_;
  std::int64_t bytes_ = 0;
};

// Reads the float32 initializers of an ONNX model. Its nodes are ignored.
FloatArrays read_onnx_initializers(const std::filesystem::path& path);

// Reads the float32 tensors of a state dict that torch.save() wrote as a zip file, as it does since PyTorch 1.6. The
// pickle in it is parsed as data: nothing that it names is imported or called.
FloatArrays read_torch_state(const std::filesystem::path& path);

}  // namespace fluister
