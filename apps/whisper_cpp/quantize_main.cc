#include "flag_values.h"
#include "fluister/convert.h"
#include "program.h"
#include "progress.h"
#include "this_process.h"
#include "whisper_cpp_adapter/model_numbers.h"

namespace fluister::whisper_cpp {
namespace {

ConvertTarget target_of(std::string_view word) {
  for (const FileType& type : kFileTypes) {
    const std::string name = cli::lower_case(std::string(type.name));
    if (type.is_quantized && (word == name || word == std::to_string(type.number)))
      return parse_convert_target("ggml:" + name);
  }
  throw Exit(1, fmt::format("unknown ftype '{}'", word));
}

int run(Words words) {
  const bool overwrite = std::erase(words, "--overwrite") > 0;
  if (words.size() != 4) {
    say(fmt::format("usage: {} model-f32.bin model-quant.bin type [--overwrite]", words.front()));
    for (const auto& [name, number, is_quantized] : kFileTypes) {
      if (is_quantized) print_aside(fmt::format("  type = \"{}\" or {}\n", cli::lower_case(std::string(name)), number));
    }
    return 1;
  }
  const cli::Clock::time_point start = cli::Clock::now();
  const ConvertOptions options = {
      .target = target_of(words[3]), .cancellation = &cli::interruption(), .overwrite = overwrite, .on_warning = warn};
  or_exit(1, fmt::format("failed to quantize model from '{}'", words[1]),
          [&] { convert_model(words[1], words[2], options); });
  print(fmt::format("\nmain: quantize time = {0:8.2f} ms\nmain:    total time = {0:8.2f} ms\n",
                    1000 * cli::seconds_between(start, cli::Clock::now())));
  return 0;
}

}  // namespace
}  // namespace fluister::whisper_cpp

int main(int argument_count, char** arguments) {
  return fluister::whisper_cpp::run_program(argument_count, arguments, fluister::whisper_cpp::run);
}
