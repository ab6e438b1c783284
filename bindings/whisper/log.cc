#include "log.h"

#include <cstdio>
#include <mutex>

namespace fluister::whisper_cpp {
namespace {

struct Logger {
  ggml_log_callback callback = nullptr;
  void* user_data = nullptr;
};

std::mutex logger_mutex;
Logger logger;

Logger current_logger() {
  const std::lock_guard lock(logger_mutex);
  return logger;
}

void log_text(ggml_log_level level, const char* text) {
  const auto [callback, user_data] = current_logger();
  if (callback != nullptr) return callback(level, text, user_data);
  std::fputs(text, stderr);
}

}  // namespace

void log_line(ggml_log_level level, std::string_view line) noexcept {
  try {
    log_text(level, fmt::format("{}\n", line).c_str());
  } catch (const std::exception&) {
    log_text(GGML_LOG_LEVEL_ERROR, "Out of memory.\n");
  }
}

void log_note(std::string_view line) { log_line(GGML_LOG_LEVEL_INFO, line); }
void log_warning(std::string_view line) { log_line(GGML_LOG_LEVEL_WARN, line); }

void refuse(const std::string& message) { throw Error(ErrorKind::invalid_argument, message); }

}  // namespace fluister::whisper_cpp

using namespace fluister::whisper_cpp;

void whisper_log_set(ggml_log_callback callback, void* user_data) {
  const std::lock_guard lock(logger_mutex);
  logger = {callback, user_data};
}
