// A library for LD_PRELOAD, with which oneDNN chooses and compiles its kernels on Debian 12's Intel driver as it would
// on a real GPU. That driver is set up to compile kernels and compute nothing.

#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdint>
#include <string>
#include <string_view>

// oneDNN generates its fastest GPU kernels as machine code. It uses them only if a test kernel of that kind sets a flag
// in a buffer of four bytes. No kernel runs here, so this function sets the flag.
[[gnu::visibility("default")]] void* clEnqueueMapBuffer(cl_command_queue command_queue, cl_mem buffer,
                                                        cl_bool blocking_map, cl_map_flags map_flags, size_t offset,
                                                        size_t size, cl_uint num_events_in_wait_list,
                                                        const cl_event* event_wait_list, cl_event* event,
                                                        cl_int* errcode_ret) {
  static const auto map = reinterpret_cast<decltype(&clEnqueueMapBuffer)>(dlsym(RTLD_NEXT, "clEnqueueMapBuffer"));
  void* mapped = map(command_queue, buffer, blocking_map, map_flags, offset, size, num_events_in_wait_list,
                     event_wait_list, event, errcode_ret);
  if (mapped != nullptr && size == sizeof(std::uint32_t)) *static_cast<std::uint32_t*>(mapped) = 1;
  return mapped;
}

// Debian 12's libllvmspirvlib14 aborts on a compare-exchange of floats. oneDNN has one in a header that all its OpenCL
// C kernels include, in an atomic addition that only the kernels for training call. This function erases the name of
// the builtin, which leaves its arguments as a harmless comma expression.
[[gnu::visibility("default")]] cl_program clCreateProgramWithSource(cl_context context, cl_uint count,
                                                                    const char** strings, const size_t* lengths,
                                                                    cl_int* errcode_ret) {
  static const auto create =
      reinterpret_cast<decltype(&clCreateProgramWithSource)>(dlsym(RTLD_NEXT, "clCreateProgramWithSource"));
  constexpr std::string_view kBuiltin = "atomic_compare_exchange_strong_explicit";
  std::string source;
  for (cl_uint i = 0; i < count; ++i)
    source += lengths != nullptr && lengths[i] > 0 ? std::string_view(strings[i], lengths[i]) : strings[i];
  if (const std::size_t place = source.find(kBuiltin); place != std::string::npos) source.erase(place, kBuiltin.size());
  const char* text = source.c_str();
  return create(context, 1, &text, nullptr, errcode_ret);
}
