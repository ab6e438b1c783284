#pragma once

// Marks what the shared library exports. Windows compilers do not share a C++ ABI, so the DLL exports only the C API.
#if defined(_WIN32)
#define FLUISTER_API
#else
#define FLUISTER_API __attribute__((visibility("default")))
#endif

#if defined(_WIN32) && defined(FLUISTER_MAKES_DLL)
#define FLUISTER_C_API __declspec(dllexport)
#else
#define FLUISTER_C_API FLUISTER_API
#endif
