#include <algorithm>
#include <utility>

#include "checkpoint/file_cursor.h"
#include "checkpoint/model_errors.h"
#include "whisper/formats/ggml_format.h"
#include "whisper/formats/readers.h"
#include "whisper/formats/tensor_layout.h"

namespace fluister {
namespace {

constexpr int kLongestToken = 1024;
constexpr int kLongestName = 256;
constexpr std::size_t kMaxTensors = 8192;

class GgmlReader {
 public:
  explicit GgmlReader(std::shared_ptr<const InputFile> file) : file_(std::move(file)), cursor_(*file_) {}

  WhisperCheckpoint read() {
    WhisperCheckpoint checkpoint = {{.files = {file_->path()}}, read_header()};
    skip_filters(checkpoint.dimensions.mel_bins);
    checkpoint.vocabulary = read_tokens(checkpoint.dimensions.vocabulary_size);
    while (!cursor_.at_end()) read_tensor();

    bind_tensors(checkpoint, [this](const std::string& name) { return find(name); });
    for (const auto& [name, array] : arrays_) {
      if (!checkpoint.tensors.contains(name)) {
        fail_damaged(file_->path(), fmt::format("tensor {} is not part of the model in its header", quote(name)));
      }
    }
    checkpoint.format = fmt::format("ggml {}", find(kTokenEmbedding).type->name);
    return checkpoint;
  }

 private:
  int read_count(std::string_view thing, int least, int most) {
    const auto count = cursor_.number<std::int32_t>(thing);
    if (count < least || count > most) {
      fail_damaged(file_->path(), fmt::format("{}, at byte {}, is {} but must be from {} to {}", thing,
                                              with_commas(cursor_.position() - sizeof count), count, least, most));
    }
    return count;
  }

  Dimensions read_header() {
    const auto next = [this] { return cursor_.number<std::int32_t>("the header"); };
    cursor_.skip(sizeof kGgmlMagic, "the header");
    Dimensions dimensions;
    dimensions.vocabulary_size = next();
    dimensions.encoder = {.positions = next(), .width = next(), .heads = next(), .layers = next()};
    dimensions.decoder = {.positions = next(), .width = next(), .heads = next(), .layers = next()};
    dimensions.mel_bins = next();
    block_version_ = next() / kGgmlVersionFactor;
    check_dimensions(dimensions, file_->path());
    return dimensions;
  }

  // The filters are not needed, because they can be computed from the number of mel bins.
  void skip_filters(int mel_bins) {
    read_count("the number of mel filters", mel_bins, mel_bins);
    read_count("the length of a mel filter", kGgmlFilterLength, kGgmlFilterLength);
    cursor_.skip(sizeof(float) * mel_bins * kGgmlFilterLength, "the mel filter bank");
  }

  // Converters differ in whether they write the empty last token of multilingual models, and special tokens.
  std::vector<std::string> read_tokens(int vocabulary_size) {
    const int count = read_count("the number of tokens", ordinary_token_count(kEnglishVocabularySize), vocabulary_size);
    std::vector<std::string> tokens(ordinary_token_count(vocabulary_size));
    for (int id = 0; id < count; ++id) {
      const int length = read_count("a length in the vocabulary", 0, kLongestToken);
      const std::string_view bytes = cursor_.bytes(length, "a token of the vocabulary");
      if (id < std::ssize(tokens)) tokens[id] = bytes;
    }
    return tokens;
  }

  void read_tensor() {
    if (arrays_.size() == kMaxTensors) fail_damaged(file_->path(), fmt::format("it has over {} tensors", kMaxTensors));
    StoredArray array{.file = file_};
    array.shape.resize(read_count("the rank of a tensor", 1, 4));
    const int name_length = read_count("the length of a tensor's name", 1, kLongestName);
    const auto code = cursor_.number<std::int32_t>("the type of a tensor");
    for (std::int64_t& length : array.shape) length = cursor_.number<std::int32_t>("the shape of a tensor");
    std::reverse(array.shape.begin(), array.shape.end());
    array.name = cursor_.bytes(name_length, "the name of a tensor");
    array.type = type_of(code, array.name);
    array.offset = cursor_.position();
    cursor_.skip(array.checked_size(), "a tensor");
    add_array(arrays_, std::move(array));
  }

  const StoredType* type_of(int code, std::string_view name) const {
    const auto known = std::find_if(kGgmlTypes.begin(), kGgmlTypes.end(),
                                    [code](const GgmlType& type) { return type.tensor_code == code; });
    if (known == kGgmlTypes.end()) {
      fail(ErrorKind::bad_model,
           "{} cannot be read: tensor {} has the unknown ggml type {}. "
           "Use a file in f32, f16, q4_0 to q8_0 or q2_K to q6_K.",
           file_->path().string(), quote(name), code);
    }
    if (known->type->block_values > 1 &&
        (block_version_ < known->oldest_version || block_version_ > kGgmlBlockVersion)) {
      fail(ErrorKind::bad_model,
           "{} cannot be read: its {} blocks are of version {}, not {}. Download a current file, or quantize it again.",
           file_->path().string(), known->type->name, block_version_, kGgmlBlockVersion);
    }
    return known->type;
  }

  const StoredArray& find(std::string_view name) const {
    const auto found = arrays_.find(name);
    if (found == arrays_.end()) {
      fail(ErrorKind::bad_model, "{} is incomplete: it lacks tensor {}. Download it again.", file_->path().string(),
           quote(name));
    }
    return found->second;
  }

  std::shared_ptr<const InputFile> file_;
  FileCursor cursor_;
  int block_version_ = 0;
  StoredArrays arrays_;
};

}  // namespace

WhisperCheckpoint read_ggml(const std::shared_ptr<const InputFile>& file) { return GgmlReader(file).read(); }

}  // namespace fluister
