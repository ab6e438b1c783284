#pragma once

#include <string>

#include "fluister/model.h"

namespace fluister::whisper_cpp {

// What whisper.cpp's flags and form fields say about one transcription, with whisper-cli's defaults.
struct DecodingSettings {
  std::string language = "en";
  std::string prompt;
  int offset = 0, duration = 0;  // In milliseconds.
  int max_context = -1, beam_size = 5, best_of = 5;
  double log_probability = -1, no_speech = 0.6, temperature = 0, increment = 0.2;
  bool detect_language = false, translate = false, no_fallback = false, no_timestamps = false, carry_prompt = false;
  bool suppress_non_speech = false, speaker_turns = false, vad = false, no_vad = false;

  int first_cue_offset = 0, max_length = 0;
  bool split_on_word = false, diarize = false, print_special = false;
  std::string dtw;
};

// Leaves alone what they do not speak of.
void apply(const DecodingSettings& settings, TranscribeOptions& options);

// whisper.cpp goes on in English with a model that knows nothing else. Returns whether anything had to be changed.
bool keep_to_english(const Model& model, DecodingSettings& settings);
inline constexpr const char* kKeptToEnglish = "model is not multilingual, ignoring language and translation options";

// whisper.cpp reads what it can of a number, and wrappers rely on such as "+1", "1500.5" and " 5".
double number_of(std::string_view text);
int integer_of(std::string_view text);

}  // namespace fluister::whisper_cpp
