#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "fluister/export.h"

// Reads text files that people write: prompts, hotwords, grammars and lists.
namespace fluister {

// Accepts UTF-8, or UTF-16 with a byte order mark. Returns UTF-8 without a byte order mark, and with "\r\n" replaced by
// "\n". For any other encoding it throws an Error that gives `name` and the line number.
FLUISTER_API std::string decode_text(std::string_view bytes, std::string_view name);

// Reads a file or a pipe of at most 256 MB, and decodes it like decode_text().
FLUISTER_API std::string read_text_file(const std::filesystem::path& path);

}  // namespace fluister
