#include "whisper_cpp_adapter/decoding_settings.h"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <cmath>

#include "flag_values.h"
#include "fluister/error.h"

namespace fluister::whisper_cpp {
namespace {

bool is_english(const std::string& language) try { return find_language_code(language) == "en"; } catch (const Error&) {
  return false;
}

}  // namespace

void apply(const DecodingSettings& settings, TranscribeOptions& options) {
  const bool detects = settings.detect_language || cli::lower_case(settings.language) == "auto";
  options.language = detects ? "" : settings.language;
  options.task = settings.translate ? Task::translate : Task::transcribe;
  if (const double start = settings.offset / 1000.0; settings.offset != 0 || settings.duration != 0)
    options.clips = {{start, settings.duration == 0 ? HUGE_VAL : start + settings.duration / 1000.0}};
  options.beam_size = std::max(settings.beam_size, 1);
  options.best_of = std::max(settings.best_of, 1);
  options.temperatures =
      rising_temperatures(settings.temperature, settings.no_fallback ? 0 : std::max(settings.increment, 0.0));
  options.log_probability_threshold = settings.log_probability;
  options.no_speech_threshold = std::min(settings.no_speech, 1.0);
  options.timestamps = !settings.no_timestamps;
  // Scripts truncate the previous text by bytes to make a prompt, which can split a UTF-8 character.
  if (!settings.prompt.empty())
    (settings.carry_prompt ? options.hotwords : options.prompt) = utf8::replace_invalid(settings.prompt, ' ');
  if (settings.max_context >= 0) options.max_context_tokens = settings.max_context;
  options.suppress_non_speech = settings.suppress_non_speech;
  options.speaker_turns = settings.speaker_turns;
  options.voice_detection = !settings.no_vad;
}

bool keep_to_english(const Model& model, DecodingSettings& settings) {
  if (model.info().multilingual || (is_english(settings.language) && !settings.translate)) return false;
  settings.language = "en";
  settings.translate = false;
  return true;
}

double number_of(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" +")));
  return cli::parse_number(text);
}

int integer_of(std::string_view text) { return cli::parse_integer(fmt::format("{}", std::trunc(number_of(text)))); }

}  // namespace fluister::whisper_cpp
