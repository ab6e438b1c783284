#include <fmt/core.h>

#include "command.h"
#include "commands/live_files.h"
#include "model_loading.h"
#include "this_process.h"
#include "transcribe/console.h"

namespace fluister::cli {
namespace {

// Prints the committed words, with one line for each utterance. On a terminal, the provisional words follow them.
class LiveText {
 public:
  explicit LiveText(Console& console) : console_(console) {}

  void show(const LiveUpdate& update) {
    if (is_terminal_) return redraw(update);
    for (const TimedText& word : update.committed) {
      const std::string text = plain_line(word.text);
      console_.print(in_line_ && !word.text.starts_with(text) ? ' ' + text : text);
      in_line_ = in_line_ || !text.empty();
    }
    if (update.ends_utterance && std::exchange(in_line_, false)) console_.print("\n");
  }

 private:
  void redraw(const LiveUpdate& update) {
    for (const std::string& line : line_.accept(update)) console_.print(line + '\n');
    const std::string committed = plain_line(line_.committed());
    const std::string all = plain_line(line_.committed() + join_words(update.provisional));
    if (!all.empty())
      console_.print_transient(fmt::format("{}\033[2m{}\033[22m", committed, all.substr(committed.size())));
    if (all.empty()) console_.end();
  }

  Console& console_;
  bool is_terminal_ = can_redraw(Stream::output);
  bool in_line_ = false;
  live::OpenLine line_;
};

}  // namespace

void run(const LiveCommand& command, Console& console) {
  validate(command.options, command.live);
  LiveFiles::check(command);
  check_device(command.model, command.model_options, console);
  live::Session session(command.input);
  const Model model = load_model(command.model, command.model_options, false, console);

  TranscribeOptions options = command.options;
  options.on_note = [&](std::string_view message) { console.note(message); };
  options.on_warning = [&](std::string_view message) { console.warn(message); };
  std::optional<LiveFiles> files;
  LiveOptions live = command.live;
  live.on_audio = [&](std::span<const float> samples) { files->add_audio(samples); };
  LiveTranscriber transcriber(model, options, live);
  files.emplace(command, console);
  LiveText text(console);
  const auto announce = [&] { console.note(fmt::format("Listening to {}. Ctrl-C ends it.", session.input_name())); };
  const auto show = [&](const LiveUpdate& update) {
    files->add(update);
    command.json ? console.print(format_live_update(update) + '\n') : text.show(update);
    if (console.output_failed()) throw Error(ErrorKind::cancelled, "Standard output was closed.");
  };
  const auto save = [&] { files->finish({model.encode_device().name, model.decode_device().name}); };
  try {
    session.run(transcriber, {announce, show, options.on_note});
  } catch (...) {
    save();
    throw;
  }
  save();
}

void run(const MicrophonesCommand& /*command*/, Console& console) {
  int number = 0;
  for (const std::string& name : live::microphone_names())
    console.print(fmt::format("{}  {}\n", number++, plain_line(name)));
  if (number == 0) console.note("There are no microphones.");
}

}  // namespace fluister::cli
