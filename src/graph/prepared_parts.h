#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "base/files.h"

namespace fluister {

// A block of data that was slow to compute, such as a packed weight matrix, and can be saved for the next start. It is
// aligned to a cache line.
struct PreparedPart {
  std::span<const std::byte> bytes;
  // Whether the part should be read from the file instead of through a memory mapping. Sparse reads of a large mapped
  // part would soon make all of it resident.
  bool scattered = false;
  // The file and offset to read a scattered part from. Null until the part has been loaded from a file.
  const InputFile* file = nullptr;
  std::uint64_t offset = 0;
};

using PreparedParts = std::map<std::string, PreparedPart, std::less<>>;

}  // namespace fluister
