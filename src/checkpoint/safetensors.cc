#include "checkpoint/safetensors.h"

#include <algorithm>
#include <utility>

#include "checkpoint/file_cursor.h"
#include "checkpoint/file_kind.h"
#include "checkpoint/json_files.h"
#include "checkpoint/model_errors.h"

namespace fluister {
namespace {

using Json = nlohmann::json;

const StoredType* safetensors_type(std::string_view name) {
  if (name == "F32") return &kFloat32;
  if (name == "F16") return &kFloat16;
  if (name == "BF16") return &kBfloat16;
  return nullptr;
}

}  // namespace

std::set<std::string> read_shard_names(const std::filesystem::path& path) {
  const Json index = read_json_object(path);
  std::set<std::string> names;
  for (const Json& value : json_member(index, "weight_map")) {
    const std::string name = json_text(value);
    const bool has_control = std::any_of(name.begin(), name.end(), [](unsigned char byte) { return byte < ' '; });
    if (name.empty() || has_control || name.find_first_of("/\\") != std::string::npos) {
      fail_damaged(path, fmt::format("{} is not the name of a file beside it", quote(name)));
    }
    names.insert(name);
  }
  if (names.empty()) fail_damaged(path, "it lists no files");
  return names;
}

void read_safetensors_header(const std::shared_ptr<const InputFile>& file, StoredArrays& arrays) {
  FileCursor cursor(*file);
  const auto header_size = cursor.number<std::uint64_t>("the header");
  if (header_size > kMaxJsonBytes) {
    fail_damaged(file->path(), fmt::format("its header has {} bytes and the limit is {}", with_commas(header_size),
                                           with_commas(kMaxJsonBytes)));
  }
  const Json header = Json::parse(cursor.bytes(header_size, "the header"), nullptr, false);
  if (!header.is_object()) fail_damaged(file->path(), "its header is not a JSON object");

  for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
    if (name == "__metadata__") continue;
    const std::optional<Extents> shape = json_sizes(json_member(entry, "shape"));
    const std::optional<Extents> range = json_sizes(json_member(entry, "data_offsets"));
    if (!shape || !range || range->size() != 2) {
      fail_damaged(file->path(), fmt::format("tensor {} has no valid shape or data_offsets", quote(name)));
    }
    StoredArray array{.name = name,
                      .file = file,
                      .offset = cursor.position() + range->front(),
                      .type = safetensors_type(json_text(json_member(entry, "dtype"))),
                      .shape = *shape};
    if (array.type != nullptr && array.checked_size() != static_cast<std::uint64_t>(range->back() - range->front())) {
      fail_damaged(file->path(), fmt::format("the size of tensor {} does not fit its shape", quote(name)));
    }
    add_array(arrays, std::move(array));
  }
}

StoredArrays read_safetensors(const std::vector<std::filesystem::path>& paths) {
  StoredArrays arrays;
  for (const std::filesystem::path& path : paths) {
    const auto file = std::make_shared<const InputFile>(path);
    if (identify(*file) != FileKind::safetensors) fail_damaged(path, "it is not a safetensors file");
    read_safetensors_header(file, arrays);
  }
  return arrays;
}

}  // namespace fluister
