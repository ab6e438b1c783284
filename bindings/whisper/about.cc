// The library's version, and stubs for the functions of whisper.cpp that it does not support.

#include "log.h"

using namespace fluister::whisper_cpp;

namespace {

int refuse_unsupported(const char* text, int result) {
  log_line(GGML_LOG_LEVEL_ERROR, text);
  return result;
}

constexpr const char* kNoBench = "fluister does not use ggml, so it cannot benchmark it. Use `fluister bench op`.";
constexpr const char* kNoOpenVino = "fluister does not load OpenVINO encoder files. It chooses its devices itself.";

}  // namespace

const char* whisper_version() { return WHISPER_CPP_VERSION; }
const char* whisper_print_system_info() { return "FLUISTER : VERSION = " FLUISTER_VERSION " | "; }

int whisper_bench_memcpy(int /*n_threads*/) { return refuse_unsupported(kNoBench, -1); }
int whisper_bench_ggml_mul_mat(int /*n_threads*/) { return refuse_unsupported(kNoBench, -1); }
const char* whisper_bench_memcpy_str(int /*n_threads*/) { return kNoBench; }
const char* whisper_bench_ggml_mul_mat_str(int /*n_threads*/) { return kNoBench; }

// Returns 1, like a whisper.cpp built without OpenVINO. Programs call this unconditionally, so a call without a path
// logs nothing.
int whisper_ctx_init_openvino_encoder(whisper_context* /*context*/, const char* path, const char* /*device*/,
                                      const char* /*cache*/) {
  return path != nullptr ? refuse_unsupported(kNoOpenVino, 1) : 1;
}

int whisper_ctx_init_openvino_encoder_with_state(whisper_context* context, whisper_state* /*state*/, const char* path,
                                                 const char* device, const char* cache) {
  return whisper_ctx_init_openvino_encoder(context, path, device, cache);
}
