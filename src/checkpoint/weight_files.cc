#include "checkpoint/weight_files.h"

#include <set>
#include <string>
#include <system_error>

#include "checkpoint/model_errors.h"
#include "checkpoint/safetensors.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kShardIndex = "model.safetensors.index.json";

WeightFiles find_shards(const fs::path& folder, const std::set<std::string>& names) {
  WeightFiles files = {.kind = FileKind::safetensors, .folder = folder, .index = folder / kShardIndex};
  for (const std::string& name : names) {
    if (!find_file(folder, {name})) {
      fail(ErrorKind::bad_model, "{} is incomplete: it lacks the file {}. Download it again.", folder.string(),
           quote(name));
    }
    files.paths.push_back(folder / name);
  }
  return files;
}

[[noreturn]] void fail_adapter(const fs::path& path) {
  fail(ErrorKind::bad_model,
       "{} is not a whole model: it holds only a LoRA adapter. Merge it into its base model with PEFT's "
       "merge_and_unload(), and save the result with save_pretrained().",
       path.string());
}

WeightFiles find_from_file(const fs::path& path) {
  const FileKind kind = identify(InputFile(path));
  // Symbolic links are not resolved, because in the Hugging Face cache they lead away from the model's other files.
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  if (kind != FileKind::safetensors) return {kind, folder, {path}};
  if (path.filename() == "adapter_model.safetensors") fail_adapter(path);
  const auto index = find_file(folder, {kShardIndex});
  if (index && path.filename() != "model.safetensors") {
    const std::set<std::string> names = read_shard_names(*index);
    if (names.contains(path.filename().string())) return find_shards(folder, names);
  }
  return {kind, folder, {path}};
}

std::string_view explain_missing_weights(const fs::path& folder) {
  if (find_file(folder, {"pytorch_model.bin", "pytorch_model.bin.index.json"})) {
    return "its weights are in pytorch_model.bin, a Python pickle. Load it in Transformers and call "
           "save_pretrained(), which writes model.safetensors.";
  }
  return "it has no model.safetensors, model.safetensors.index.json or model.bin. "
         "For weights under another name, such as a ggml .bin file, give the path of the file itself.";
}

WeightFiles find_in_folder(const fs::path& folder) {
  if (const auto path = find_file(folder, {"model.safetensors"})) return find_from_file(*path);
  if (const auto index = find_file(folder, {kShardIndex})) return find_shards(folder, read_shard_names(*index));
  if (const auto path = find_file(folder, {"model.bin"})) return find_from_file(*path);
  if (find_file(folder, {"adapter_config.json", "adapter_model.safetensors"})) fail_adapter(folder);
  fail(ErrorKind::bad_model, "{} is not a model that fluister reads: {}", folder.string(),
       explain_missing_weights(folder));
}

}  // namespace

WeightFiles find_weight_files(const fs::path& path) {
  std::error_code unreadable;  // If the path is unreadable, opening it as a file gives the reason.
  return fs::is_directory(path, unreadable) ? find_in_folder(path) : find_from_file(path);
}

}  // namespace fluister
