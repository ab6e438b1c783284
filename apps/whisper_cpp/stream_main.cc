#include <fmt/chrono.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "engine_lines.h"
#include "fluister/output.h"
#include "fluister/output_files.h"
#include "live/session.h"
#include "this_process.h"
#include "whisper_cpp_adapter/decoding_settings.h"
#include "whisper_cpp_adapter/entries.h"

namespace fluister::whisper_cpp {
namespace {

constexpr int kExitStreamModel = 2;

struct StreamSettings {
  EngineSettings engine;
  DecodingSettings decoding;
  std::string file;
  int step = 500, capture = -1;
  bool help = false, keep_context = false, save_audio = false, overwrite = false;
};

void add_stream_flags(Flags& flags, StreamSettings& settings) {
  flags.add("-h --help", "show this help", settings.help);
  settings.engine.add_to(flags);
  flags.add("--step", "milliseconds between updates; 0 prints whole utterances", settings.step);
  flags.add("-c --capture", "the microphone's number; -1 is the system's default", settings.capture);
  flags.add("-l --language", "spoken language, or auto", settings.decoding.language);
  flags.add("-tr --translate", "translate into English", settings.decoding.translate);
  flags.add("-bs --beam-size", "beam size", settings.decoding.beam_size);
  flags.add("-nf --no-fallback", "do not retry at a higher temperature", settings.decoding.no_fallback);
  flags.add("-kc --keep-context", "prompt with earlier text (always on)", settings.keep_context);
  flags.add("-f --file", "also write the committed text to this file", settings.file);
  flags.add("--overwrite", "replace an existing --file without keeping it as NAME.bak", settings.overwrite);
  flags.add("-sa --save-audio", "write the audio to a WAV file, named after the time", settings.save_audio);
  for (const char* names : {"--length", "--keep", "-mt --max-tokens", "-ac --audio-ctx"})
    flags.add_unused(names, "N", "the window advances with the committed words, so no audio is dropped");
  for (const char* names : {"-vth --vad-thold", "-fth --freq-thold"})
    flags.add_unused(names, "X", "the built-in VAD needs no tuning");
  for (const char* names : {"-ps --print-special", "-tdrz --tinydiarize"})
    flags.add_unused(names, "", "live output has only words, without special tokens");
}

class StreamPrinter {
 public:
  explicit StreamPrinter(const StreamSettings& settings) : path_(settings.file), by_utterance_(settings.step <= 0) {
    if (path_.empty()) return;
    if (!settings.overwrite) back_up_file(path_, warn);
    file_.open(std::filesystem::path(path_));
    if (!file_) throw Exit(1, fmt::format("failed to open output file '{}'", path_));
  }

  void show(const LiveUpdate& update) { by_utterance_ ? print_utterance(update) : redraw(update); }

 private:
  void keep(const std::string& text) {
    if (file_.is_open() && !(file_ << text << std::flush)) throw Exit(1, fmt::format("failed to write to '{}'", path_));
  }

  void redraw(const LiveUpdate& update) {
    constexpr std::string_view kErase = "\33[2K\r";
    const std::vector<std::string> lines = line_.accept(update);
    for (const std::string& line : lines) keep(fmt::format(" {}\n", line));
    for (const std::string& line : lines) print(fmt::format("{} {}\n", kErase, line));
    const std::string rest = plain_line(line_.committed() + join_words(update.provisional));
    const std::string open = rest.empty() ? "" : ' ' + rest;
    print(fmt::format("{}{}", kErase, is_terminal_ ? cli::without_wrapping(open) : open));
  }

  void print_utterance(const LiveUpdate& update) {
    words_.insert(words_.end(), update.committed.begin(), update.committed.end());
    if (!update.ends_utterance || words_.empty()) return;
    const Entry times = {.end = ticks(words_.back().end - words_.front().start)};
    const std::string line = fmt::format("{} {}\n", time_label(times), plain_line(join_words(words_)));
    const std::vector<TimedText> words = std::exchange(words_, {});
    keep(line + '\n');
    print(fmt::format("\n### Transcription {0} START | t0 = {1} ms | t1 = {2} ms\n\n{3}\n### Transcription {0} END\n",
                      utterances_++, 10 * ticks(words.front().start), 10 * ticks(words.back().end), line));
  }

  std::string path_;
  std::ofstream file_;
  bool by_utterance_;
  bool is_terminal_ = cli::can_redraw(cli::Stream::output);
  live::OpenLine line_;
  std::vector<TimedText> words_;
  int utterances_ = 0;
};

int run_stream(const Words& words) {
  StreamSettings settings;
  Flags flags;
  add_stream_flags(flags, settings);
  flags.parse(std::span(words).subspan(1), nullptr);
  if (settings.help) {
    print_aside(flags.usage("whisper-stream", words.front() + " [options]"));
    return 0;
  }
  TranscribeOptions options = {.on_note = say, .on_warning = warn};
  const LiveOptions pace = {.interval = settings.step <= 0 ? 10 : std::clamp(settings.step / 1000.0, 0.1, 10.0)};
  apply(settings.decoding, options);
  validate(options, pace);

  const std::time_t now = std::time(nullptr);
  live::Session session(
      {.microphone = settings.capture < 0 ? std::nullopt : std::optional(settings.capture),
       .recording = settings.save_audio ? fmt::format("{:%Y%m%d%H%M%S}.wav", *std::localtime(&now)) : ""});
  int number = 0;
  for (const std::string& name : live::microphone_names())
    say(fmt::format("init:    - Capture device #{}: '{}'", number++, plain_line(name)));
  say(fmt::format("init: listening to '{}'", plain_line(session.input_name())));
  const Model model =
      load_model(settings.engine.model, model_options_of(settings.engine), Chatter::on, kExitStreamModel);
  if (keep_to_english(model, settings.decoding)) say(fmt::format("main: WARNING: {}", kKeptToEnglish));
  apply(settings.decoding, options);
  options.suppress_non_speech = true;

  StreamPrinter printer(settings);
  LiveTranscriber transcriber(model, options, pace);
  session.run(transcriber, {.on_start = [] { print("[Start speaking]\n"); },
                            .on_update = [&](const LiveUpdate& update) { printer.show(update); },
                            .on_note = say});
  return 0;
}

}  // namespace
}  // namespace fluister::whisper_cpp

int main(int argument_count, char** arguments) {
  using namespace fluister::whisper_cpp;
  return run_program(argument_count, arguments, run_stream);
}
