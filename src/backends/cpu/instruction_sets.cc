#include "backends/cpu/instruction_sets.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.h"
#include "base/platform.h"
#include "base/processors.h"

#if defined(FLUISTER_X86_64)
#include <xbyak/xbyak_util.h>
#endif

namespace fluister::cpu {

#if defined(FLUISTER_X86_64)

std::vector<InstructionSet> instruction_sets() {
  using Xbyak::util::Cpu;
  static const Cpu cpu;  // Xbyak also checks that the operating system saves the wide registers.
  const bool avx2 = cpu.has(Cpu::tAVX2) && cpu.has(Cpu::tFMA) && cpu.has(Cpu::tF16C);
  const bool avx512 =
      avx2 && cpu.has(Cpu::tAVX512F) && cpu.has(Cpu::tAVX512BW) && cpu.has(Cpu::tAVX512DQ) && cpu.has(Cpu::tAVX512VL);
  return {
      {"avx512-vnni", avx512 && cpu.has(Cpu::tAVX512_VNNI), avx512_vnni_kernels},
      {"avx-vnni", avx2 && cpu.has(Cpu::tAVX_VNNI), avx_vnni_kernels},
      {"avx512", avx512, avx512_kernels},
      {"avx2", avx2, avx2_kernels},
      {"portable", true, portable_kernels},
  };
}

std::string processor_name() {
  constexpr std::uint32_t kFirstNameLeaf = 0x80000002;
  std::uint32_t words[13] = {};
  for (std::uint32_t leaf = 0; leaf < 3; ++leaf) Xbyak::util::Cpu::getCpuid(kFirstNameLeaf + leaf, words + 4 * leaf);
  std::string name = reinterpret_cast<const char*>(words);
  name.erase(name.find_last_not_of(' ') + 1);
  name.erase(0, name.find_first_not_of(' '));
  return name;
}

#elif defined(FLUISTER_ARM64)

std::vector<InstructionSet> instruction_sets() {
  const auto [dot, matrices] = arm_features();
  return {
      {"neon-i8mm", dot && matrices, neon_i8mm_kernels},
      {"neon-dot", dot, neon_dot_kernels},
      {"neon", true, neon_kernels},
      {"portable", true, portable_kernels},
  };
}

std::string processor_name() { return "64-bit Arm"; }

#else

std::vector<InstructionSet> instruction_sets() { return {{"portable", true, portable_kernels}}; }

std::string processor_name() { return "CPU"; }

#endif

const Kernels& choose_kernels(std::string_view name) {
  std::vector<std::string_view> usable;
  for (const InstructionSet& set : instruction_sets()) {
    if (!set.usable) continue;
    if (name.empty() || name == set.name) return set.kernels();
    usable.push_back(set.name);
  }
  fail(ErrorKind::invalid_argument, "This CPU has no instruction set '{}'. Choose from: {}.", name,
       fmt::join(usable, ", "));
}

}  // namespace fluister::cpu
