#include <utility>

#include "base/system.h"
#include "fluister/device_options.h"

namespace fluister {

namespace fs = std::filesystem;

fs::path default_cache_folder() {
  using Place = std::pair<const char*, const char*>;
  for (const auto& [name, inside] :
       {Place{"FLUISTER_CACHE", ""}, Place{"XDG_CACHE_HOME", "fluister"},
        kOnWindows ? Place{"LOCALAPPDATA", "fluister"} : Place{"HOME", ".cache/fluister"}}) {
    const fs::path value = environment_variable(name);
    if (!value.empty()) return *inside == '\0' ? value : value / inside;
  }
  return {};
}

}  // namespace fluister
