#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "fluister/model.h"

// Maps whisper.cpp's GPU numbers to fluister's devices.
namespace fluister::whisper_cpp {

// Sets the device in `options`. None means the CPU, and 0 lets fluister choose. A GPU that does not exist only causes a
// warning, which names `setting`.
void choose_device(std::optional<int> gpu, std::string_view setting, ModelOptions& options);

// The log line that wrappers parse to learn whether a GPU is used.
std::string gpu_line(const Model& model);

}  // namespace fluister::whisper_cpp
