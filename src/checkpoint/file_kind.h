#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/files.h"

namespace fluister {

enum class FileKind { ggml, safetensors, ctranslate2 };

// Identifies a file's format by its first bytes. For an unsupported file, it throws an error that says what the file
// seems to be and what to do.
FileKind identify(const InputFile& file);

// The first of `names` that is in `folder`.
std::optional<std::filesystem::path> find_file(const std::filesystem::path& folder,
                                               std::initializer_list<std::string_view> names);

}  // namespace fluister
