#include "checkpoint/ggml_file.h"

#include <algorithm>
#include <utility>

#include "checkpoint/model_errors.h"

namespace fluister {
namespace {

constexpr int kLongestToken = 1024;
constexpr int kLongestTensorName = 256;
constexpr std::size_t kMaxTensors = 8192;

}  // namespace

GgmlFile::GgmlFile(std::shared_ptr<const InputFile> file) : file_(std::move(file)), cursor_(*file_) {
  cursor_.skip(sizeof kGgmlMagic, "the header");
}

int GgmlFile::read_count(std::string_view thing, int least, int most) {
  const auto count = cursor_.number<std::int32_t>(thing);
  if (count < least || count > most) {
    fail_damaged(file_->path(), fmt::format("{}, at byte {}, is {} but must be from {} to {}", thing,
                                            with_commas(cursor_.position() - sizeof count), count, least, most));
  }
  return count;
}

std::string_view GgmlFile::read_token() {
  return cursor_.bytes(read_count("a length in the vocabulary", 0, kLongestToken), "a token of the vocabulary");
}

void GgmlFile::read_file_type() { block_version_ = cursor_.number<std::int32_t>("the header") / kGgmlVersionFactor; }

StoredArrays GgmlFile::read_tensors() {
  StoredArrays arrays;
  while (!cursor_.at_end()) {
    if (arrays.size() == kMaxTensors) fail_damaged(file_->path(), fmt::format("it has over {} tensors", kMaxTensors));
    add_array(arrays, read_tensor());
  }
  return arrays;
}

StoredArray GgmlFile::read_tensor() {
  StoredArray array{.file = file_};
  array.shape.resize(read_count("the rank of a tensor", 0, 4));
  const int name_length = read_count("the length of a tensor's name", 1, kLongestTensorName);
  const auto code = cursor_.number<std::int32_t>("the type of a tensor");
  for (std::int64_t& length : array.shape) length = cursor_.number<std::int32_t>("the shape of a tensor");
  std::reverse(array.shape.begin(), array.shape.end());
  array.name = cursor_.bytes(name_length, "the name of a tensor");
  array.type = type_of(code, array.name);
  array.offset = cursor_.position();
  cursor_.skip(array.checked_size(), "a tensor");
  return array;
}

const StoredType* GgmlFile::type_of(int code, std::string_view name) const {
  const auto known = std::find_if(kGgmlTypes.begin(), kGgmlTypes.end(),
                                  [code](const GgmlType& type) { return type.tensor_code == code; });
  if (known == kGgmlTypes.end()) {
    fail(ErrorKind::bad_model,
         "{} cannot be read: tensor {} has the unknown ggml type {}. "
         "Use a file in f32, f16, q4_0 to q8_0 or q2_K to q6_K.",
         file_->path().string(), quote(name), code);
  }
  if (known->type->block_values > 1 && (block_version_ < known->oldest_version || block_version_ > kGgmlBlockVersion)) {
    fail(ErrorKind::bad_model,
         "{} cannot be read: its {} blocks are of version {}, not {}. Download a current file, or quantize it again.",
         file_->path().string(), known->type->name, block_version_, kGgmlBlockVersion);
  }
  return known->type;
}

}  // namespace fluister
