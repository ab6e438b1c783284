#pragma once

#include <filesystem>

namespace fluister::server {

// Creates an empty file if there is none, makes it readable for this user alone, and returns `path`.
std::filesystem::path create_private_file(const std::filesystem::path& path);

}  // namespace fluister::server
