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

int refuse_unsupported(const char* text, int result) {
  log_line(GGML_LOG_LEVEL_ERROR, text);
  return result;
}

constexpr const char* kNoBench = "fluister has no ggml to time. Use `fluister bench op`.";
constexpr const char* kNoOpenVino = "fluister takes no encoder for OpenVINO. It chooses its devices itself.";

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

const char* whisper_version() { return "1.9.3"; }
const char* whisper_print_system_info() { return "FLUISTER : VERSION = " FLUISTER_VERSION " | "; }

int whisper_bench_memcpy(int /*n_threads*/) { return refuse_unsupported(kNoBench, -1); }
int whisper_bench_ggml_mul_mat(int /*n_threads*/) { return refuse_unsupported(kNoBench, -1); }
const char* whisper_bench_memcpy_str(int /*n_threads*/) { return kNoBench; }
const char* whisper_bench_ggml_mul_mat_str(int /*n_threads*/) { return kNoBench; }

// 1, as from a whisper.cpp that was built without it. Programs try it without a path, just in case.
int whisper_ctx_init_openvino_encoder(whisper_context* /*context*/, const char* path, const char* /*device*/,
                                      const char* /*cache*/) {
  return path != nullptr ? refuse_unsupported(kNoOpenVino, 1) : 1;
}

int whisper_ctx_init_openvino_encoder_with_state(whisper_context* context, whisper_state* /*state*/, const char* path,
                                                 const char* device, const char* cache) {
  return whisper_ctx_init_openvino_encoder(context, path, device, cache);
}
