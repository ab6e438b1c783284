#include "downloads.h"

#include <fmt/core.h>

#include <utility>

#include "fluister/hub.h"
#include "this_process.h"

namespace fluister::cli {
namespace {

using Stage = DownloadProgress::Stage;

class DownloadDisplay {
 public:
  DownloadDisplay(std::string announcement, Console& console)
      : announcement_(std::move(announcement)), console_(console) {}

  void operator()(const DownloadProgress& progress) {
    const auto done = static_cast<double>(progress.bytes_done);
    if (progress.stage != stage_ || progress.file != file_) {
      stage_ = progress.stage;
      file_ = progress.file;
      begin(done, static_cast<double>(progress.bytes_total));
    }
    console_.advance(done);
  }

 private:
  void begin(double done, double total) {
    if (stage_ == Stage::waiting) {
      console_.note(fmt::format("Waiting for another process, which is downloading {}", file_));
      console_.begin({.label = "Waiting for " + file_});
      return;
    }
    if (stage_ == Stage::downloading && !announcement_.empty()) console_.note(std::exchange(announcement_, ""));
    console_.begin({.label = stage_ == Stage::checking ? "Checking " + file_ : file_,
                    .unit = Progress::Unit::bytes,
                    .total = total,
                    .done_at_start = done,
                    .done = done});
  }

  std::string announcement_;
  Console& console_;
  Stage stage_ = Stage::waiting;
  std::string file_;
};

template <typename HubCall>
auto with_progress(HubCall call, const std::string& model, Console& console) {
  HubOptions options = HubOptions::from_environment();
  options.cancellation = &interruption();
  options.on_progress = DownloadDisplay(fmt::format("Downloading {} into {}", model, options.cache.string()), console);
  options.on_note = [&console](std::string_view note) { console.note(note); };
  options.on_warning = [&console](std::string_view warning) { console.warn(warning); };
  console.begin({.label = "Looking up " + model});
  auto result = call(model, options);
  console.end();
  return result;
}

}  // namespace

std::filesystem::path resolve_with_progress(const std::string& model, Console& console) {
  return with_progress(resolve_model, model, console);
}

std::filesystem::path pull_with_progress(const std::string& model, Console& console) {
  return with_progress(pull_model, model, console);
}

SpeakerModelFiles resolve_speakers_with_progress(const std::filesystem::path& embedding, Console& console) {
  const auto resolve = [&](const std::string&, const HubOptions& options) {
    return resolve_speaker_models(embedding, options);
  };
  return with_progress(resolve, "the speaker models", console);
}

}  // namespace fluister::cli
