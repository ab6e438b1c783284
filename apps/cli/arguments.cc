#include "arguments.h"

#include <fmt/ranges.h>

#include <array>
#include <filesystem>

#include "commands/service_arguments.h"
#include "failure.h"
#include "flag_values.h"
#include "shared_flags.h"
#include "suggestions.h"
#include "transcribe/transcribe_arguments.h"

namespace fluister::cli {
namespace {

constexpr const char* kOverview = R"(fluister turns speech into text with Whisper or Parakeet, on your own machine.

Usage: fluister [COMMAND] [FLAGS] ...

  Command     What it does                             Example
  transcribe  Transcribes files (the default command)  fluister talk.mp3 -f srt
  live        Transcribes a microphone as you speak    fluister live -m base
  serve       Serves an editor page and several APIs   fluister serve --open
  models      Compares, downloads and removes models   fluister models list
  convert     Converts a model for whisper.cpp         fluister convert tiny --to ggml:f16 -o t.bin
  devices     Lists the CPUs, GPUs and NPUs            fluister devices
  verify      Checks that devices compute correctly    fluister verify --device cpu
  bench       Measures the speed of this machine       fluister bench -m tiny
  report      Tests this machine for a bug report      fluister report

Run 'fluister --help' for the flags of transcribe, or 'fluister COMMAND --help' for another command.
)";

constexpr Help kModelsHelp = {.usage = R"(Usage: fluister models list
       fluister models pull MODEL... [--prepare [FLAGS]]
       fluister models remove MODEL...

Compares the models, and manages those in the Hugging Face cache. MODEL is a short name
such as small, or a Hugging Face id. Pulling a model that is already cached updates and repairs it.
The MODEL speakers stands for the two models that --diarize uses.
)",
                              .examples = R"(  fluister models list
  fluister models pull turbo
  fluister models pull small --prepare -o models
)",
                              .common_flags = "--prepare --output-dir --quiet"};

constexpr Help kConvertHelp = {.usage = R"(Usage: fluister convert MODEL --to TYPE -o FILE

Converts a Whisper model for whisper.cpp. MODEL is a short name, Hugging Face id or path.
)",
                               .examples = "  fluister convert small --to ggml:q5_0 -o small-q5_0.bin\n",
                               .common_flags = "--to --output --overwrite --quiet"};

constexpr Help kBenchHelp = {
    .usage = R"(Usage: fluister bench [FLAGS]
       fluister bench op [OP] [FLAGS]

Times each stage of a model on built-in speech, and compares it with this machine's peak arithmetic
and memory throughput. 'bench op' times single ops instead.
)",
    .examples = "  fluister bench -m tiny\n  fluister bench --shape turbo --device vulkan --json\n",
    .common_flags = "--model --shape --device --threads --precision --json --verbose"};

constexpr Help kBenchOpHelp = {.usage = R"(Usage: fluister bench op [OP] [FLAGS]

Times single ops at the shapes of whisper-small, with a column for each device.
OP is conv1d, embed, layer_norm, linear, attention, store, take_rows or attention_scores.
)",
                               .examples = "  fluister bench op linear --device cpu --device vulkan\n",
                               .common_flags = "--device --threads --precision --json --verbose"};

constexpr Help kDevicesHelp = {.usage = R"(Usage: fluister devices [FLAGS]

Lists the usable devices, names the unusable ones, and says which device transcription will use.
)",
                               .examples = "  fluister devices\n  fluister devices --verbose\n",
                               .common_flags = "--verbose --model --json"};

constexpr Help kVerifyHelp = {.usage = R"(Usage: fluister verify [FLAGS]

Checks that devices compute correctly. The exit code is 1 if any check fails.
)",
                              .examples = "  fluister verify\n  fluister verify --device vulkan -m tiny\n",
                              .common_flags = "--device --model --precision --small --json"};

