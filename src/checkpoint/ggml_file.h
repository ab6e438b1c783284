#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "checkpoint/file_cursor.h"
#include "checkpoint/stored_array.h"

// What whisper.cpp's model files of all families have in common.
namespace fluister {

inline constexpr std::uint32_t kGgmlMagic = 0x67676d6c;

// One number of the header is kGgmlVersionFactor * the version of the block layouts + the file's type.
inline constexpr int kGgmlVersionFactor = 1000;
inline constexpr int kGgmlBlockVersion = 2;

struct GgmlType {
  const StoredType* type;
  int tensor_code;
  int file_code;
  int oldest_version;  // The oldest version of the block layouts in which this type has its current layout.
};

inline constexpr std::array<GgmlType, 12> kGgmlTypes{{
    {&kFloat32, 0, 0, 0},
    {&kFloat16, 1, 1, 0},
    {&kQ4Type0, 2, 2, 2},
    {&kQ4Type1, 3, 3, 2},
    {&kQ5Type0, 6, 8, 1},
    {&kQ5Type1, 7, 9, 1},
    {&kQ8Type0, 8, 7, 2},
    {&kQ2K, 10, 10, 2},
    {&kQ3K, 11, 11, 2},
    {&kQ4K, 12, 12, 2},
    {&kQ5K, 13, 13, 2},
    {&kQ6K, 14, 14, 2},
}};

// Reads such a file in order, from just after its magic number.
class GgmlFile {
 public:
  explicit GgmlFile(std::shared_ptr<const InputFile> file);

  FileCursor& cursor() { return cursor_; }
  int read_count(std::string_view thing, int least, int most);
  // Valid until the next read.
  std::string_view read_token();
  // Reads the number that holds the version of the block layouts.
  void read_file_type();
  // Reads to the end of the file.
  StoredArrays read_tensors();

 private:
  StoredArray read_tensor();
  const StoredType* type_of(int code, std::string_view name) const;

  std::shared_ptr<const InputFile> file_;
  FileCursor cursor_;
  int block_version_ = 0;
};

}  // namespace fluister
