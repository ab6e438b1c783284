#include "backends/opencl/library.h"

#include <dlfcn.h>

#include "base/errors.h"

namespace fluister::opencl {
namespace {

template <typename Function>
bool find(void* handle, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(handle, name));
  return function != nullptr;
}

Library load() {
  void* opencl = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (opencl == nullptr) {
    fail(ErrorKind::device,
         "There is no OpenCL loader (Debian: ocl-icd-libopencl1). Install the GPU's OpenCL driver, which brings it.");
  }
  Library functions;
  const auto need = [&](const char* name, auto& function) {
    if (find(opencl, name, function)) return;
    fail(ErrorKind::device, "The OpenCL loader lacks {}. Update the driver to OpenCL 1.2 or later.", name);
  };
#define FLUISTER_FIND(name) need(#name, functions.name)
  FLUISTER_OPENCL_FUNCTIONS(FLUISTER_FIND);
#undef FLUISTER_FIND
  void* clblast = dlopen("libclblast.so.1", RTLD_NOW | RTLD_LOCAL);
  if (clblast != nullptr && find(clblast, "CLBlastClearCache", functions.CLBlastClearCache)) {
    find(clblast, "CLBlastSgemm", functions.CLBlastSgemm);
  }
  return functions;
}

}  // namespace

const Library& library() {
  static const Library kLibrary = load();
  return kLibrary;
}

}  // namespace fluister::opencl
