#include <utf8.h>

#include <cmath>

#include "base/errors.h"
#include "fluister/device_options.h"
#include "fluister/languages.h"
#include "fluister/live.h"
#include "fluister/transcribe_options.h"
#include "text/pattern.h"
#include "whisper/recovery/policy.h"
#include "whisper/search/grammar.h"

namespace fluister {
namespace {

constexpr double kMaxPatience = 100;
constexpr double kMaxTemperature = 100;
constexpr double kMinTemperatureStep = 0.01;

void expect_within(const char* name, double value, double lowest, double highest) {
  if (std::isnan(value) || value < lowest || value > highest) {
    fail(ErrorKind::invalid_argument, "The {} is {}; it must be from {:g} to {:g}.", name, value, lowest, highest);
  }
}

void expect_number(const char* name, std::optional<double> value) {
  if (value && std::isnan(*value)) fail(ErrorKind::invalid_argument, "The {} is not a number.", name);
}

void validate_texts(const TranscribeOptions& options) {
  for (const auto& [name, text] :
       {std::pair{"prompt", &options.prompt}, {"list of hotwords", &options.hotwords}, {"prefix", &options.prefix}}) {
    if (!utf8::is_valid(text->begin(), text->end()))
      fail(ErrorKind::invalid_argument, "The {} is not UTF-8 text.", name);
  }
  if (!options.suppressed_pattern.empty()) const Pattern compiled(options.suppressed_pattern);
  if (!options.grammar.empty()) parse_grammar(options.grammar, options.grammar_rule);
}

void validate_clips(const std::vector<TimeRange>& clips) {
  double earliest = 0;
  for (const auto [start, end] : clips) {
    const bool is_in_order = start >= earliest && end > start;  // False for a NaN too.
    if (!is_in_order) {
      fail(ErrorKind::invalid_argument,
           "A clip goes from {:g} to {:g} s. It must start at {:g} s or later, and end after that.", start, end,
           earliest);
    }
    earliest = end;
  }
}

}  // namespace

std::string_view find_language_code(std::string_view code_or_name) {
  return language_code(find_language(code_or_name));
}

Padding parse_padding(std::string_view text) {
  if (text == "auto") return Padding::automatic;
  if (text == "full") return Padding::full;
  if (text == "frozen") return Padding::frozen;
  fail(ErrorKind::invalid_argument, "Unknown padding '{}'. Use auto, full or frozen.", text);
}

Merging parse_merging(std::string_view text) {
  if (text == "auto") return Merging::automatic;
  if (text == "off") return Merging::off;
  if (text == "on") return Merging::on;
  fail(ErrorKind::invalid_argument, "Unknown merging '{}'. Use auto, off or on.", text);
}

BeamPruning parse_beam_pruning(std::string_view text) {
  if (text == "auto") return BeamPruning::automatic;
  if (text == "off") return BeamPruning::off;
  if (text == "on") return BeamPruning::on;
  fail(ErrorKind::invalid_argument, "Unknown beam pruning '{}'. Use auto, off or on.", text);
}

Task parse_task(std::string_view text) {
  if (text == "transcribe") return Task::transcribe;
  if (text == "translate") return Task::translate;
  fail(ErrorKind::invalid_argument, "Unknown task '{}'. Use transcribe or translate.", text);
}

Precision parse_precision(std::string_view text) {
  for (const Precision precision : kPrecisions) {
    if (text == precision_name(precision)) return precision;
  }
  fail(ErrorKind::invalid_argument, "Unknown precision '{}'. Use int8, float16, bfloat16 or float32.", text);
}

void add_device_setting(DeviceOptions& options, std::string_view text) {
  const std::size_t sign = text.find('=');
  if (sign == 0 || sign == std::string_view::npos || sign + 1 == text.size()) {
    fail(ErrorKind::invalid_argument, "The device option '{}' is not KEY=VALUE.", text);
  }
  options.settings[std::string(text.substr(0, sign))] = text.substr(sign + 1);
}

std::vector<double> rising_temperatures(double first, double increment) {
  expect_within("temperature", first, 0, kMaxTemperature);
  if (increment == 0) return {first};
  if (std::isnan(increment) || increment < kMinTemperatureStep)
    fail(ErrorKind::invalid_argument, "The step of the temperature is {}; it must be 0, or at least {}.", increment,
         kMinTemperatureStep);
  std::vector<double> temperatures = {first};
  for (int step = 1; first + step * increment < 1 + 1e-6; ++step) {
    // Rounded, or JSON would show 3 x 0.2 as 0.6000000000000001.
    temperatures.push_back(std::round((first + step * increment) * 1e6) / 1e6);
  }
  return temperatures;
}

void validate(const TranscribeOptions& options) {
  if (!options.language.empty()) find_language(options.language);
  if (!options.language.empty() && options.language_per_window) {
    fail(ErrorKind::invalid_argument, "A language is given, but also to be detected for each window. Choose one.");
  }
  validate_texts(options);
  for (const std::string& rule : options.disabled_recovery_rules) parse_recovery_rule(rule);
  validate_clips(options.clips);
  validate(options.speakers);
  if (options.max_context_tokens) expect_within("number of context tokens", *options.max_context_tokens, 0, 1e9);
  expect_within("repetition penalty", options.repetition_penalty, 0.1, 10);
  expect_within("size of n-grams that may not repeat", options.no_repeat_ngram_size, 0, 1000);
  expect_within("grammar penalty", options.grammar_penalty, 0, 1e6);
  expect_within("beam size", options.beam_size, 1, kMaxBeams);
  expect_within("number of samples (best of)", options.best_of, 1, kMaxBeams);
  expect_within("number of windows in a stretch", options.stretch_windows, 1, kMaxStretchWindows);
  expect_within("patience", options.patience, 0, kMaxPatience);
  if (options.patience * options.beam_size <= 0.5) {
    fail(ErrorKind::invalid_argument, "The patience is {}; with {} beams the search would wait for no hypothesis.",
         options.patience, options.beam_size);
  }
  if (options.length_penalty) expect_within("length penalty", *options.length_penalty, 0, 1);
  if (options.temperatures.empty()) fail(ErrorKind::invalid_argument, "At least one temperature is needed.");
  for (const double temperature : options.temperatures) {
    expect_within("temperature", temperature, 0, kMaxTemperature);
  }
  expect_number("compression ratio threshold", options.compression_ratio_threshold);
  expect_number("log probability threshold", options.log_probability_threshold);
  if (options.no_speech_threshold) expect_within("no-speech threshold", *options.no_speech_threshold, 0, 1);
}

void validate(const TranscribeOptions& options, const LiveOptions& live) {
  validate(options);
  expect_within("interval between updates", live.interval, 0.1, 10);
  expect_within("pause that ends an utterance", live.pause, 0.2, 10);
  for (const auto& [is_given, what] : {std::pair(!options.clips.empty(), "with clips"),
                                       {!options.prefix.empty(), "with a prefix"},
                                       {!options.grammar.empty(), "with a grammar"},
                                       {!options.journal.empty(), "with a journal"},
                                       {options.speaker_turns, "with speaker turns"},
                                       {options.speaker_model.has_value(), "with diarization"},
                                       {options.sequential, "in the sequential mode"},
                                       {!options.voice_detection, "without voice detection"}}) {
    if (is_given) fail(ErrorKind::invalid_argument, "Live transcription does not work {}.", what);
  }
}

}  // namespace fluister
