#pragma once

#include <CL/cl.h>
#include <clblast_c.h>

#include <memory>
#include <string>
#include <type_traits>

// OpenCL and CLBlast, opened at run time so that the program starts without them.
namespace fluister::opencl {

#define FLUISTER_OPENCL_FUNCTIONS(EACH) \
  EACH(clBuildProgram);                 \
  EACH(clCreateBuffer);                 \
  EACH(clCreateCommandQueue);           \
  EACH(clCreateContext);                \
  EACH(clCreateKernel);                 \
  EACH(clCreateProgramWithBinary);      \
  EACH(clCreateProgramWithSource);      \
  EACH(clEnqueueMapBuffer);             \
  EACH(clEnqueueWriteBuffer);           \
  EACH(clEnqueueMarkerWithWaitList);    \
  EACH(clEnqueueNDRangeKernel);         \
  EACH(clEnqueueUnmapMemObject);        \
  EACH(clFinish);                       \
  EACH(clFlush);                        \
  EACH(clGetDeviceIDs);                 \
  EACH(clGetDeviceInfo);                \
  EACH(clGetPlatformIDs);               \
  EACH(clGetProgramBuildInfo);          \
  EACH(clGetProgramInfo);               \
  EACH(clReleaseCommandQueue);          \
  EACH(clReleaseContext);               \
  EACH(clReleaseEvent);                 \
  EACH(clReleaseKernel);                \
  EACH(clReleaseMemObject);             \
  EACH(clReleaseProgram);               \
  EACH(clSetKernelArg);                 \
  EACH(clWaitForEvents)

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FLUISTER_DECLARE(name) std::add_pointer_t<decltype(::name)> name = nullptr

struct Library {
  FLUISTER_OPENCL_FUNCTIONS(FLUISTER_DECLARE);
  // Null if CLBlast is not installed.
  FLUISTER_DECLARE(CLBlastSgemm);
  FLUISTER_DECLARE(CLBlastClearCache);
};

#undef FLUISTER_DECLARE

// Throws if there is no OpenCL.
const Library& library();

struct Release {
  void operator()(cl_command_queue queue) const { library().clReleaseCommandQueue(queue); }
  void operator()(cl_context context) const { library().clReleaseContext(context); }
  void operator()(cl_event event) const { library().clReleaseEvent(event); }
  void operator()(cl_kernel kernel) const { library().clReleaseKernel(kernel); }
  void operator()(cl_mem memory) const { library().clReleaseMemObject(memory); }
  void operator()(cl_program program) const { library().clReleaseProgram(program); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

}  // namespace fluister::opencl
