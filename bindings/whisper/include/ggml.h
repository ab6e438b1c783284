#pragma once

// The few declarations of ggml that programs use together with whisper.h. They are defined in the static library
// `ggml`. In libwhisper they would override the symbols of a real ggml in the same process.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ggml_log_level {
  GGML_LOG_LEVEL_NONE,
  GGML_LOG_LEVEL_DEBUG,
  GGML_LOG_LEVEL_INFO,
  GGML_LOG_LEVEL_WARN,
  GGML_LOG_LEVEL_ERROR,
  GGML_LOG_LEVEL_CONT
};

typedef void (*ggml_log_callback)(enum ggml_log_level level, const char* text, void* user_data);
typedef bool (*ggml_abort_callback)(void* user_data);

// fluister does not use ggml, so these functions do nothing.
void ggml_log_set(ggml_log_callback callback, void* user_data);
void ggml_backend_load_all(void);

// Each returns whether the CPU has that feature.
int ggml_cpu_has_avx(void);
int ggml_cpu_has_avx2(void);
int ggml_cpu_has_fma(void);
int ggml_cpu_has_f16c(void);

#ifdef __cplusplus
}
#endif
