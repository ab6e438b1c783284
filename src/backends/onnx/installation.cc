#include "backends/onnx/installation.h"

#include <algorithm>
#include <sstream>
#include <vector>

#include "backends/modules.h"
#include "backends/onnx/providers.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/system.h"

namespace fluister::onnx {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

constexpr const char* kRuntimeVariable = "FLUISTER_ONNXRUNTIME";
constexpr const char* kPluginsVariable = "FLUISTER_ONNX_PLUGINS";
constexpr std::string_view kRuntimeFolder = "onnxruntime/capi";
// On macOS the name continues with the version and .dylib.
constexpr std::string_view kRuntimeFile = kOnWindows ? "onnxruntime.dll" : "libonnxruntime.";

Paths paths_in(const char* name) {
  Paths paths;
  std::istringstream list(environment_variable(name));
  for (std::string path; std::getline(list, path, kOnWindows ? ';' : ':');) {
    if (!path.empty()) paths.emplace_back(path);
  }
  return paths;
}

// The entries are sorted by name, so that every start finds the same one.
Paths entries_of(const fs::path& folder, std::string_view prefix) {
  Paths paths;
  std::error_code ignored;
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    if (entry->path().filename().string().starts_with(prefix)) paths.push_back(entry->path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

fs::path own_packages() {
  const fs::path cache = default_cache_folder();
  return cache.empty() ? module_folder() : cache / "onnx";
}

// The folders to search for pip packages: fluister's own, and then those of each Python on the PATH.
Paths package_folders() {
  Paths folders = {module_folder(), own_packages()};
  for (const fs::path& programs : paths_in("PATH")) {
    // Never load code from a folder that is relative to the working folder.
    if (programs.is_relative()) continue;
    if (kOnWindows) {
      // The second path is for a PATH entry that is Python's Scripts folder.
      folders.insert(folders.end(), {programs / "Lib/site-packages", programs / "../Lib/site-packages"});
      continue;
    }
    for (const fs::path& python : entries_of(programs / "../lib", "python3")) {
      folders.insert(folders.end(), {python / "site-packages", python / "dist-packages"});
    }
  }
  return folders;
}

// Finds a file whose name starts with `name`, since a version may follow. If the user gave `places`, only those are
// searched.
fs::path find_library(Paths places, std::string_view package, std::string_view name) {
  if (places.empty()) {
    places.push_back(module_folder());
    for (const fs::path& folder : package_folders()) places.push_back(folder / package);
  }
  for (const fs::path& place : places) {
    std::error_code ignored;
    if (fs::is_regular_file(place, ignored) && place.filename().string().starts_with(name)) return whole_path(place);
    const Paths found = entries_of(place, name);
    if (!found.empty()) return whole_path(found.front());
  }
  return {};
}

std::string quoted_for_shell(const std::string& path) {
  // A Windows path cannot hold a quote.
  if (kOnWindows) return '"' + path + '"';
  std::string quoted = "'";
  for (const char letter : path) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

Installation find_installation(std::string_view device) {
  const Provider& provider = *find_provider(device);
  if (provider.is_directml && !kOnWindows) return {};
  Installation found = {find_library(paths_in(kRuntimeVariable), kRuntimeFolder, kRuntimeFile)};
  if (found.runtime.empty()) return found;
  const std::optional<std::string> named = plugin_path_in(device);
  std::error_code ignored;
  if (named && fs::is_regular_file(*named, ignored)) found.plugin = whole_path(*named);
  if (provider.is_directml) {
    // Use the runtime's own DirectML.dll, because the one in Windows is older.
    found.plugin = find_library({found.runtime.parent_path()}, "", provider.plugin_file);
  } else if (!provider.plugin_file.empty()) {
    found.plugin = find_library(paths_in(kPluginsVariable), provider.plugin_folder, provider.plugin_file);
  }
  // A provider that comes with a runtime works only with that one, and not with another that was found first.
  if (provider.plugin_folder == kRuntimeFolder && !found.plugin.empty() && paths_in(kRuntimeVariable).empty()) {
    if (fs::path own = find_library({found.plugin.parent_path()}, "", kRuntimeFile); !own.empty())
      found.runtime = std::move(own);
  }
  found.is_complete = !found.plugin.empty() || (!named && provider.plugin_file.empty());
  return found;
}

void fail_of_missing(std::string_view device, const Installation& installation) {
  const Provider& provider = *find_provider(device);
  if (provider.is_directml && !kOnWindows) fail(ErrorKind::device, "DirectML is part of Windows. Use vulkan here.");
  const bool lacks_runtime = installation.runtime.empty();
  if (const auto named = plugin_path_in(device); named && !lacks_runtime) {
    fail(ErrorKind::device, "There is no file {}. Name the library of an ONNX Runtime plug-in.", *named);
  }
  const std::string missing =
      lacks_runtime ? std::string("ONNX Runtime") : fmt::format("Its provider ({})", provider.plugin_file);
  const char* chooser = lacks_runtime || provider.is_directml ? kRuntimeVariable : kPluginsVariable;
  if (!paths_in(chooser).empty()) {
    fail(ErrorKind::device, "{} is not in {}={}. Correct or unset that variable.", missing, chooser,
         environment_variable(chooser));
  }
  fail(ErrorKind::device, "{} is missing. Install it with: {} -m pip install --upgrade --target {} {}", missing,
       kOnWindows ? "py" : "python3", quoted_for_shell(own_packages().string()), provider.packages);
}

}  // namespace fluister::onnx
