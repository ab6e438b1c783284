#include "ggml.h"

// This file must not need the C++ standard library, because C programs link it.
#if defined(__x86_64__) && !defined(_MSC_VER)
#define CPU_HAS(feature) (__builtin_cpu_supports(feature) ? 1 : 0)
#else
#define CPU_HAS(feature) 0
#endif

void ggml_log_set(ggml_log_callback /*callback*/, void* /*user_data*/) {}
void ggml_backend_load_all() {}

int ggml_cpu_has_avx() { return CPU_HAS("avx"); }
int ggml_cpu_has_avx2() { return CPU_HAS("avx2"); }
int ggml_cpu_has_fma() { return CPU_HAS("fma"); }
// Not every compiler can test for "f16c". Every CPU with FMA also has F16C.
int ggml_cpu_has_f16c() { return CPU_HAS("fma"); }
