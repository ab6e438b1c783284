#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "fluister/model.h"

// whisper.cpp knows GPUs by their numbers.
namespace fluister::whisper_cpp {

// None is the CPU, and 0 leaves the choice to us. A GPU that is not there only gives a warning, which names `setting`.
void choose_device(std::optional<int> gpu, std::string_view setting, ModelOptions& options);

// The line from which wrappers learn whether a GPU is used.
std::string gpu_line(const Model& model);

}  // namespace fluister::whisper_cpp
