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
  parser.add("-t,--threads", "N", "Number of CPU threads [one for each physical core]", device.threads, parse_integer);
  parser.add("--precision", "NAME", "Compute type: int8, float16, bfloat16 or float32 [the device's fastest]",
             device.precision, parse_precision);
  if (const char* name = std::getenv("FLUISTER_INSTRUCTION_SET")) device.instruction_set = name;
  parser.add("--instruction-set", "NAME",
             "CPU kernels to use: portable, avx2, avx512, avx-vnni, avx512-vnni, neon, neon-dot or neon-i8mm [the best "
             "that the CPU supports]",
             device.instruction_set, any_text);
  parser.add("--device-timeout", "SECONDS", "Time after which a step of a device test counts as hung [30]",
             device.timeout_seconds, parse_number);
  parser.add("--device-option", "KEY=VALUE", "Setting for a GPU or NPU, such as products=plain-64x4; may be repeated",
             [&](const std::string& text) { add_device_setting(device, text); });
  device.helper = own_program();
}

void add_device_flags(Parser& parser, ModelOptions& options) {
  parser.add("--device", "NAME", "Device from 'fluister devices'; auto picks the fastest [auto]", options.device.name,
             some_text);
  add_computing_flags(parser, options.device);
  parser.add("--max-memory", "SIZE", "Memory limit for the whole process, such as 600M or 1.5G [the free memory]",
             options.max_memory, parse_size);
}

void add_basic_decoding_flags(Parser& parser, TranscribeOptions& options) {
  parser.add("-l,--language", "LANGUAGE", "Spoken language, such as nl, pt-BR or german; auto detects it [auto]",
             options.language,
             [](const std::string& text) { return lower_case(text) == "auto" ? std::string() : text; });
  parser.add("--task", "TASK", "transcribe, or translate into English [transcribe]", options.task, parse_task);
  parser.add_switch("--language-per-window,--multilingual",
                    "Choose each window's language without regard to the others",
                    [&] { options.language_per_window = true; });
  parser.add_switch("--verbatim", "Keep the fillers uh and um, which Parakeet writes in English",
                    [&] { options.verbatim = true; });
  parser.add("--beam-size", "N", "Beam size at temperature 0; 1 is greedy decoding [5]", options.beam_size,
             parse_integer);
}

void add_prompt_flags(Parser& parser, TranscribeOptions& options) {
  parser.add("--prompt", "TEXT", "Initial prompt, which guides the spelling of names and the style", options.prompt,
             any_text);
  parser.add("--prompt-file", "FILE", "Read the initial prompt from a file", options.prompt, read_text_file);
  parser.add("--hotwords", "TEXT", "Names and terms to favour, separated by commas", options.hotwords, any_text);
  parser.add("--hotwords-file", "FILE", "Read the hotwords from a file, one on each line", options.hotwords,
             read_hotwords);
}

void add_verbose_flag(Parser& parser, bool& verbose) {
  parser.add_switch("--verbose", "Show which device, library and kernel runs each op", [&] { verbose = true; });
}

void add_speaker_model_flag(Parser& parser, std::filesystem::path& path) {
  parser.add("--speaker-model", "FILE",
             "CAM++ embedding model for diarization, as a PyTorch file [downloaded from ModelScope]", path, some_text);
}

void add_model_flags(Parser& parser, std::string& model, ModelOptions& options) {
  parser.start_group("Model");
  parser.add("-m,--model", "MODEL", "Name from 'fluister models list', Hugging Face id or path [small]", model,
             some_text);
  add_device_flags(parser, options);
  parser.add("--encoder-device", "NAME", "Device for the encoder only [the value of --device]", options.encoder_device,
             some_text);
  parser.add("--decoder-device", "NAME", "Device for the decoder only [the value of --device]", options.decoder_device,
             some_text);
  parser.add("--cpu-share", "SHARE",
             "Share of the windows that the CPU encodes while a GPU encodes the rest, from 0 to 1 [from the device "
             "benchmark; 0 if a device is named]",
             options.cpu_share, parse_number);
  parser.add_switch("--retest-devices", "Benchmark the devices again now, ignoring the cached results",
                    [&] { options.retest_devices = true; });
}

void add_subtitle_flags(Parser& parser, SubtitleOptions& options) {
  parser.start_group(kSubtitles);
  parser.add("--max-line-width", "N", "Most characters in a line [42]", options.max_line_width, parse_integer);
  parser.add("--max-line-count", "N", "Most lines in a cue [2]", options.max_line_count, parse_integer);
  parser.add("--max-words", "N", "Most words in a cue [no limit]", options.max_words, parse_integer);
  parser.add("--max-cue-seconds", "X", "Longest duration of a cue [7]", options.max_seconds, parse_number);
  parser.add("--min-cue-seconds", "X", "Shortest duration of a cue, where there is room [0.833]", options.min_seconds,
             parse_number);
  parser.add("--max-reading-speed", "X", "Most characters a second, where there is room; 0 for no limit [20]",
             options.max_characters_per_second, parse_number);
  parser.add("--min-cue-gap", "X", "Seconds between two cues [0.083]", options.min_gap, parse_number);
  parser.add_switch("--no-phrase-breaks", "Break lines and cues without regard to phrases",
                    [&] { options.breaks_between_phrases = false; });
  parser.add_switch("--highlight-words", "Underline each word as it is spoken",
                    [&] { options.highlight_words = true; });
}

}  // namespace fluister::cli
