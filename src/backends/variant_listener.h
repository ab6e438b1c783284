#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace fluister {

// Called before a GPU tries a kernel variant for the first time. If the process ends during that try, the next start
// finds the file `marker` and skips the variant. The path is empty if there is no cache folder.
using VariantListener = std::function<void(const std::string& variant, const std::filesystem::path& marker)>;

}  // namespace fluister
