#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "checkpoint/file_cursor.h"
#include "checkpoint/model_errors.h"
#include "whisper/formats/hugging_face_config.h"
#include "whisper/formats/readers.h"
#include "whisper/formats/tensor_layout.h"
#include "whisper/formats/vocabulary.h"

namespace fluister {
namespace {

constexpr std::uint32_t kBinaryVersion = 6;
constexpr std::uint32_t kWhisperRevision = 3;
constexpr std::uint32_t kMaxVariables = 32768;
constexpr std::array kTypes{&kFloat32, &kInt8, &kInt16, &kInt32, &kFloat16, &kBfloat16};

constexpr Renaming kCTranslate2Renamings[] = {
    {".blocks.", ".layer_"},
    {"_ln.weight", ".layer_norm.gamma"},
    {"_ln.bias", ".layer_norm.beta"},
    {".ln_post.", ".ln."},
    {".ln.weight", ".layer_norm.gamma"},
    {".ln.bias", ".layer_norm.beta"},
    {".attn.out.", ".attn.linear_1."},
    {".cross_attn.out.", ".cross_attn.linear_2."},
    {".cross_attn.query.", ".cross_attn.linear_0."},
    {".attn.", ".self_attention."},
    {".cross_attn.", ".attention."},
    {".mlp.0.", ".mlp.linear_0."},
    {".mlp.2.", ".mlp.linear_1."},
    {".mlp.", ".ffn."},
    {".token_embedding.", ".embeddings."},
    {".positional_embedding", ".position_encodings.encodings"},
};

// A projection that CTranslate2 fuses with others. It is one of several equal ranges of rows of a variable.
struct FusedProjection {
  Renaming renaming;
  int part;
  int parts;
};

constexpr FusedProjection kFusedProjections[] = {
    {{".attn.query.", ".attn.linear_0."}, 0, 3},
    {{".attn.key.", ".attn.linear_0."}, 1, 3},
    {{".attn.value.", ".attn.linear_0."}, 2, 3},
    {{".cross_attn.key.", ".cross_attn.linear_1."}, 0, 2},
    {{".cross_attn.value.", ".cross_attn.linear_1."}, 1, 2},
};

std::string variable_name(std::string name) {
  name = rename_tensor(std::move(name), kCTranslate2Renamings);
  std::replace(name.begin(), name.end(), '.', '/');
  return name;
}

// The variables of a model.bin.
class Variables {
 public:
  explicit Variables(std::shared_ptr<const InputFile> file) : file_(std::move(file)), cursor_(*file_) {
    read_header();
    for (std::uint32_t left = read_count("the number of variables"); left > 0; --left) read_variable();
    for (std::uint32_t left = read_count("the number of aliases"); left > 0; --left) {
      std::string alias = read_string("the name of an alias");
      // The copy keeps the name of the original, because its scale is stored under that name.
      arrays_.emplace(std::move(alias), get(read_string("the name of an alias")));
    }
  }

  bool has_prefix(std::string_view prefix) const {
    const auto next = arrays_.lower_bound(prefix);
    return next != arrays_.end() && next->first.starts_with(prefix);
  }

  const StoredArray& get(std::string_view name) const {
    const auto found = arrays_.find(name);
    if (found == arrays_.end()) fail_damaged(file_->path(), fmt::format("it lacks tensor {}", quote(name)));
    return found->second;
  }

  // Like get(), but also finds the scales of integer weights.
  StoredArray weights(std::string_view name) const {
    StoredArray array = get(name);
    if (array.type == &kInt8 || array.type == &kInt16 || array.type == &kInt32) {
      const StoredArray& scale = get(array.name + "_scale");
      const bool per_row = array.shape.size() > 1 && scale.shape == Extents{array.shape.front()};
      if (scale.type != &kFloat32 || !(per_row || scale.shape.empty())) {
        fail_damaged(file_->path(), fmt::format("tensor {} does not fit its weights", quote(scale.name)));
      }
      array.divisors = Divisors{.offset = scale.offset, .per_row = per_row};
    }
    return array;
  }

  int length(std::string_view name, std::size_t axis) const {
    const Extents& shape = get(name).shape;
    if (axis >= shape.size() || shape[axis] > std::numeric_limits<int>::max()) {
      fail_damaged(file_->path(), fmt::format("tensor {} is {}", quote(name), describe_shape(shape)));
    }
    return static_cast<int>(shape[axis]);
  }

  float scalar(std::string_view name) const {
    const StoredArray& array = get(name);
    if (!array.shape.empty()) fail_damaged(file_->path(), fmt::format("{} is not a scalar", quote(name)));
    return make_file_tensor(array.name, 1, 1, array)->read_all().front();
  }

  int small_integer(std::string_view name) const {
    const float value = scalar(name);
    if (get(name).type != &kInt8 && get(name).type != &kInt16) {
      fail_damaged(file_->path(), fmt::format("{} is not an integer", quote(name)));
    }
    return static_cast<int>(value);
  }

 private:
  // The stored length includes a terminating zero.
  std::string read_string(std::string_view thing) {
    const std::string_view bytes = cursor_.bytes(cursor_.number<std::uint16_t>(thing), thing);
    if (!bytes.ends_with('\0')) {
      fail_damaged(file_->path(), fmt::format("{} has no end at byte {}", thing, with_commas(cursor_.position())));
    }
    return std::string(bytes.substr(0, bytes.size() - 1));
  }

