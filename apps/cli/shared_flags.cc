#include "shared_flags.h"

#include <cstdlib>

#include "flag_values.h"
#include "fluister/output.h"
#include "fluister/text_file.h"
#include "this_process.h"

namespace fluister::cli {
namespace {

std::string read_hotwords(const std::string& path) {
  const std::string text = read_text_file(path);
  std::string list;
  for (std::string_view line : split(text, '\n')) {
    const std::string words = plain_line(line.substr(0, line.find_last_not_of(", \t") + 1));
    if (!words.empty()) list += (list.empty() ? "" : ", ") + words;
  }
  return list;
}

}  // namespace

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
  parser.add("--device-option", "KEY=VALUE", "For a GPU or NPU, such as products=plain-64x4; may be repeated",
             [&](const std::string& text) { add_device_setting(device, text); });
  device.helper = own_program();
}

void add_device_flags(Parser& parser, ModelOptions& options) {
  parser.add("--device", "NAME", "One of 'fluister devices', or the fastest correct one [auto]", options.device.name,
             some_text);
  add_computing_flags(parser, options.device);
  parser.add("--max-memory", "SIZE", "For the whole process, such as 600M or 1.5G [what is free]", options.max_memory,
             parse_size);
}

void add_listening_flags(Parser& parser, TranscribeOptions& options) {
  parser.add("-l,--language", "LANGUAGE", "A code such as nl, an English name, or auto [auto]", options.language,
             [](const std::string& text) { return text == "auto" ? std::string() : text; });
  parser.add("--task", "TASK", "transcribe, or translate into English [transcribe]", options.task, parse_task);
  parser.add_switch("--language-per-window,--multilingual", "For audio that changes language",
                    [&] { options.language_per_window = true; });
  parser.add("--beam-size", "N", "Beams at temperature 0; 1 is greedy [5]", options.beam_size, parse_integer);
}

void add_prompt_flags(Parser& parser, TranscribeOptions& options) {
  parser.add("--prompt", "TEXT", "Text taken to precede the audio, for names and style", options.prompt, any_text);
  parser.add("--prompt-file", "FILE", "The same, from a file", options.prompt, read_text_file);
  parser.add("--hotwords", "TEXT", "Names and terms that every window is told of", options.hotwords, any_text);
  parser.add("--hotwords-file", "FILE", "The same, one on each line", options.hotwords, read_hotwords);
}

void add_verbose_flag(Parser& parser, bool& verbose) {
  parser.add_switch("--verbose", "Show which device, library and kernel runs each op", [&] { verbose = true; });
}

void add_model_flags(Parser& parser, std::string& model, ModelOptions& options) {
  parser.start_group("Model");
  parser.add("-m,--model", "MODEL", "A short name (see 'fluister models list'), Hugging Face id or path [small]", model,
             some_text);
  add_device_flags(parser, options);
  parser.add("--encoder-device", "NAME", "Only for the encoder [--device]", options.encoder_device, some_text);
  parser.add("--decoder-device", "NAME", "Only for the decoder [--device]", options.decoder_device, some_text);
  parser.add("--cpu-share", "SHARE",
             "Of the windows, for cpu to encode beside a GPU: 0 to 1 [by timing; 0 if a device is named]",
             options.cpu_share, parse_number);
  parser.add_switch("--retest-devices", "Let auto test the devices now, whatever it remembers",
                    [&] { options.retest_devices = true; });
}

}  // namespace fluister::cli
