#pragma once

// Macros for what compilers spell differently. This header defines no function, so the kernels' translation units may
// include it.

#if defined(__x86_64__) || defined(_M_X64)
#define FLUISTER_X86_64
#elif defined(__aarch64__) || defined(_M_ARM64)
#define FLUISTER_ARM64
#endif

// Marks the entry point of a loadable module.
#if defined(_WIN32)
#define FLUISTER_EXPORT __declspec(dllexport)
#else
#define FLUISTER_EXPORT [[gnu::visibility("default")]]
#endif
