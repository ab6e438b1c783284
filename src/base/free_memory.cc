#include "base/free_memory.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/control_groups.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

std::optional<std::uint64_t> parse_number(const std::string& text) {
  std::uint64_t number = 0;
  if (std::istringstream(text) >> number) return number;
  return std::nullopt;
}

// Looks up `name` in a file whose lines each have a name and a number.
std::optional<std::uint64_t> find_number(const fs::path& path, std::string_view name) {
  std::ifstream file(path);
  for (std::string first, rest; file >> first && std::getline(file, rest);) {
    if (first == name) return parse_number(rest);
  }
  return std::nullopt;
}

}  // namespace

FreeMemory free_memory(const fs::path& root) {
  FreeMemory memory;
  if (const auto kilobytes = find_number(root / "proc/meminfo", "MemAvailable:")) memory.system = *kilobytes * 1024;
  memory.swap = find_number(root / "proc/meminfo", "SwapFree:").value_or(0) * 1024;
  for (const fs::path& folder : control_groups("memory", root)) {
    for (const auto& [limit_file, used_name] :
         {std::pair{"memory.max", "anon"}, {"memory.limit_in_bytes", "total_rss"}}) {
      const auto limit = parse_number(first_line(folder / limit_file));
      if (!limit) continue;
      const std::uint64_t left = *limit - std::min(*limit, find_number(folder / "memory.stat", used_name).value_or(0));
      memory.container = std::min(left, memory.container.value_or(left));
    }
  }
  return memory;
}

}  // namespace fluister
