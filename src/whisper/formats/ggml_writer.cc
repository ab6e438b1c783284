#include "whisper/formats/ggml_writer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <system_error>

#include "base/half.h"
#include "checkpoint/model_errors.h"
#include "whisper/formats/ggml_format.h"
#include "whisper/formats/tensor_layout.h"

namespace fluister {
namespace {

const GgmlType& ggml_type_of(const StoredType& type) {
  const auto found = std::find_if(kGgmlTypes.begin(), kGgmlTypes.end(),
                                  [&](const GgmlType& candidate) { return candidate.type == &type; });
  if (found == kGgmlTypes.end()) fail(ErrorKind::invalid_argument, "A ggml file cannot hold {}.", type.name);
  return *found;
}

void append_integers(std::string& bytes, std::initializer_list<std::int64_t> numbers) {
  for (const std::int64_t number : numbers) {
    for (int shift = 0; shift < 32; shift += 8) bytes.push_back(static_cast<char>(number >> shift));
  }
}

void check_destination(const WhisperCheckpoint& checkpoint, const std::filesystem::path& destination) {
  std::error_code absent;
  const std::filesystem::file_status status = std::filesystem::status(destination, absent);
  if (!destination.has_filename() || (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status))) {
    fail(ErrorKind::invalid_argument, "Cannot write '{}': it is not a regular file. Give the name of a file.",
         destination.string());
  }
  for (const std::filesystem::path& source : checkpoint.files) {
    if (std::filesystem::equivalent(source, destination, absent)) {
      fail(ErrorKind::invalid_argument, "Cannot write {}: the model is read from that file. Give another name.",
           destination.string());
    }
  }
}

// whisper.cpp derives every tensor's shape from the header, so a model with other shapes cannot be written.
void check_layout(const WhisperCheckpoint& checkpoint, const std::vector<TensorSlot>& layout) {
  const auto refuse = [](std::string_view finding) {
    fail(ErrorKind::bad_model, "A ggml file cannot hold this model: {}. Use the model as it is.", finding);
  };
  if (checkpoint.tensors.contains(kOutputProjection)) refuse("its output projection is not its token embedding");
  for (const TensorSlot& slot : layout) {
    const Tensor& tensor = *checkpoint.tensor(slot.name);
    if (tensor.rows() != slot.rows() || tensor.columns() != slot.columns()) {
      refuse(fmt::format("tensor '{}' is {} x {} and whisper.cpp needs {} x {}", slot.name, tensor.rows(),
                         tensor.columns(), slot.rows(), slot.columns()));
    }
  }
}

class GgmlWriter {
 public:
  GgmlWriter(const std::filesystem::path& destination, const GgmlWriteOptions& options, double value_count)
      : file_(destination, options.file), options_(options), value_count_(value_count) {}

  void write_header(const Dimensions& dimensions, std::span<const float> mel_filters) {
    const StoredType& type = *options_.matrix_type;
    const int version = type.block_values > 1 ? kGgmlBlockVersion : 0;
    std::string bytes;
    append_integers(bytes, {kGgmlMagic, dimensions.vocabulary_size});
    for (const StackDimensions& stack : {dimensions.encoder, dimensions.decoder}) {
      append_integers(bytes, {stack.positions, stack.width, stack.heads, stack.layers});
    }
    append_integers(bytes, {dimensions.mel_bins, version * kGgmlVersionFactor + ggml_type_of(type).file_code});
    append_integers(bytes, {dimensions.mel_bins, kGgmlFilterLength});
    file_.write(bytes);
    file_.write(std::as_bytes(mel_filters));
  }

  void write_vocabulary(const std::vector<std::string>& vocabulary) {
    std::string bytes;
    append_integers(bytes, {std::ssize(vocabulary)});
    for (const std::string& token : vocabulary) {
      append_integers(bytes, {std::ssize(token)});
      bytes += token;
    }
    file_.write(bytes);
  }

  void write_tensor(const TensorSlot& slot, const Tensor& tensor) {
    const StoredType& type = type_for(slot.role);
    Extents shape = slot.shape;
    if (slot.role == TensorRole::convolution_bias) shape.push_back(1);
    std::string bytes;
    append_integers(bytes, {std::ssize(shape), std::ssize(slot.name), ggml_type_of(type).tensor_code});
    std::for_each(shape.rbegin(), shape.rend(), [&](std::int64_t length) { append_integers(bytes, {length}); });
    file_.write(bytes + slot.name);

    constexpr int kRowsAtOnce = 256;
    for (int row = 0; row < tensor.rows(); row += kRowsAtOnce) {
      throw_if_cancelled(options_.cancellation);
      values_.resize(std::min(kRowsAtOnce, tensor.rows() - row) * tensor.columns());
      tensor.read_rows(row, values_);
      write_values(slot.name, type);
    }
  }

  void commit() { file_.commit(); }

 private:
  // whisper.cpp expects these types, whatever a tensor's own header says.
  const StoredType& type_for(TensorRole role) const {
    if (role == TensorRole::matrix) return *options_.matrix_type;
    return role == TensorRole::convolution && options_.matrix_type != &kFloat32 ? kFloat16 : kFloat32;
  }

  void write_values(std::string_view name, const StoredType& type) {
    const float largest = &type == &kFloat32 ? std::numeric_limits<float>::max() : kLargestHalf;
    const auto misfit =
        std::find_if_not(values_.begin(), values_.end(), [largest](float value) { return std::abs(value) <= largest; });
    if (misfit != values_.end()) {
      fail(ErrorKind::bad_model, "Tensor '{}' has the value {}, which {} cannot hold. Download the model again.", name,
           *misfit, type.name);
    }
    encoded_.resize(type.size_of(values_.size()));
    type.encode(values_, encoded_.data());
    file_.write(std::as_bytes(std::span(encoded_)));
    values_written_ += static_cast<double>(values_.size());
    if (options_.on_progress) options_.on_progress(values_written_ / value_count_);
  }

  AtomicFile file_;
  const GgmlWriteOptions& options_;
  double value_count_;
  double values_written_ = 0;
  std::vector<float> values_;
  std::vector<std::uint8_t> encoded_;
};

}  // namespace

void write_ggml(const WhisperCheckpoint& checkpoint, std::span<const float> mel_filters,
                const std::filesystem::path& destination, const GgmlWriteOptions& options) {
  const Dimensions& dimensions = checkpoint.dimensions;
  if (std::ssize(mel_filters) != dimensions.mel_bins * kGgmlFilterLength) {
    fail(ErrorKind::invalid_argument, "The mel filters have {} values, not {} x {}.", mel_filters.size(),
         dimensions.mel_bins, kGgmlFilterLength);
  }
  const std::vector<TensorSlot> layout = tensor_layout(dimensions);
  check_layout(checkpoint, layout);
  if (const StoredType& type = *options.matrix_type; dimensions.decoder.width % type.block_values != 0) {
    fail(ErrorKind::invalid_argument,
         "{} needs a width that is a multiple of {}, but this model's is {}. Use q5_1 or q8_0.", type.name,
         type.block_values, dimensions.decoder.width);
  }
  check_destination(checkpoint, destination);

  double value_count = 0;
  for (const TensorSlot& slot : layout) value_count += static_cast<double>(slot.rows()) * slot.columns();
  GgmlWriter writer(destination, options, value_count);
  writer.write_header(dimensions, mel_filters);
  writer.write_vocabulary(checkpoint.vocabulary);
  for (const TensorSlot& slot : layout) writer.write_tensor(slot, *checkpoint.tensor(slot.name));
  writer.commit();
}

}  // namespace fluister
