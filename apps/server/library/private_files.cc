#include "server/library/private_files.h"

#include <fstream>

#include "failure.h"

namespace fluister::server {

std::filesystem::path create_private_file(const std::filesystem::path& path) {
  using std::filesystem::perms;
  std::error_code error;
  // Closing a descriptor of a database would release this process's lock on it, so an existing file is not opened.
  if (!std::filesystem::exists(path, error)) std::ofstream(path, std::ios::app).close();
  std::filesystem::permissions(path, perms::owner_read | perms::owner_write, error);
  if (error) cli::fail_file("Cannot write {}: {}.", path.string(), error.message());
  return path;
}

}  // namespace fluister::server
