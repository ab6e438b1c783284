#include "checkpoint/file_kind.h"

#include <algorithm>
#include <string>
#include <system_error>

#include "checkpoint/file_cursor.h"
#include "checkpoint/model_errors.h"

namespace fluister {
namespace {

using namespace std::string_view_literals;

std::string_view explain_unknown_file(std::string_view start) {
  if (start.starts_with("version https://git-lfs")) {
    return "it is a Git LFS pointer. Run 'git lfs pull' in its repository.";
  }
  if (start.starts_with("GGUF")) {
    return "it is a GGUF file. Use the model's whisper.cpp .bin file or its Hugging Face folder.";
  }
  // A zip archive, or a bare pickle.
  if (start.starts_with("PK\3\4") || start.starts_with("\x80\2")) {
    return "it is a PyTorch file or another archive. Convert an OpenAI .pt file with whisper.cpp's "
           "models/convert-pt-to-ggml.py, or use the model's Hugging Face folder with model.safetensors.";
  }
  const std::size_t first = start.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (first != std::string_view::npos && start[first] == '<') {
    return "it is a web page. Download the file itself, not the page that shows it.";
  }
  return "it does not start like a ggml, safetensors or CTranslate2 file. Check the path, or download it again.";
}

}  // namespace

FileKind identify(const InputFile& file) {
  constexpr std::size_t kShortestStart = 9;
  constexpr std::size_t kLongestStart = 256;
  if (file.size() < kShortestStart) {
    fail(ErrorKind::bad_model, "{} is incomplete: it has only {} bytes. Download it again.", file.path().string(),
         file.size());
  }
  FileCursor cursor(file);
  const std::string_view start = cursor.bytes(std::min<std::uint64_t>(file.size(), kLongestStart), "the header");
  if (start.starts_with("lmgg")) return FileKind::ggml;
  // safetensors starts with the 64-bit length of a JSON object, followed by the object.
  if (start.substr(4).starts_with("\0\0\0\0{"sv)) return FileKind::safetensors;
  // CTranslate2 starts with a small 32-bit version and a small 16-bit length, followed by a class name.
  if (start.substr(1).starts_with("\0\0\0"sv) && start[5] == 0 && start[6] >= 'A' && start[6] <= 'Z') {
    return FileKind::ctranslate2;
  }
  fail(ErrorKind::bad_model, "{} is not a model that fluister reads: {}", file.path().string(),
       explain_unknown_file(start));
}

std::optional<std::filesystem::path> find_file(const std::filesystem::path& folder,
                                               std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    std::error_code unreadable;
    if (std::filesystem::exists(folder / name, unreadable)) return folder / name;
  }
  return std::nullopt;
}

}  // namespace fluister
