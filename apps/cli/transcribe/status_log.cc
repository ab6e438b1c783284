#include "transcribe/status_log.h"

#include <array>
#include <cerrno>
#include <utility>

#include "commands/device_report.h"
#include "failure.h"

namespace fluister::cli {
namespace {

// Whether the file starts as a status file does, or is empty.
bool starts_like_status(const std::string& path) {
  constexpr std::string_view kStart = R"({"input":)";
  std::string start(kStart.size(), '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  return file.is_open() && kStart.starts_with(start);
}

}  // namespace

StatusLog::StatusLog(std::string path, Console& console) : path_(std::move(path)), console_(console) {
  if (path_.empty() || path_ == "-") return;
  // Never overwrite another kind of file. It could be a JSON transcript, or an input if the user forgot the flag's
  // value.
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path_, ignored) && !starts_like_status(path_)) {
    fail_file("{} already exists and is not a status file. Give --status another name.", path_);
  }
  file_.open(path_, std::ios::binary);
  if (!file_) fail_file("{}", write_failure());
}

void StatusLog::add(const InputStatus& status) {
  if (path_.empty() || file_.fail()) return;
  constexpr std::array kNames = {"done", "incomplete", "skipped", "failed", "interrupted"};
  Json json = {{"input", status.input}, {"status", kNames[static_cast<int>(status.kind)]}, {"outputs", Json::array()}};
  for (const std::filesystem::path& path : status.outputs) json["outputs"].push_back(path.string());
  if (!status.error.empty()) json["error"] = status.error;
  if (const Transcript* transcript = status.transcript) {
    json["duration"] = transcript->duration;
    json["language"] = transcript->language;
    json["doubts"] = transcript->doubts.size();
    for (const auto [start, end] : transcript->lost_spans())
      json["lost_audio"].push_back({{"start", start}, {"end", end}});
  }
  const std::string line = json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
  if (path_ == "-") return console_.print(line);
  if (!(file_ << line << std::flush)) console_.error(write_failure());
}

std::string StatusLog::write_failure() const {
  return fmt::format("Cannot write {}: {}.", path_, std::generic_category().message(errno));
}

}  // namespace fluister::cli
