#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "checkpoint/stored_type.h"
#include "graph/tensor.h"

namespace fluister {

using Extents = std::vector<std::int64_t>;  // Outermost first.

// Such as "384 x 80 x 3".
std::string describe_shape(const Extents& shape);

// The location of the float32 scales that integer weights are divided by. There is one for each row, or one for the
// whole tensor.
struct Divisors {
  std::uint64_t offset = 0;
  bool per_row = false;
};

// Where a tensor lies in a file.
struct StoredArray {
  std::string name;  // As in the file.
  std::shared_ptr<const InputFile> file;
  std::uint64_t offset = 0;
  const StoredType* type = nullptr;
  Extents shape;
  std::optional<Divisors> divisors;

  // Returns the size in bytes. Throws if the shape is impossible for the type, or if the data does not lie inside the
  // file.
  std::uint64_t checked_size() const;
};

using StoredArrays = std::map<std::string, StoredArray, std::less<>>;

// Throws if the name is taken.
void add_array(StoredArrays& arrays, StoredArray array);

// Makes a tensor that reads its values from the file on every call. `array` must have `rows` x `columns` values.
TensorPointer make_file_tensor(std::string name, int rows, int columns, StoredArray array);

}  // namespace fluister
