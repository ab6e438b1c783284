#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graph/tensor.h"

namespace fluister {

// The named tensors of a model, whatever its family and file format. A tensor's values are read from the file only
// when a device asks for them.
struct Checkpoint {
  using Tensors = std::map<std::string, TensorPointer, std::less<>>;

  std::string format;  // For display, such as "ggml q5_0".
  Tensors tensors;
  std::vector<std::filesystem::path> files;  // Every file that the model is read from.

  // Throws if there is no such tensor.
  const TensorPointer& tensor(std::string_view name) const;
};

}  // namespace fluister
