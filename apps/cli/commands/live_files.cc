#include "commands/live_files.h"

#include <set>

#include "failure.h"
#include "flag_values.h"
#include "fluister/output_files.h"
#include "this_process.h"
#include "transcribe/console.h"

namespace fluister::cli {
namespace {

constexpr double kSecondsBetweenSaves = 5;
constexpr double kUsualLiveSegmentSeconds = 15;

std::vector<std::filesystem::path> files_of(const LiveCommand& command) {
  std::vector<std::filesystem::path> paths = command.outputs;
  if (!command.audio_output.empty()) paths.push_back(command.audio_output);
  return paths;
}

}  // namespace

void LiveFiles::check(const LiveCommand& command) {
  validate(command.subtitles);
  if (!command.audio_output.empty() && lower_case(command.audio_output.extension().string()) != ".wav")
    fail_usage("--save-audio writes a WAV file, so its name must end in .wav.");
  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path& path : files_of(command)) {
    const std::filesystem::path whole = whole_path(path).lexically_normal();
    if (!seen.insert(whole).second) fail_usage("{} is named twice.", path.string());
    if (std::error_code ignored; std::filesystem::is_directory(whole, ignored))
      fail_file("{} is a folder.", path.string());
    if (const std::error_code error = try_writing_in(whole.parent_path()))
      fail_file("Cannot write {}: {}.", path.string(), error.message());
  }
}

LiveFiles::LiveFiles(const LiveCommand& command, Console& console) : command_(command), console_(console) {
  for (const std::filesystem::path& path : files_of(command))
    back_up_file(path, [&](std::string_view message) { console.warn(message); });
  if (!command.audio_output.empty()) audio_.emplace(command.audio_output);
}

void LiveFiles::add_audio(std::span<const float> samples) try {
  transcript_.duration += static_cast<double>(samples.size()) / kSampleRate;
  if (audio_) audio_->write(samples);
} catch (const Error& error) {
  audio_.reset();
  console_.error(error.what());
}

void LiveFiles::add(const LiveUpdate& update) {
  if (command_.outputs.empty()) return;
  std::vector<Segment>& segments = transcript_.segments;
  for (const TimedText& word : update.committed) {
    if (!is_in_segment_)
      segments.push_back({.id = static_cast<int>(segments.size()), .start = word.start, .language = update.language});
    Segment& segment = segments.back();
    segment.words.push_back(word);
    segment.text += word.text;
    segment.end = word.end;
    // A short word with a full stop may be an abbreviation.
    const bool may_end = word.text.ends_with('.') && word.text.size() > std::size(" Prof.");
    is_in_segment_ = segment.end - segment.start < (may_end ? 1 : 2) * kUsualLiveSegmentSeconds;
    transcript_.text += word.text;
    transcript_.language = update.language;
    has_unsaved_words_ = true;
  }
  if (update.ends_utterance) is_in_segment_ = false;
  if (has_unsaved_words_ && (update.ends_utterance || seconds_between(saved_, Clock::now()) >= kSecondsBetweenSaves))
    save_transcript();
}

void LiveFiles::finish(const Placement& placement) {
  transcript_.placement = placement;
  has_failed_ = false;
  save_transcript();
  if (audio_) audio_->finish();
}

void LiveFiles::save_transcript() {
  const bool has_reported = std::exchange(has_failed_, false);
  for (const std::filesystem::path& path : command_.outputs) {
    try {
      transcript_.recording = path.stem().string();
      write_transcript(transcript_, format_of(path), path, command_.subtitles);
    } catch (const Error& error) {
      if (!has_reported) console_.error(error.what());
      has_failed_ = true;
    }
  }
  has_unsaved_words_ = false;
  saved_ = Clock::now();
}

}  // namespace fluister::cli