constexpr Help kReportHelp = {.usage = R"(Usage: fluister report [FLAGS]

Lists, verifies and times the devices of this machine, and writes one file to attach to a bug
report. It needs no network and no model, and takes at most five minutes. The file has no personal
details.
)",
                              .examples = "  fluister report\n  fluister report --device vulkan -o gpu.txt\n",
                              .common_flags = "--output --device --model --seconds"};

void add_choice_flags(Parser& parser, DeviceChoice& choice) {
  parser.add("--device", "NAME", "Device to run on; may be repeated [every device that starts]",
             [&](const std::string& name) {
               if (name != kAutomaticDevice) choice.names.push_back(some_text(name));
             });
  add_computing_flags(parser, choice.options);
}

void add_json_flag(Parser& parser, bool& json) {
  parser.add_switch("--json", "Print JSON instead of text", [&] { json = true; });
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
  parser.add("--shape", "NAME", "Time random weights in the shape of this model, such as turbo, with no download",
             command.model, some_text);
  add_model_flags(parser, command.model, command.model_options);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  parser.expect_only_flags();
  command.has_random_weights = parser.was_given("--shape");
  if (command.has_random_weights && parser.was_given("--model")) parser.reject("Give --shape or --model, not both");
  return command;
}

Command parse_devices(const Words& arguments, bool& quiet) {
  DevicesCommand command;
  Parser parser("fluister devices", kDevicesHelp, quiet);
  add_json_flag(parser, command.json);
  parser.add_switch("--verbose", "Show why each unusable device cannot be used, and the fix",
                    [&] { command.verbose = true; });
  parser.add("-m,--model", "MODEL", "Model for which to show the automatic choice of device [small]", command.model,
             some_text);
  add_computing_flags(parser, command.options);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  parser.expect_only_flags();
  return command;
}

Command parse_verify(const Words& arguments, bool& quiet) {
  VerifyCommand command;
  Parser parser("fluister verify", kVerifyHelp, quiet);
  add_json_flag(parser, command.json);
  parser.add("-m,--model", "MODEL", "Also check this model's graphs, and its transcript of a built-in clip",
             command.model, some_text);
  parser.add_switch("--small", "Check the ops only at small shapes, for an emulator",
                    [&] { command.only_small_shapes = true; });
  add_choice_flags(parser, command.devices);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  parser.expect_only_flags();
  return command;
}

Command parse_report(const Words& arguments, bool& quiet) {
  ReportCommand command;
  Parser parser("fluister report", kReportHelp, quiet);
  parser.add("-o,--output", "FILE", "File to write [fluister-report.txt]", command.output, some_text);
  parser.add("-m,--model", "MODEL", "Also verify each device with this model", command.model, some_text);
  parser.add("--seconds", "N", "Time limit for all tests together [280]", command.seconds, parse_number);
  add_choice_flags(parser, command.devices);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  parser.expect_only_flags();
  if (command.output == "-") parser.reject("Name a file with -o");
  if (command.seconds < 1 || command.seconds > 86400) parser.reject("--seconds must be from 1 to 86400");
  return command;
}

Command parse_models(const Words& arguments, bool& quiet) {
  constexpr const char* kPreparing = "Preparing";
  PrepareCommand preparation;
  bool prepare = false;
  Parser parser("fluister models", kModelsHelp, quiet);
  parser.start_group(kPreparing);
  parser.add_switch("--prepare",
                    "Also write a self-contained folder with the model and its weights packed for this CPU, which "
                    "loads fast and offline; MODEL may be a path",
                    [&] { prepare = true; });
  parser.add("-o,--output-dir", "DIR", "Write the prepared model to DIR/<name> [.]", preparation.folder, some_text);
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
  std::optional<std::string> suggestion;
  if (!words.empty()) suggestion = nearest_word(words.front(), {"list", "pull", "remove"});
  if (suggestion && *suggestion == words.front()) suggestion.reset();
  parser.reject(fmt::format("Expected list, pull MODEL or remove MODEL, but found '{}'{}", fmt::join(words, " "),
                            did_you_mean(suggestion)));
}

