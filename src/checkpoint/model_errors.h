#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/errors.h"
#include "base/files.h"

namespace fluister {

// Throws "PATH is damaged: FINDING. Download it again."
[[noreturn]] void fail_damaged(const std::filesystem::path& path, std::string_view finding);

// Throws an error that `file` is incomplete, unless it has `size` bytes at `offset`. `thing` describes those bytes.
void require_bytes(const InputFile& file, std::uint64_t offset, std::uint64_t size, std::string_view thing);

// Puts a name from a file in quotes, after shortening it and replacing unprintable characters.
std::string quote(std::string_view name);

// Such as "51,865".
std::string with_commas(std::uint64_t number);

}  // namespace fluister
