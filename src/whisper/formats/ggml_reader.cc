#include <utility>

#include "checkpoint/model_errors.h"
#include "whisper/formats/ggml_format.h"
#include "whisper/formats/readers.h"
#include "whisper/formats/tensor_layout.h"

namespace fluister {
namespace {

class GgmlReader {
 public:
  explicit GgmlReader(std::shared_ptr<const InputFile> file) : file_(std::move(file)), ggml_(file_) {}

  WhisperCheckpoint read() {
    WhisperCheckpoint checkpoint = {{.files = {file_->path()}}, read_header()};
    skip_filters(checkpoint.dimensions.mel_bins);
    checkpoint.vocabulary = read_tokens(checkpoint.dimensions.vocabulary_size);
    arrays_ = ggml_.read_tensors();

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
  Dimensions read_header() {
    const auto next = [this] { return ggml_.cursor().number<std::int32_t>("the header"); };
    Dimensions dimensions;
    dimensions.vocabulary_size = next();
    dimensions.encoder = {.positions = next(), .width = next(), .heads = next(), .layers = next()};
    dimensions.decoder = {.positions = next(), .width = next(), .heads = next(), .layers = next()};
    dimensions.mel_bins = next();
    ggml_.read_file_type();
    check_dimensions(dimensions, file_->path());
    return dimensions;
  }

  // The filters are not needed, because they can be computed from the number of mel bins.
  void skip_filters(int mel_bins) {
    ggml_.read_count("the number of mel filters", mel_bins, mel_bins);
    ggml_.read_count("the length of a mel filter", kGgmlFilterLength, kGgmlFilterLength);
    ggml_.cursor().skip(sizeof(float) * mel_bins * kGgmlFilterLength, "the mel filter bank");
  }

  // Converters differ in whether they write the empty last token of multilingual models, and special tokens.
  std::vector<std::string> read_tokens(int vocabulary_size) {
    const int count =
        ggml_.read_count("the number of tokens", ordinary_token_count(kEnglishVocabularySize), vocabulary_size);
    std::vector<std::string> tokens(ordinary_token_count(vocabulary_size));
    for (int id = 0; id < count; ++id) {
      const std::string_view bytes = ggml_.read_token();
      if (id < std::ssize(tokens)) tokens[id] = bytes;
    }
    return tokens;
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
  GgmlFile ggml_;
  StoredArrays arrays_;
};

}  // namespace

WhisperCheckpoint read_ggml(const std::shared_ptr<const InputFile>& file) { return GgmlReader(file).read(); }

}  // namespace fluister
