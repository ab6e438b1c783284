#include <windows.h>

#include <algorithm>
#include <cstddef>

#include "base/free_memory.h"
#include "base/processors.h"

namespace fluister {
namespace {

constexpr int kProcessorsInGroup = 64;
// Windows ranks its cores but gives no speeds. This value is about right for Intel's efficiency cores, and is high
// enough to keep them all in use.
constexpr double kSpeedOfSlowestClass = 0.6;

// The process's affinity, if the user has restricted it, as `start /affinity` does. It applies to one group.
std::optional<GROUP_AFFINITY> chosen_processors() {
  GROUP_AFFINITY chosen{};
  DWORD_PTR mask = 0;
  DWORD_PTR all = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &mask, &all) == FALSE || mask == 0 || mask == all ||
      GetThreadGroupAffinity(GetCurrentThread(), &chosen) == FALSE) {
    return std::nullopt;
  }
  chosen.Mask = mask;
  return chosen;
}

}  // namespace

std::vector<Core> allowed_cores() {
  using Record = SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX;
  DWORD bytes = 0;
  GetLogicalProcessorInformationEx(RelationProcessorCore, nullptr, &bytes);
  std::vector<std::byte> records(bytes);
  if (GetLogicalProcessorInformationEx(RelationProcessorCore, reinterpret_cast<Record*>(records.data()), &bytes) ==
      FALSE) {
    return {};
  }
  const std::optional<GROUP_AFFINITY> chosen = chosen_processors();
  std::vector<Core> cores;
  for (DWORD offset = 0; offset < bytes;) {
    const auto& record = *reinterpret_cast<const Record*>(&records[offset]);
    offset += record.Size;
    GROUP_AFFINITY own = record.Processor.GroupMask[0];
    if (chosen) own.Mask &= chosen->Group == own.Group ? chosen->Mask : 0;
    // EfficiencyClass is the byte after the flags, but MinGW's headers have no name for it. It is higher for faster
    // cores.
    const int rank = reinterpret_cast<const BYTE*>(&record.Processor)[1];
    Core core = {.group = own.Group, .speed = 1 - (1 - kSpeedOfSlowestClass) / (1 + rank)};
    for (int processor = 0; processor < kProcessorsInGroup; ++processor) {
      if ((own.Mask >> processor & 1) != 0) core.processors.push_back(processor);
    }
    if (!core.processors.empty()) cores.push_back(std::move(core));
  }
  return cores;
}

int usable_cores() { return std::max(1, static_cast<int>(worthwhile_cores(allowed_cores()).size())); }

void move_this_thread(const ThreadPlacement& placement) {
  const auto group = static_cast<WORD>(placement.preferred.group);
  GROUP_AFFINITY allowed = {.Group = group};
  for (const int processor : placement.allowed) allowed.Mask |= KAFFINITY{1} << processor;
  if (allowed.Mask != 0) SetThreadGroupAffinity(GetCurrentThread(), &allowed, nullptr);
  PROCESSOR_NUMBER preferred = {.Group = group, .Number = static_cast<BYTE>(placement.preferred.processors.front())};
  SetThreadIdealProcessorEx(GetCurrentThread(), &preferred, nullptr);
}

ArmFeatures arm_features() {
  // PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE and PF_ARM_V82_I8MM_INSTRUCTIONS_AVAILABLE, which only new SDKs name.
  return {IsProcessorFeaturePresent(43) != FALSE, IsProcessorFeaturePresent(66) != FALSE};
}

FreeMemory free_memory() {
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  if (GlobalMemoryStatusEx(&status) == FALSE) return {};
  // ullAvailPageFile is all that can still be committed, in memory or in the page file.
  const std::uint64_t system = std::min(status.ullAvailPhys, status.ullAvailPageFile);
  return {.system = system, .swap = status.ullAvailPageFile - system};
}

}  // namespace fluister
