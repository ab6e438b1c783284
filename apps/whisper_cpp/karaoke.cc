#include "file_contents.h"

namespace fluister::whisper_cpp {
namespace {

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char character : text) {
    if (special.find(character) != std::string_view::npos) escaped += '\\';
    escaped += character;
  }
  return escaped;
}

// Escapes twice, because FFmpeg unescapes a value once for the filter graph and once for the filter's options.
std::string filter_value(std::string_view text) {
  return with_backslashes(with_backslashes(text, "\\': "), "\\'[],; ");
}

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char character : text) word += character == '\'' ? std::string("'\\''") : std::string(1, character);
  return word + '\'';
}

}  // namespace

std::string format_karaoke(const Outcome& outcome) {
  std::string graph = "null";
  const auto draw = [&](const std::string& text, const char* colour, std::int64_t start, std::int64_t end) {
    graph += fmt::format(
        ",\ndrawtext=fontfile={}:fontsize=24:fontcolor={}:x=40:y=70-ascent:expansion=none:text={}:enable='between(t,{},"
        "{})'",
        filter_value(outcome.settings.font), colour, filter_value(text), static_cast<double>(start) / 100,
        static_cast<double>(end) / 100);
  };
  for (const Entry& entry : outcome.entries) {
    std::string said = entry.speaker_label();
    draw(said + entry.text, "gray", entry.start, entry.end);
    for (const EntryToken& token : entry.tokens) {
      if (!token.is_special) draw(said += token.text, "lightgreen", token.start, entry.end);
    }
  }
  const std::string video = outcome.input + ".mp4";
  return fmt::format(
      "#!/bin/bash\n\nffmpeg -nostdin -i {} -f lavfi -i color=size=1200x120:duration={}:rate=25:color=black -vf {} \\\n"
      "  -map 0:a:0 -map 1:v -c:v libx264 -pix_fmt yuv420p -y {} && echo 'Your video has been saved to' {}\n",
      shell_word("file:" + outcome.input), outcome.seconds, shell_word(graph), shell_word("file:" + video),
      shell_word(video));
}

}  // namespace fluister::whisper_cpp
