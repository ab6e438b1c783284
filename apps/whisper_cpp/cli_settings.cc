#include "cli_settings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "flag_values.h"
#include "fluister/text_file.h"

namespace fluister::whisper_cpp {
namespace {

// The flags that are not yet what the library takes.
struct Raw {
  bool help = false, version = false;
  int offset = 0, duration = 0, max_context = -1;
  double log_probability = -1, no_speech = 0.6, temperature = 0, increment = 0.2;
  bool no_fallback = false, translate = false, no_timestamps = false, carry_prompt = false, suppress_non_speech = false;
  bool vad = false, no_vad = false;
  std::string grammar;
};

void add_decoding_flags(Flags& flags, CliSettings& settings, Raw& raw) {
  TranscribeOptions& options = settings.options;
  flags.add("-l --language", "spoken language, or auto", settings.language);
  flags.add("-dl --detect-language", "stop after detecting the language", settings.detect_language);
  flags.add("-tr --translate", "translate into English", raw.translate);
  flags.add("-ot --offset-t", "start, in milliseconds", raw.offset);
  flags.add("-d --duration", "milliseconds to transcribe; 0 is all", raw.duration);
  flags.add("-bs --beam-size", "beams", options.beam_size);
  flags.add("-bo --best-of", "samples at a higher temperature", options.best_of);
  flags.add("-tp --temperature", "of the first try", raw.temperature);
  flags.add("-tpi --temperature-inc", "for each further try", raw.increment);
  flags.add("-nf --no-fallback", "no further tries", raw.no_fallback);
  flags.add("-lpt --logprob-thold", "try again below this", raw.log_probability);
  flags.add("-nth --no-speech-thold", "skip an improbable window above this", raw.no_speech);
  flags.add("-nt --no-timestamps", "decode and print without times", raw.no_timestamps);
  flags.add("--prompt", "text taken to precede the audio", options.prompt);
  flags.add("--carry-initial-prompt", "tell every window of the prompt", raw.carry_prompt);
  flags.add("-mc --max-context", "tokens of prompt and previous text; -1 is all that fit", raw.max_context);
  flags.add("-sns --suppress-nst", "forbid the tokens of annotations and music notes", raw.suppress_non_speech);
  flags.add("--suppress-regex", "forbid the tokens that it matches", options.suppressed_pattern);
  flags.add("--grammar", "GBNF, as a file or as text", raw.grammar);
  flags.add("--grammar-rule", "its top rule", options.grammar_rule);
  flags.add("--grammar-penalty", "for a token outside it", options.grammar_penalty);
  flags.add("-tdrz --tinydiarize", "mark speaker turns, with a tdrz model", options.speaker_turns);
  flags.add("--vad", "voice detection, which is on by default here", raw.vad);
  flags.add("--no-vad", "listen to silences too (fluister's own flag)", raw.no_vad);
  flags.add("-dev --device", "the number of a Vulkan GPU; 0 leaves the choice to fluister", settings.engine.gpu);
}

void add_output_flags(Flags& flags, CliSettings& settings) {
  OutputChoice& outputs = settings.outputs;
  flags.add("-of --output-file", "output path without its extension; - is standard output", settings.output_names);
  flags.add("-otxt --output-txt", "write text", outputs.txt);
  flags.add("-ovtt --output-vtt", "write WebVTT", outputs.vtt);
  flags.add("-osrt --output-srt", "write SubRip", outputs.srt);
  flags.add("-olrc --output-lrc", "write lyrics", outputs.lrc);
  flags.add("-ocsv --output-csv", "write CSV", outputs.csv);
  flags.add("-oj --output-json", "write JSON", outputs.json);
  flags.add("-ojf --output-json-full", "write JSON with tokens", outputs.full_json);
  flags.add("-owts --output-words", "write a script that makes a karaoke video", outputs.wts);
  flags.add("-fp --font-path", "a monospace font for that", settings.font);
  flags.add("-ls --log-score", "write each token's probability", outputs.scores);
  flags.add("-on --offset-n", "added to SubRip's cue numbers", settings.first_cue_offset);
  flags.add("-ml --max-len", "characters in a segment; 0 is any number", settings.max_length);
  flags.add("-sow --split-on-word", "cut those between words, not tokens", settings.split_on_word);
  flags.add("-di --diarize", "label segments by the louder channel", settings.diarize);
  flags.add("-dtw --dtw", "fill t_dtw; a model's name, such as base.en", settings.dtw);
  flags.add("-np --no-prints", "print little but the text", settings.no_prints);
  flags.add("-pp --print-progress", "print progress", settings.print_progress);
  flags.add("-ps --print-special", "print special tokens", settings.print_special);
  flags.add("-pc --print-colors", "colour tokens by their probability", settings.print_colors);
  flags.add("--print-confidence", "style tokens by their probability", settings.print_confidence);
}

void add_unused_flags(Flags& flags) {
  flags.add_unused("-p --processors", "N", "all threads share the windows already; raise --threads instead");
  flags.add_unused("-ac --audio-ctx", "N", "short audio takes less time already, where the model allows it");
  flags.add_unused("-et --entropy-thold", "X", "loops are caught as they form");
  flags.add_unused("-wt --word-thold", "X", "token times come from alignment");
  flags.add_unused("-oved --ov-e-device", "NAME", "the device is chosen by timing");
  flags.add_unused("-debug --debug-mode", "", "there is no debug output");
  flags.add_unused("-vm --vad-model", "FILE", "the voice detector is built in");
  for (const char* names :
       {"-vt --vad-threshold", "-vspd --vad-min-speech-duration-ms", "-vsd --vad-min-silence-duration-ms",
        "-vmsd --vad-max-speech-duration-s", "-vp --vad-speech-pad-ms", "-vo --vad-samples-overlap"}) {
    flags.add_unused(names, "X", "the voice detector only skips long silences");
  }
}

Words arguments_of(const Words& words) {
  if (words.size() != 2 || !words[1].starts_with('@')) return {words.begin() + 1, words.end()};
  const std::string path = words[1].substr(1);
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) throw Exit(1, fmt::format("response file '{}' not found", path));
  const std::string text = read_text_file(path);
  Words lines;
  for (const std::string_view line : cli::split(text, '\n'))
    lines.emplace_back(line.substr(0, line.find_last_not_of(" \t") + 1));
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

void settle_language(CliSettings& settings) {
  std::string& language = settings.language;
  language = cli::lower_case(language);
  if (settings.detect_language) language = "auto";
  if (language == "auto") return;
  settings.options.language =
      or_exit(1, fmt::format("unknown language '{}'", language), [&] { return find_language_code(language); });
}

void settle_grammar(const Raw& raw, TranscribeOptions& options) {
  if (raw.grammar.empty()) {
    if (!options.grammar_rule.empty()) warn("--grammar-rule has no effect without --grammar");
    return;
  }
  or_exit(kExitGrammar, fmt::format("failed to parse grammar \"{}\"", raw.grammar), [&] {
    std::error_code ignored;
    options.grammar = std::filesystem::exists(raw.grammar, ignored) ? read_text_file(raw.grammar) + '\n' : raw.grammar;
    validate(TranscribeOptions{.grammar = options.grammar, .grammar_rule = options.grammar_rule});
  });
  if (!options.grammar_rule.empty()) return;
  warn("--grammar has no effect without --grammar-rule");
  options.grammar.clear();
}

void check_dtw_preset(const std::string& name) {
  constexpr std::array kPresets = {"tiny",   "tiny.en",   "base",     "base.en",  "small",    "small.en",
                                   "medium", "medium.en", "large.v1", "large.v2", "large.v3", "large.v3.turbo"};
  if (std::find(kPresets.begin(), kPresets.end(), name) == kPresets.end())
    throw Exit(kExitModel, fmt::format("unknown DTW preset '{}'", name));
  if (name == "large.v1") warn("a large-v1 file looks like large-v2, whose alignment heads are used");
}

void settle(const Raw& raw, CliSettings& settings) {
  TranscribeOptions& options = settings.options;
  if (settings.diarize && options.speaker_turns) throw Exit(1, "cannot use both --diarize and --tinydiarize");
  settle_language(settings);
  settle_grammar(raw, options);
  if (!settings.dtw.empty()) check_dtw_preset(settings.dtw);
  const char* chosen_device = std::getenv("WHISPER_ARG_DEVICE");
  if (chosen_device != nullptr && std::string_view(chosen_device) != "0")
    warn("WHISPER_ARG_DEVICE has no effect: use --device");

  if (raw.translate) options.task = Task::translate;
  if (raw.offset != 0 || raw.duration != 0) {
    options.clips = {{raw.offset / 1000.0, raw.duration == 0 ? HUGE_VAL : raw.offset / 1000.0 + raw.duration / 1000.0}};
  }
  options.beam_size = std::max(options.beam_size, 1);
  options.best_of = std::max(options.best_of, 1);
  options.temperatures = cli::temperature_schedule(raw.temperature, raw.no_fallback ? 0 : std::max(raw.increment, 0.0));
  options.log_probability_threshold = raw.log_probability;
  options.no_speech_threshold = std::min(raw.no_speech, 1.0);
  options.timestamps = !raw.no_timestamps;
  if (raw.carry_prompt) std::swap(options.prompt, options.hotwords);
  if (raw.max_context >= 0) options.max_context_tokens = raw.max_context;
  options.suppress_non_speech = raw.suppress_non_speech;
  options.voice_detection = !raw.no_vad;

  OutputChoice& outputs = settings.outputs;
  outputs.json = outputs.json || outputs.full_json;
  if (outputs.wts && settings.max_length == 0) settings.max_length = 60;
  options.word_timestamps = outputs.full_json || settings.max_length > 0;
  validate(options);
}

void warn_of_lone_flags(const CliSettings& settings) {
  const CliSettings defaults;
  const TranscribeOptions& options = settings.options;
  const auto check = [](const char* flag, bool given, const char* partner, bool has_partner) {
    if (given && !has_partner) warn(fmt::format("{} has no effect without {}", flag, partner));
  };
  check("--dtw", !settings.dtw.empty(), "--output-json-full", settings.outputs.full_json);
  check("--split-on-word", settings.split_on_word, "--max-len", settings.max_length > 0);
  check("--offset-n", settings.first_cue_offset != 0, "--output-srt", settings.outputs.srt);
  check("--font-path", settings.font != defaults.font, "--output-words", settings.outputs.wts);
  check("--grammar-penalty", options.grammar_penalty != defaults.options.grammar_penalty, "--grammar",
        !options.grammar.empty());
  if (options.suppress_non_speech && !options.grammar.empty()) warn("--suppress-nst has no effect with --grammar");
}

}  // namespace

std::optional<CliSettings> read_cli_settings(const Words& words) {
  CliSettings settings;
  Raw raw;
  Flags flags;
  flags.add("-h --help", "show this help", raw.help);
  flags.add("--version", "show the version", raw.version);
  flags.add("-f --file", "an audio or video file; - is standard input", settings.inputs);
  settings.engine.add_to(flags);
  add_decoding_flags(flags, settings, raw);
  add_output_flags(flags, settings);
  add_unused_flags(flags);
  flags.parse(arguments_of(words), &settings.inputs);

  const std::string usage =
      fmt::format("\nusage: {} [options] file0 file1 ...\nfluister, in place of whisper.cpp's whisper-cli\n\n{}\n",
                  words.front(), flags.help());
  if (raw.version) {
    print("whisper.cpp version: 1.9.3 (fluister " FLUISTER_VERSION ")\n");
    return std::nullopt;
  }
  if (raw.help || settings.inputs.empty()) print_aside(usage);
  if (raw.help) return std::nullopt;
  settle(raw, settings);
  warn_of_lone_flags(settings);
  return settings;
}

}  // namespace fluister::whisper_cpp
