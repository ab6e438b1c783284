#pragma once

#include <string>

#include "fluister/model.h"
#include "parser.h"

// Groups of flags that several commands share.
namespace fluister::cli {

void add_computing_flags(Parser& parser, DeviceOptions& device);
// add_device_flags() includes the computing flags, and add_model_flags() includes the device flags.
void add_device_flags(Parser& parser, ModelOptions& options);
void add_model_flags(Parser& parser, std::string& model, ModelOptions& options);

// Adds the flags for the language, the task and the beam size.
void add_basic_decoding_flags(Parser& parser, TranscribeOptions& options);
void add_prompt_flags(Parser& parser, TranscribeOptions& options);

void add_verbose_flag(Parser& parser, bool& verbose);
void add_speaker_model_flag(Parser& parser, std::filesystem::path& path);

inline constexpr const char* kSubtitles = "Subtitles";  // The name of these flags' group.
void add_subtitle_flags(Parser& parser, SubtitleOptions& options);

}  // namespace fluister::cli
