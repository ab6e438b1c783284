#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/cpu/kernels/kernels.h"

namespace fluister::cpu {

struct InstructionSet {
  std::string_view name;
  bool usable;                  // Whether this CPU and operating system support it.
  const Kernels& (*kernels)();  // May be called only if `usable` is true.
};

// The instruction sets of this build, fastest first.
std::vector<InstructionSet> instruction_sets();

// Returns the kernels of the named instruction set, or of the fastest usable one if `name` is empty. Throws if the
// named set is not usable, instead of falling back.
const Kernels& choose_kernels(std::string_view name);

std::string processor_name();

}  // namespace fluister::cpu
