#include "checkpoint/stored_array.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "checkpoint/model_errors.h"

namespace fluister {
namespace {

// Far more than any model has, but low enough that a size in bytes cannot overflow.
constexpr std::int64_t kMaxValues = std::int64_t{1} << 40;

class FileTensor final : public Tensor {
 public:
  FileTensor(std::string name, int rows, int columns, StoredArray array)
      : Tensor(std::move(name), rows, columns), array_(std::move(array)) {}

  void read_rows(int first_row, std::span<float> values) const override {
    const std::uint64_t offset =
        array_.offset + array_.type->size_of(static_cast<std::uint64_t>(first_row) * columns());
    if (array_.type == &kFloat32) {
      array_.file->read(offset, std::as_writable_bytes(values));
    } else {
      read_and_decode(offset, values);
    }
    if (array_.divisors) divide(*array_.divisors, first_row, values);
  }

 private:
  // Works in pieces that stay in the CPU's cache between reading and decoding.
  void read_and_decode(std::uint64_t offset, std::span<float> values) const {
    std::array<std::uint8_t, std::size_t{32} * 1024> buffer;
    const StoredType& type = *array_.type;
    const std::size_t piece_values = buffer.size() / type.block_bytes * type.block_values;
    while (!values.empty()) {
      const std::span<float> piece = values.first(std::min(piece_values, values.size()));
      const std::size_t size = type.size_of(piece.size());
      array_.file->read(offset, std::as_writable_bytes(std::span(buffer).first(size)));
      type.decode(buffer.data(), piece);
      offset += size;
      values = values.subspan(piece.size());
    }
  }

  void divide(const Divisors& stored, int first_row, std::span<float> values) const {
    const std::size_t run = stored.per_row ? columns() : values.size();
    std::vector<float> divisors(stored.per_row ? values.size() / run : 1);
    array_.file->read(stored.offset + (stored.per_row ? first_row * sizeof(float) : 0),
                      std::as_writable_bytes(std::span(divisors)));
    for (const float divisor : divisors) {
      for (float& value : values.first(run)) value /= divisor;
      values = values.subspan(run);
    }
  }

  StoredArray array_;
};

}  // namespace

std::string describe_shape(const Extents& shape) {
  constexpr std::size_t kMaxShown = 8;
  if (shape.empty()) return "a scalar";
  if (shape.size() > kMaxShown) return fmt::format("of rank {}", shape.size());
  return fmt::format("{}", fmt::join(shape, " x "));
}

std::uint64_t StoredArray::checked_size() const {
  const auto refuse = [&] {
    fail_damaged(file->path(), fmt::format("tensor {} is {}, which no {} tensor can be", quote(name),
                                           describe_shape(shape), type->name));
  };
  std::int64_t count = 1;
  for (const std::int64_t length : shape) {
    if (length < 0 || (count > 0 && length > kMaxValues / count)) refuse();
    count *= length;
  }
  if ((shape.empty() ? 1 : shape.back()) % type->block_values != 0) refuse();
  const std::uint64_t size = type->size_of(count);
  require_bytes(*file, offset, size, "tensor " + quote(name));
  return size;
}

void add_array(StoredArrays& arrays, StoredArray array) {
  if (arrays.contains(array.name)) {
    fail_damaged(array.file->path(), fmt::format("tensor {} occurs twice", quote(array.name)));
  }
  const std::string name = array.name;
  arrays.emplace(name, std::move(array));
}

TensorPointer make_file_tensor(std::string name, int rows, int columns, StoredArray array) {
  return std::make_shared<FileTensor>(std::move(name), rows, columns, std::move(array));
}

}  // namespace fluister
