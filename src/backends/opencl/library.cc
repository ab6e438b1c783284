#include "backends/opencl/library.h"

#include "base/errors.h"
#include "base/system.h"

namespace fluister::opencl {
namespace {

template <typename Function>
bool find(const SharedLibrary& file, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(file.find(name));
  return function != nullptr;
}

Library load() {
  const SharedLibrary opencl(kOnWindows ? "OpenCL.dll" : kOnAndroid ? "libOpenCL.so" : "libOpenCL.so.1");
  if (opencl.failure()) {
    fail(ErrorKind::device, "There is no OpenCL loader ({}). Install the GPU's OpenCL driver, which brings it.",
         kOnWindows ? "OpenCL.dll" : "Debian: ocl-icd-libopencl1");
  }
  Library functions;
  const auto need = [&](const char* name, auto& function) {
    if (find(opencl, name, function)) return;
    fail(ErrorKind::device, "The OpenCL loader lacks {}. Update the driver to OpenCL 1.2 or later.", name);
  };
#define FLUISTER_FIND(name) need(#name, functions.name)
  FLUISTER_OPENCL_FUNCTIONS(FLUISTER_FIND);
#undef FLUISTER_FIND
  const SharedLibrary clblast(kOnWindows ? "clblast.dll" : "libclblast.so.1");
  if (find(clblast, "CLBlastClearCache", functions.CLBlastClearCache)) {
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
