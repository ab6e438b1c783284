#include "arguments.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "failure.h"
#include "flag_values.h"
#include "parser.h"
#include "process.h"

namespace fluister::cli {
namespace {

constexpr const char* kTranscribeHelp = R"(Usage: fluister [transcribe] [FLAGS] FILE...
       fluister models list | pull MODEL... | remove MODEL...
       fluister convert MODEL --to TYPE -o FILE
       fluister devices | verify | bench [op [OP]] [FLAGS]

Turns speech in audio or video files into text, with Whisper. The FILE - is standard input.
)";

constexpr const char* kModelsHelp = R"(Usage: fluister models list
       fluister models pull MODEL... [--prepare [FLAGS]]
       fluister models remove MODEL...

Manages Whisper models in the Hugging Face cache. MODEL is a short name such as small, or a Hugging Face id.
Pulling a cached model updates and repairs it.
)";

constexpr const char* kConvertHelp = R"(Usage: fluister convert MODEL --to TYPE -o FILE

Writes MODEL, a short name, Hugging Face id or path, as a file that whisper.cpp loads.
)";

constexpr const char* kBenchHelp = R"(Usage: fluister bench [FLAGS]
       fluister bench op [OP] [FLAGS]

Times each stage of a model on built-in speech, against the most that this machine can do; or single ops.
)";

constexpr const char* kBenchOpHelp = R"(Usage: fluister bench op [OP] [FLAGS]

Times single ops at the shapes of whisper-small, with devices side by side.
OP is conv1d, embed, layer_norm, linear, attention, store or take_rows.
)";

constexpr const char* kDevicesHelp = R"(Usage: fluister devices [FLAGS]

Lists every device, and for one that cannot be used the cause and the cure.
)";

constexpr const char* kVerifyHelp = R"(Usage: fluister verify [FLAGS]

Checks that devices compute correctly. The exit code is 1 if any check misses.
)";

std::string any_text(const std::string& text) { return text; }

std::string some_text(const std::string& text) {
  if (text.empty()) fail_usage("The value is empty.");
  return text;
}

void add_computing_flags(Parser& parser, DeviceOptions& device) {
  parser.add("-t,--threads", "N", "[the physical cores]", device.threads, parse_integer);
  parser.add("--precision", "NAME", "int8, float16, bfloat16 or float32 [the device's fastest]", device.precision,
             parse_precision);
  if (const char* name = std::getenv("FLUISTER_INSTRUCTION_SET")) device.instruction_set = name;
  parser.add("--instruction-set", "NAME",
             "portable, avx2, avx512, avx-vnni, avx512-vnni, neon, neon-dot or neon-i8mm [the best]",
             device.instruction_set, any_text);
  parser.add("--device-timeout", "SECONDS", "After which a device that is being tested has hung [30]",
             device.timeout_seconds, parse_number);
  device.helper = own_program();
}

void add_device_flags(Parser& parser, ModelOptions& options) {
  parser.add("--device", "NAME", "One of 'fluister devices', or the fastest correct one [auto]", options.device.name,
             some_text);
  add_computing_flags(parser, options.device);
  parser.add("--max-memory", "SIZE", "For the whole process, such as 600M or 1.5G [what is free]", options.max_memory,
             parse_size);
}

void add_choice_flags(Parser& parser, DeviceChoice& choice) {
  parser.add("--device", "NAME", "May be repeated [each that can be started]", [&](const std::string& name) {
    if (name != kAutomaticDevice) choice.names.push_back(some_text(name));
  });
  add_computing_flags(parser, choice.options);
}

void add_json_flag(Parser& parser, bool& json) {
  parser.add_switch("--json", "Print JSON instead of text", [&] { json = true; });
}

void add_verbose_flag(Parser& parser, bool& verbose) {
  parser.add_switch("--verbose", "Show which device, library and kernel runs each op", [&] { verbose = true; });
}

void expect_only_flags(const Parser& parser) {
  if (const Words words = parser.operands(); !words.empty()) {
    parser.reject(fmt::format("Expected only flags, but found '{}'", words.front()));
  }
}

void add_model_flags(Parser& parser, std::string& model, ModelOptions& options) {
  parser.start_group("Model");
  parser.add("-m,--model", "MODEL", "A short name (see 'fluister models list'), Hugging Face id or path [small]", model,
             some_text);
  add_device_flags(parser, options);
  parser.add_switch("--retest-devices", "Let auto test the devices now, whatever it remembers",
                    [&] { options.retest_devices = true; });
}

