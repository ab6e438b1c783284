#include "arguments.h"

#include <fmt/ranges.h>

#include <utility>

#include "commands/service_arguments.h"
#include "flag_values.h"
#include "shared_flags.h"
#include "transcribe/transcribe_arguments.h"

namespace fluister::cli {
namespace {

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
OP is conv1d, embed, layer_norm, linear, attention, store, take_rows or attention_scores.
)";

constexpr const char* kDevicesHelp = R"(Usage: fluister devices [FLAGS]

Lists every device, and for one that cannot be used the cause and the cure.
)";

constexpr const char* kVerifyHelp = R"(Usage: fluister verify [FLAGS]

Checks that devices compute correctly. The exit code is 1 if any check misses.
)";

void add_choice_flags(Parser& parser, DeviceChoice& choice) {
  parser.add("--device", "NAME", "May be repeated [each that can be started]", [&](const std::string& name) {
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
  add_model_flags(parser, command.model, command.model_options);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  parser.expect_only_flags();
  return command;
}

Command parse_devices(const Words& arguments, bool& quiet) {
  DevicesCommand command;
  Parser parser("fluister devices", kDevicesHelp, quiet);
  add_json_flag(parser, command.json);
  add_computing_flags(parser, command.options);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  parser.expect_only_flags();
  return command;
}

Command parse_verify(const Words& arguments, bool& quiet) {
  VerifyCommand command;
  Parser parser("fluister verify", kVerifyHelp, quiet);
  add_json_flag(parser, command.json);
  parser.add("-m,--model", "MODEL", "Also check this model's graphs, and its text for a built-in clip", command.model,
             some_text);
  parser.add_switch("--small", "Check the ops only at small shapes, for an emulator",
                    [&] { command.only_small_shapes = true; });
  add_choice_flags(parser, command.devices);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  parser.expect_only_flags();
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
  bool overwrite = false;
  Parser parser("fluister convert", kConvertHelp, quiet);
  parser.add("--to", "TYPE", "ggml:f16, ggml:q8_0, ggml:q5_0, or likewise q5_1, q4_0, q4_1, q2_k to q6_k", target,
             parse_convert_target);
  parser.add("-o,--output", "FILE", "The file to write", output, some_text);
  parser.add_switch("--overwrite", "Replace a file of that name, without keeping it as FILE.bak",
                    [&] { overwrite = true; });
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  const Words models = parser.operands();
  if (models.size() != 1) parser.reject(fmt::format("Name one model to convert, not {}", models.size()));
  if (!target) parser.reject("Choose a type with --to");
  if (output.empty() || output == "-") parser.reject("Name the file to write with -o");
  return ConvertCommand{.model = models.front(), .target = *target, .output = output, .overwrite = overwrite};
}

}  // namespace

Invocation parse_arguments(std::vector<std::string> arguments) {
  auto* parse = &parse_transcribe;
  for (const auto& [name, parse_named] : {std::pair("transcribe", &parse_transcribe),
                                          {"live", &parse_live},
                                          {"serve", &parse_serve},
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
