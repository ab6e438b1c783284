#pragma once

#include <string>

#include "flags.h"
#include "fluister/model.h"
#include "whisper_cpp_adapter/timing_block.h"

// Loads a model, and prints the lines about it that wrappers of whisper.cpp look for on standard error.
namespace fluister::whisper_cpp {

enum class Chatter { on, off };

ModelOptions model_options_of(const EngineSettings& settings);

// A failure ends the program with `exit_code`.
Model load_model(const std::string& path, ModelOptions options, Chatter chatter, int exit_code);

std::string system_info(const Model& model);
void say_system_info(const Model& model);

}  // namespace fluister::whisper_cpp