void add_output_flags(Parser& parser, TranscribeCommand& command) {
  parser.start_group("Output files");
  parser.add("-f,--format", "LIST", "Any of txt,srt,vtt,tsv,json [txt]", [&](const std::string& list) {
    for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
      end = list.find(',', start);
      const OutputFormat format = parse_output_format(list.substr(start, end - start));
      if (std::count(command.formats.begin(), command.formats.end(), format) == 0) command.formats.push_back(format);
    }
    if (command.destination == Destination::none) command.destination = Destination::folder;
  });
  parser.add("-o,--output-dir", "DIR", "Write DIR/<stem>.<format>; - is standard output [.]",
             [&](const std::string& folder) {
               command.folder = some_text(folder);
               command.destination = folder == "-" ? Destination::standard_output : Destination::folder;
             });
}

void add_decoding_flags(Parser& parser, TranscribeOptions& options) {
  parser.start_group("Decoding");
  parser.add("-l,--language", "LANGUAGE", "A code such as nl, an English name, or auto [auto]", options.language,
             [](const std::string& text) { return text == "auto" ? std::string() : text; });
  parser.add("--task", "TASK", "transcribe, or translate into English [transcribe]", options.task, parse_task);
  parser.add("--prompt", "TEXT", "Text taken to precede the audio, for names and style", options.prompt, any_text);
  parser.add("--beam-size", "N", "Beams at temperature 0; 1 is greedy [5]", options.beam_size, parse_integer);
  parser.add("--best-of", "N", "Samples at a higher temperature [5]", options.best_of, parse_integer);
  parser.add("--patience", "X", "Finished hypotheses to wait for, per beam [1]", options.patience, parse_number);
  parser.add("--length-penalty", "X", "From 0 to 1, or none [none]", options.length_penalty, parse_number_or_none);
  parser.add_switch("--no-previous-text", "Do not prompt a window with the text before it",
                    [&] { options.condition_on_previous_text = false; });
}

void add_window_flags(Parser& parser, TranscribeOptions& options) {
  parser.start_group("Windows");
  parser.add_switch("--sequential", "One window of a file at a time, as openai/whisper does",
                    [&] { options.sequential = true; });
  parser.add_switch("--no-vad", "No voice detection: listen to silences too", [&] { options.voice_detection = false; });
  parser.add("--stretch", "N", fmt::format("Windows in a row that pass on their text [{}]", options.stretch_windows),
             options.stretch_windows, parse_integer);
  parser.add("--padding", "NAME", "Of a short window: auto, full, or the faster frozen [auto]", options.padding,
             parse_padding);
}

void add_threshold_flags(Parser& parser, TranscribeOptions& options) {
  parser.add("--compression-ratio-threshold", "X", "Try again above this, or none [2.4]",
             options.compression_ratio_threshold, parse_number_or_none);
  parser.add("--log-probability-threshold,--logprob-threshold", "X", "Try again below this, or none [-1]",
             options.log_probability_threshold, parse_number_or_none);
  parser.add("--no-speech-threshold", "X", "Skip an improbable window above this, or none [0.6]",
             options.no_speech_threshold, parse_number_or_none);
}

void check_standard_streams(const TranscribeCommand& command) {
  if (std::count(command.inputs.begin(), command.inputs.end(), "-") > 1) {
    fail_usage("Standard input can be read only once. Give - once.");
  }
  if (command.destination != Destination::standard_output) return;
  if (command.formats.size() > 1) fail_usage("Standard output takes one format. Give --output-dir a folder.");
  const OutputFormat format = command.formats.front();
  if (command.inputs.size() > 1 && format != OutputFormat::txt && format != OutputFormat::json) {
    fail_usage("Standard output takes {} of one input only. Give --output-dir a folder.", output_format_name(format));
  }
}

Command parse_transcribe(const Words& arguments, bool& quiet) {
  TranscribeCommand command;
  double temperature = 0;
  double increment = 0.2;
  Parser parser("fluister", kTranscribeHelp, quiet);
  parser.add_switch("--timings", "Show where the time went, on standard error", [&] { command.timings = true; });
  add_verbose_flag(parser, command.verbose);
  add_model_flags(parser, command.model, command.model_options);
  add_output_flags(parser, command);
  add_decoding_flags(parser, command.options);
  add_window_flags(parser, command.options);
  parser.start_group("Temperature fallback");
  parser.add("--temperature", "X", "Of the first try [0]", temperature, parse_number);
  parser.add("--temperature-increment", "X", "Step up to 1; 0 turns the fallback off [0.2]", increment, parse_number);
  add_threshold_flags(parser, command.options);

  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  command.inputs = parser.operands();
  if (command.inputs.empty()) parser.reject("Name an audio or video file");
  command.options.temperatures = temperature_schedule(temperature, increment);
  if (command.formats.empty()) command.formats = {OutputFormat::txt};
  check_standard_streams(command);
  return command;
}

