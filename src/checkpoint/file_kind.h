#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/files.h"

namespace fluister {

enum class FileKind { ggml, safetensors, ctranslate2 };

// Tells by its first bytes what `file` is. For anything else it throws what it seems to be, and the cure.
FileKind identify(const InputFile& file);

// The first of `names` that is in `folder`.
std::optional<std::filesystem::path> find_file(const std::filesystem::path& folder,
                                               std::initializer_list<std::string_view> names);

}  // namespace fluister
