#include "cli_settings.h"

#include <algorithm>
#include <filesystem>

#include "decoding_flags.h"
#include "flag_values.h"
#include "fluister/text_file.h"

namespace fluister::whisper_cpp {
namespace {

// The values of flags that need processing before they go into CliSettings.
struct Raw {
  bool help = false, version = false;
  std::string grammar;
};

void add_steering_flags(Flags& flags, TranscribeOptions& options, Raw& raw) {
  flags.add("--suppress-regex", "suppress the tokens that match this regular expression", options.suppressed_pattern);
  flags.add("--grammar", "GBNF grammar, as a file or as text", raw.grammar);
  flags.add("--grammar-rule", "start rule of the grammar", options.grammar_rule);
  flags.add("--grammar-penalty", "logit penalty for tokens that the grammar does not allow", options.grammar_penalty);
}

void add_output_flags(Flags& flags, CliSettings& settings) {
  OutputChoice& outputs = settings.outputs;
  flags.add("-of --output-file", "output path without its extension; - is standard output", settings.output_names);
  flags.add("--overwrite", "replace an existing file without keeping it as NAME.bak", settings.overwrite);
  flags.add("-otxt --output-txt", "write text", outputs.txt);
  flags.add("-ovtt --output-vtt", "write WebVTT", outputs.vtt);
  flags.add("-osrt --output-srt", "write SubRip", outputs.srt);
  flags.add("-olrc --output-lrc", "write lyrics", outputs.lrc);
  flags.add("-ocsv --output-csv", "write CSV", outputs.csv);
  flags.add("-oj --output-json", "write JSON", outputs.json);
  flags.add("-ojf --output-json-full", "write JSON with tokens", outputs.full_json);
  flags.add("-owts --output-words", "write a script that makes a karaoke video", outputs.wts);
  flags.add("-fp --font-path", "monospace font for the karaoke video", settings.font);
  flags.add("-ls --log-score", "write each token's probability", outputs.scores);
  flags.add("-np --no-prints", "print the text, and few other messages", settings.no_prints);
  flags.add("-pp --print-progress", "print progress", settings.print_progress);
  flags.add("-pc --print-colors", "colour tokens by their probability", settings.print_colors);
  flags.add("--print-confidence", "style tokens by their probability", settings.print_confidence);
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

void settle(const Raw& raw, CliSettings& settings) {
  TranscribeOptions& options = settings.options;
  settle_decoding_flags(settings);
  settle_grammar(raw, options);
  apply(settings, options);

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
  add_decoding_flags(flags, settings, settings.engine);
  add_steering_flags(flags, settings.options, raw);
  add_output_flags(flags, settings);
  flags.parse(arguments_of(words), &settings.inputs);

  const std::string usage = flags.usage("whisper-cli", words.front() + " [options] file0 file1 ...");
  if (raw.version) {
    print("whisper.cpp version: " WHISPER_CPP_VERSION " (fluister " FLUISTER_VERSION ")\n");
    return std::nullopt;
  }
  if (raw.help || settings.inputs.empty()) print_aside(usage);
  if (raw.help) return std::nullopt;
  settle(raw, settings);
  warn_of_lone_flags(settings);
  return settings;
}

}  // namespace fluister::whisper_cpp