Command parse_bench_op(const Words& arguments, bool& quiet) {
  BenchOpCommand command;
  Parser parser("fluister bench op", kBenchOpHelp, quiet);
  add_json_flag(parser, command.json);
  add_verbose_flag(parser, command.verbose);
  add_choice_flags(parser, command.devices);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  const Words ops = parser.operands();
  if (ops.size() > 1) parser.reject(fmt::format("Name one op or none, not {}", ops.size()));
  if (!ops.empty()) command.op = ops.front();
  return command;
}

Command parse_bench(const Words& arguments, bool& quiet) {
  if (!arguments.empty() && arguments.front() == "op")
    return parse_bench_op({arguments.begin() + 1, arguments.end()}, quiet);
  BenchCommand command;
  Parser parser("fluister bench", kBenchHelp, quiet);
  add_json_flag(parser, command.json);
  add_verbose_flag(parser, command.verbose);
  add_model_flags(parser, command.model, command.model_options);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  expect_only_flags(parser);
  return command;
}

Command parse_devices(const Words& arguments, bool& quiet) {
  DevicesCommand command;
  Parser parser("fluister devices", kDevicesHelp, quiet);
  add_json_flag(parser, command.json);
  add_computing_flags(parser, command.options);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  expect_only_flags(parser);
  return command;
}

Command parse_verify(const Words& arguments, bool& quiet) {
  VerifyCommand command;
  Parser parser("fluister verify", kVerifyHelp, quiet);
  add_json_flag(parser, command.json);
  parser.add("-m,--model", "MODEL", "Also check this model's graphs, and its text for a built-in clip", command.model,
             some_text);
  add_choice_flags(parser, command.devices);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  expect_only_flags(parser);
  return command;
}

Command parse_models(const Words& arguments, bool& quiet) {
  constexpr const char* kPreparing = "Preparing";
  PrepareCommand preparation;
  bool prepare = false;
  Parser parser("fluister models", kModelsHelp, quiet);
  parser.start_group(kPreparing);
  parser.add_switch("--prepare", "Make a folder that starts fast, offline and anywhere; MODEL may be a path",
                    [&] { prepare = true; });
  parser.add("-o,--output-dir", "DIR", "Make it DIR/<name> [.]", preparation.folder, some_text);
  add_device_flags(parser, preparation.model_options);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};

  const Words words = parser.operands();
  const bool pulls = words.size() > 1 && words.front() == "pull";
  if (pulls && prepare) {
    if (preparation.folder == "-") parser.reject("Name a folder with -o");
    preparation.models.assign(words.begin() + 1, words.end());
    return preparation;
  }
  if (const auto flag = parser.first_given(kPreparing)) {
    parser.reject(fmt::format("{} goes only with 'pull MODEL --prepare'", *flag));
  }
  if (pulls) return PullCommand{{words.begin() + 1, words.end()}};
  if (words == Words{"list"}) return ListCommand{};
  if (words.size() > 1 && words.front() == "remove") return RemoveCommand{{words.begin() + 1, words.end()}};
  parser.reject(fmt::format("Expected list, pull MODEL or remove MODEL, but found '{}'", fmt::join(words, " ")));
}

Command parse_convert(const Words& arguments, bool& quiet) {
  std::optional<ConvertTarget> target;
  std::string output;
  Parser parser("fluister convert", kConvertHelp, quiet);
  parser.add("--to", "TYPE", "ggml:f16, ggml:q8_0 or ggml:q5_0", target, parse_convert_target);
  parser.add("-o,--output", "FILE", "The file to write", output, some_text);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  const Words models = parser.operands();
  if (models.size() != 1) parser.reject(fmt::format("Name one model to convert, not {}", models.size()));
  if (!target) parser.reject("Choose a type with --to");
  if (output.empty() || output == "-") parser.reject("Name the file to write with -o");
  return ConvertCommand{.model = models.front(), .target = *target, .output = output};
}

}  // namespace

Invocation parse_arguments(std::vector<std::string> arguments) {
  auto* parse = &parse_transcribe;
  for (const auto& [name, parse_named] : {std::pair("transcribe", &parse_transcribe),
                                          {"bench", &parse_bench},
                                          {"devices", &parse_devices},
                                          {"verify", &parse_verify},
                                          {"models", &parse_models},
                                          {"convert", &parse_convert}}) {
    if (arguments.empty() || arguments.front() != name) continue;
    arguments.erase(arguments.begin());
    parse = parse_named;
    break;
  }
  Invocation invocation;
  invocation.command = parse(arguments, invocation.quiet);
  return invocation;
}

}  // namespace fluister::cli
