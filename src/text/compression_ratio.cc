#include "text/compression_ratio.h"

#include <zlib.h>

#include <vector>

#include "base/errors.h"
#include "text/trim.h"

namespace fluister {

double compression_ratio(std::string_view text) {
  text = trim(text);
  uLongf size = compressBound(text.size());
  std::vector<Bytef> compressed(size);
  if (compress(compressed.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size()) != Z_OK) {
    fail(ErrorKind::out_of_memory, "Out of memory while checking a window's text.");
  }
  return static_cast<double>(text.size()) / static_cast<double>(size);
}

}  // namespace fluister
