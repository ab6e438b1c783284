#include "backends/opencl/programs.h"

#include <algorithm>

#include "base/errors.h"

namespace fluister::opencl {

// Returns a kernel's source code. CMakeLists.txt generates this function.
std::span<const std::uint8_t> code_of(gpu::Code code);

cl_kernel Programs::of(const gpu::Kernel& kernel) {
  Owned<cl_kernel>& made = kernels_[kernel];
  if (made) return made.get();
  const std::string name = fmt::format("kernel-{}-{}-{}-{:d}-{}", static_cast<int>(kernel.code), kernel.threads,
                                       kernel.own_rows, kernel.packs, kernel.columns);
  Owned<cl_program> program = load(files_.find(name));
  if (!program) {
    program = compile(kernel);
    files_.keep(name, binary_of(program.get()));
  }
  cl_int status = CL_SUCCESS;
  made.reset(gpu_.cl.clCreateKernel(program.get(), "entry", &status));
  gpu_.check(status, "clCreateKernel");
  return made.get();
}

// Returns null if the driver rejects the binary.
Owned<cl_program> Programs::load(const std::string& binary) const {
  if (binary.empty()) return nullptr;
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  Owned<cl_program> program(
      gpu_.cl.clCreateProgramWithBinary(gpu_.context.get(), 1, &gpu_.device, &size, &bytes, nullptr, nullptr));
  if (program && gpu_.cl.clBuildProgram(program.get(), 1, &gpu_.device, nullptr, nullptr, nullptr) != CL_SUCCESS)
    return {};
  return program;
}

Owned<cl_program> Programs::compile(const gpu::Kernel& kernel) const {
  const std::span code = code_of(kernel.code);
  const auto* text = reinterpret_cast<const char*>(code.data());
  const std::size_t size = code.size();
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(gpu_.cl.clCreateProgramWithSource(gpu_.context.get(), 1, &text, &size, &status));
  gpu_.check(status, "clCreateProgramWithSource");
  const std::string options =
      fmt::format("-cl-std=CL1.2 -cl-mad-enable -w -DkThreads={} -DkOwnRows={} -DkPacks={:d} -DkColumns={}",
                  kernel.threads, kernel.own_rows, kernel.packs, kernel.columns);
  status = gpu_.cl.clBuildProgram(program.get(), 1, &gpu_.device, options.c_str(), nullptr, nullptr);
  // This does not use check(), because some drivers report a compile error as a lack of memory.
  if (status != CL_SUCCESS) {
    std::string log = text_from([&](auto... query) {
      return gpu_.cl.clGetProgramBuildInfo(program.get(), gpu_.device, CL_PROGRAM_BUILD_LOG, query...);
    });
    std::replace(log.begin(), log.end(), '\n', ' ');
    fail(ErrorKind::device, "{} cannot compile a kernel (error {}). Please report this: {:.500}", gpu_.info.name,
         status, log);
  }
  return program;
}

std::string Programs::binary_of(cl_program program) const {
  std::size_t size = 0;
  gpu_.check(gpu_.cl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, nullptr),
             "clGetProgramInfo");
  std::string binary(size, '\0');
  std::array<char*, 1> binaries = {binary.data()};
  gpu_.check(gpu_.cl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binaries),
                                      static_cast<void*>(binaries.data()), nullptr),
             "clGetProgramInfo");
  return binary;
}

}  // namespace fluister::opencl
