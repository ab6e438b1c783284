#pragma once

// The few names of ggml that programs use beside whisper.h. They are in the static library `ggml`, not in libwhisper,
// where they would displace those of a real ggml in the same process.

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

// There is no ggml to log or to load, so these have nothing to do.
void ggml_log_set(ggml_log_callback callback, void* user_data);
void ggml_backend_load_all(void);

// Whether the CPU has it.
int ggml_cpu_has_avx(void);
int ggml_cpu_has_avx2(void);
int ggml_cpu_has_fma(void);
int ggml_cpu_has_f16c(void);

#ifdef __cplusplus
}
#endif
