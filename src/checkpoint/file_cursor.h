#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/files.h"

namespace fluister {

// Reads the small fields of a model file in order. If the file ends too soon, it throws an error that names the `thing`
// that was being read.
class FileCursor {
 public:
  explicit FileCursor(const InputFile& file) : file_(file) {}

  std::uint64_t position() const { return position_; }
  bool at_end() const { return position_ == file_.size(); }

  // The result is valid until the next call. The caller must limit `size`.
  std::string_view bytes(std::size_t size, std::string_view thing);
  void skip(std::uint64_t size, std::string_view thing);

  template <typename Number>
  Number number(std::string_view thing) {
    Number value;
    std::memcpy(&value, bytes(sizeof value, thing).data(), sizeof value);
    return value;
  }

 private:
  const InputFile& file_;
  std::uint64_t position_ = 0;
  std::uint64_t buffer_start_ = 0;
  std::string buffer_;
};

}  // namespace fluister
