#pragma once

#include <string>

#include "fluister/model.h"
#include "parser.h"

// The flags that several commands have.
namespace fluister::cli {

void add_computing_flags(Parser& parser, DeviceOptions& device);
// Each of these two includes the one before.
void add_device_flags(Parser& parser, ModelOptions& options);
void add_model_flags(Parser& parser, std::string& model, ModelOptions& options);

// The language, the task and the beams.
void add_listening_flags(Parser& parser, TranscribeOptions& options);
void add_prompt_flags(Parser& parser, TranscribeOptions& options);

void add_verbose_flag(Parser& parser, bool& verbose);

}  // namespace fluister::cli
