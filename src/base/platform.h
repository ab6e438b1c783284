#pragma once

// What compilers spell differently. It defines no function, so the units of the kernels may include it.

#if defined(__x86_64__) || defined(_M_X64)
#define FLUISTER_X86_64
#elif defined(__aarch64__) || defined(_M_ARM64)
#define FLUISTER_ARM64
#endif

// Of a module's entry point.
#if defined(_WIN32)
#define FLUISTER_EXPORT __declspec(dllexport)
#else
#define FLUISTER_EXPORT [[gnu::visibility("default")]]
#endif
