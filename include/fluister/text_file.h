#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "fluister/export.h"

// Text that people write: prompts, hotwords, grammars and lists.
namespace fluister {

// Takes UTF-8, or UTF-16 with a byte order mark, and gives UTF-8 without that mark and with "\n" for "\r\n".
// Throws for anything else, with `name` and the line.
FLUISTER_API std::string decode_text(std::string_view bytes, std::string_view name);

// Of a file or a pipe of at most 256 MB.
FLUISTER_API std::string read_text_file(const std::filesystem::path& path);

}  // namespace fluister
