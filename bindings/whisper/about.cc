// What the library says of itself: its version, and the parts of whisper.cpp that it lacks.

#include "log.h"

using namespace fluister::whisper_cpp;

namespace {

int refuse_unsupported(const char* text, int result) {
  log_line(GGML_LOG_LEVEL_ERROR, text);
  return result;
}

constexpr const char* kNoBench = "fluister has no ggml to time. Use `fluister bench op`.";
constexpr const char* kNoOpenVino = "fluister takes no encoder for OpenVINO. It chooses its devices itself.";

}  // namespace

const char* whisper_version() { return WHISPER_CPP_VERSION; }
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