  std::uint32_t read_count(std::string_view thing) {
    const auto count = cursor_.number<std::uint32_t>(thing);
    if (count > kMaxVariables) {
      fail_damaged(file_->path(), fmt::format("{} is {} and the limit is {}", thing, count, kMaxVariables));
    }
    return count;
  }

  void read_header() {
    const auto version = cursor_.number<std::uint32_t>("the header");
    const std::string kind = read_string("the header");
    const auto revision = cursor_.number<std::uint32_t>("the header");
    if (kind != "WhisperSpec") {
      fail(ErrorKind::bad_model, "{} is not a Whisper model: it is a CTranslate2 {}. Use another model.",
           file_->path().string(), quote(kind));
    }
    if (version != kBinaryVersion || revision != kWhisperRevision) {
      fail(ErrorKind::bad_model,
           "{} cannot be read: it is of CTranslate2's version {}, revision {}, not version {}, revision {}. "
           "Use the Hugging Face folder that it was made from.",
           file_->path().string(), version, revision, kBinaryVersion, kWhisperRevision);
    }
  }

  void read_variable() {
    StoredArray array{.name = read_string("the name of a tensor"), .file = file_};
    array.shape.resize(cursor_.number<std::uint8_t>("the shape of a tensor"));
    for (std::int64_t& length : array.shape) length = cursor_.number<std::uint32_t>("the shape of a tensor");
    const auto code = cursor_.number<std::uint8_t>("the type of a tensor");
    if (code >= kTypes.size()) {
      fail_damaged(file_->path(), fmt::format("tensor {} has the unknown type {}", quote(array.name), code));
    }
    array.type = kTypes[code];
    const auto size = cursor_.number<std::uint32_t>("the size of a tensor");
    array.offset = cursor_.position();
    if (array.checked_size() != size) {
      fail_damaged(file_->path(), fmt::format("the size of tensor {} does not fit its shape", quote(array.name)));
    }
    cursor_.skip(size, "a tensor");
    add_array(arrays_, std::move(array));
  }

  std::shared_ptr<const InputFile> file_;
  FileCursor cursor_;
  StoredArrays arrays_;
};

StoredArray part_of(StoredArray array, const FusedProjection& fused) {
  if (array.shape.empty() || array.shape.front() % fused.parts != 0) {
    fail_damaged(array.file->path(), fmt::format("tensor {} does not have {} parts", quote(array.name), fused.parts));
  }
  array.shape.front() /= fused.parts;
  array.offset += fused.part * array.checked_size();
  if (array.divisors && array.divisors->per_row) {
    array.divisors->offset += fused.part * kFloat32.size_of(array.shape.front());
  }
  return array;
}

StoredArray find(const Variables& variables, const std::string& name) {
  for (const FusedProjection& fused : kFusedProjections) {
    const std::string whole = rename_tensor(name, std::span(&fused.renaming, 1));
    if (whole != name) return part_of(variables.weights(variable_name(whole)), fused);
  }
  return variables.weights(variable_name(name));
}

StackDimensions stack_dimensions(const Variables& variables, const std::string& stack) {
  const std::string positions = stack + "/position_encodings/encodings";
  StackDimensions dimensions{.positions = variables.length(positions, 0),
                             .width = variables.length(positions, 1),
                             .heads = variables.small_integer(stack + "/num_heads")};
  // Any variable of a layer counts, so that a damaged name cannot hide the layer.
  while (variables.has_prefix(fmt::format("{}/layer_{}/", stack, dimensions.layers))) ++dimensions.layers;
  return dimensions;
}

// The setting is either a factor, or an integer flag that says whether to multiply by the square root of the width.
void refuse_scaled_embeddings(const Variables& variables) {
  constexpr std::string_view kName = "decoder/scale_embeddings";
  const StoredArray& setting = variables.get(kName);
  if (variables.scalar(kName) != (setting.type == &kInt8 ? 0.0f : 1.0f)) {
    fail(ErrorKind::bad_model,
         "{} scales its embeddings, which Whisper does not. Use the Hugging Face folder that it was made from.",
         setting.file->path().string());
  }
}

}  // namespace

WhisperCheckpoint read_ctranslate2(const std::filesystem::path& folder, const std::shared_ptr<const InputFile>& file) {
  const Variables variables(file);
  const StoredArray& embedding = variables.get("decoder/embeddings/weight");
  WhisperCheckpoint checkpoint = {
      {.format = fmt::format("CTranslate2 {}", embedding.type->name), .files = {file->path()}}};
  checkpoint.dimensions = {.vocabulary_size = variables.length(embedding.name, 0),
                           .mel_bins = variables.length("encoder/conv1/weight", 1),
                           .encoder = stack_dimensions(variables, "encoder"),
                           .decoder = stack_dimensions(variables, "decoder")};
  check_dimensions(checkpoint.dimensions, file->path());
  refuse_scaled_embeddings(variables);

  bind_tensors(checkpoint, [&](const std::string& name) { return find(variables, name); });
  const StoredArray projection = variables.weights("decoder/projection/weight");
  if (projection.name != embedding.name) bind_output_projection(checkpoint, projection);
  read_vocabulary(checkpoint, folder);
  read_listed_heads(checkpoint, folder, "config.json");
  return checkpoint;
}

}  // namespace fluister
