#include <set>

#include "checkpoint/file_kind.h"
#include "checkpoint/model_errors.h"
#include "checkpoint/safetensors.h"
#include "whisper/formats/hugging_face_config.h"
#include "whisper/formats/readers.h"
#include "whisper/formats/tensor_layout.h"
#include "whisper/formats/vocabulary.h"

namespace fluister {
namespace {

constexpr std::string_view kProjection = "proj_out.weight";

constexpr Renaming kHuggingFaceRenamings[] = {
    {".blocks.", ".layers."},
    {".attn", ".self_attn"},
    {".cross_attn", ".encoder_attn"},
    {".mlp_ln.", ".final_layer_norm."},
    {"_ln.", "_layer_norm."},
    {".query.", ".q_proj."},
    {".key.", ".k_proj."},
    {".value.", ".v_proj."},
    {".out.", ".out_proj."},
    {".mlp.0.", ".fc1."},
    {".mlp.2.", ".fc2."},
    {".ln_post.", ".layer_norm."},
    {".ln.", ".layer_norm."},
    {".token_embedding.", ".embed_tokens."},
    {".positional_embedding", ".embed_positions.weight"},
};

// The tensors of all shards, and which of them have been asked for.
class Weights {
 public:
  Weights(std::filesystem::path folder, const std::vector<std::filesystem::path>& paths)
      : folder_(std::move(folder)), arrays_(read_safetensors(paths)) {
    // WhisperForConditionalGeneration holds a WhisperModel, which can also be saved alone.
    if (!has("encoder.conv1.weight")) prefix_ = "model.";
  }

  std::string stored_name(std::string_view name) const {
    return prefix_ + rename_tensor(std::string(name), kHuggingFaceRenamings);
  }
  bool has(std::string_view name) const { return arrays_.contains(name); }

  const StoredArray& take(std::string_view name) {
    const auto found = arrays_.find(name);
    if (found == arrays_.end()) {
      fail(ErrorKind::bad_model, "{} is incomplete: its weights lack tensor {}. Download or save it again.",
           folder_.string(), quote(name));
    }
    const StoredArray& array = found->second;
    if (array.type == nullptr) {
      fail(ErrorKind::bad_model,
           "{} cannot be read: tensor {} is not F32, F16 or BF16. Save the model in one of those.",
           array.file->path().string(), quote(name));
    }
    taken_.insert(array.name);
    return array;
  }

  // Throws for an unused tensor of the encoder or decoder, because extra layers or adapters would change the result. A
  // head for another task is harmless. So is the bias of a key projection, which the softmax cancels.
  void refuse_unused() const {
    for (const auto& [name, array] : arrays_) {
      const bool in_model = name.starts_with(prefix_ + "encoder.") || name.starts_with(prefix_ + "decoder.");
      if (in_model && !taken_.contains(name) && !name.ends_with(".k_proj.bias")) {
        fail(ErrorKind::bad_model,
             "{} has tensor {}, which is not part of the Whisper model in config.json. "
             "Use the model's own config.json, and merge any adapters.",
             array.file->path().string(), quote(name));
      }
    }
  }

 private:
  std::filesystem::path folder_;
  StoredArrays arrays_;
  std::string prefix_;
  std::set<std::string> taken_;
};

}  // namespace

WhisperCheckpoint read_hugging_face(const std::filesystem::path& folder,
                                    const std::vector<std::filesystem::path>& weights) {
  Weights stored(folder, weights);
  const auto config_path = find_file(folder, {"config.json"});
  if (!config_path) {
    fail(ErrorKind::bad_model, "{} is incomplete: it has no config.json. Download the model's whole folder.",
         folder.string());
  }
  const HuggingFaceConfig config = read_config(*config_path);
  WhisperCheckpoint checkpoint = {{.files = weights}, config.dimensions};
  checkpoint.files.push_back(*config_path);

  // Of two tied tensors, a file may keep either one.
  const bool only_projection =
      config.ties_embeddings && stored.has(kProjection) && !stored.has(stored.stored_name(kTokenEmbedding));
  const auto find = [&](std::string_view name) {
    return only_projection && name == kTokenEmbedding ? stored.take(kProjection)
                                                      : stored.take(stored.stored_name(name));
  };
  bind_tensors(checkpoint, find);
  if (!config.ties_embeddings || (stored.has(kProjection) && !only_projection)) {
    bind_output_projection(checkpoint, stored.take(kProjection));
  }
  stored.refuse_unused();

  checkpoint.format = fmt::format("safetensors {}", find(kTokenEmbedding).type->name);
  read_vocabulary(checkpoint, folder);
  read_listed_heads(checkpoint, folder, "generation_config.json");
  return checkpoint;
}

}  // namespace fluister
