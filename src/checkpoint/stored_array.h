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

// The f32 numbers in the same file that integers are divided by: one for each row, or one for all.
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

  // Throws unless the shape is a possible one for the type and the data lies inside the file.
  std::uint64_t checked_size() const;
};

using StoredArrays = std::map<std::string, StoredArray, std::less<>>;

// Throws if the name is taken.
void add_array(StoredArrays& arrays, StoredArray array);

// A tensor that reads `array`, which has `rows` x `columns` values, each time it is asked.
TensorPointer make_file_tensor(std::string name, int rows, int columns, StoredArray array);

}  // namespace fluister
