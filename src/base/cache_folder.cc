#include <cstdlib>
#include <utility>

#include "fluister/device_options.h"

namespace fluister {

namespace fs = std::filesystem;

fs::path default_cache_folder() {
  for (const auto& [name, inside] :
       {std::pair{"FLUISTER_CACHE", ""}, {"XDG_CACHE_HOME", "fluister"}, {"HOME", ".cache/fluister"}}) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return *inside == '\0' ? fs::path(value) : fs::path(value) / inside;
  }
  return {};
}

}  // namespace fluister