Command parse_convert(const Words& arguments, bool& quiet) {
  std::optional<ConvertTarget> target;
  std::string output;
  bool overwrite = false;
  Parser parser("fluister convert", kConvertHelp, quiet);
  parser.add("--to", "TYPE",
             "Weight type: ggml:f16, ggml:q8_0 or ggml:q5_0; also ggml: with q5_1, q4_0, q4_1, or q2_k to q6_k", target,
             parse_convert_target);
  parser.add("-o,--output", "FILE", "File to write", output, some_text);
  parser.add_switch("--overwrite", "Replace an existing FILE without keeping it as FILE.bak",
                    [&] { overwrite = true; });
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  const Words models = parser.operands();
  if (models.size() != 1) parser.reject(fmt::format("Name one model to convert, not {}", models.size()));
  if (!target) parser.reject("Choose a type with --to");
  if (output.empty() || output == "-") parser.reject("Name the file to write with -o");
  return ConvertCommand{.model = models.front(), .target = *target, .output = output, .overwrite = overwrite};
}

struct NamedCommand {
  std::string_view name;
  Command (*parse)(const Words& arguments, bool& quiet);
};

constexpr auto kCommands = std::to_array<NamedCommand>({{"transcribe", parse_transcribe},
                                                        {"live", parse_live},
                                                        {"serve", parse_serve},
                                                        {"bench", parse_bench},
                                                        {"devices", parse_devices},
                                                        {"verify", parse_verify},
                                                        {"report", parse_report},
                                                        {"models", parse_models},
                                                        {"convert", parse_convert}});

const NamedCommand* find_command(std::string_view name) {
  for (const NamedCommand& command : kCommands) {
    if (command.name == name) return &command;
  }
  return nullptr;
}

bool names_a_file(const std::string& word) {
  std::error_code ignored;
  return word.find_first_of("./\\") != std::string::npos || std::filesystem::exists(word, ignored);
}

// Without this check, a mistyped or misplaced command would be reported as a file that cannot be opened.
void reject_if_meant_as_command(const std::string& word) {
  if (word.starts_with('-') || names_a_file(word)) return;
  if (find_command(word) != nullptr) fail_usage("A command must come before its flags: 'fluister {} [FLAGS]'.", word);
  Words names = {"help"};
  for (const NamedCommand& command : kCommands) names.emplace_back(command.name);
  if (const auto suggestion = nearest_command(word, names)) {
    fail_usage("There is no command or file '{}'. Did you mean 'fluister {}'?", word, *suggestion);
  }
}

// `topic` is the words after "help".
Command parse_help(Words topic, bool& quiet) {
  if (topic.empty() || topic.front() == "help" || topic.front().starts_with('-')) return PrintCommand{kOverview};
  const NamedCommand* command = find_command(topic.front());
  if (command == nullptr) {
    reject_if_meant_as_command(topic.front());
    fail_usage("There is no command '{}'. See 'fluister help'.", topic.front());
  }
  topic.erase(topic.begin());
  topic.emplace_back("--help");
  return command->parse(topic, quiet);
}

Command parse_command(const Words& arguments, bool& quiet) {
  if (arguments.empty()) return PrintCommand{.text = kOverview, .is_usage_error = true};
  const std::string& first = arguments.front();
  const Words rest(arguments.begin() + 1, arguments.end());
  // A file or folder named "help" or "report" is an input, as it was before those commands existed.
  if ((first != "help" && first != "report") || !names_a_file(first)) {
    if (const NamedCommand* command = find_command(first)) return command->parse(rest, quiet);
    if (first == "help") return parse_help(rest, quiet);
  }

  reject_if_meant_as_command(first);
  Command command = parse_transcribe(arguments, quiet);
  const auto* transcribe = std::get_if<TranscribeCommand>(&command);
  if (transcribe != nullptr && !transcribe->inputs.empty()) reject_if_meant_as_command(transcribe->inputs.front());
  return command;
}

}  // namespace

Invocation parse_arguments(const std::vector<std::string>& arguments) {
  Invocation invocation;
  invocation.command = parse_command(arguments, invocation.quiet);
  return invocation;
}

}  // namespace fluister::cli
