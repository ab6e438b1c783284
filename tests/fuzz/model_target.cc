#include <algorithm>
#include <cstring>
#include <fstream>

#include "fluister/error.h"
#include "fuzz/targets.h"
#include "model/model_files.h"
#include "model/parakeet_files.h"
#include "parakeet/parakeet_graphs.h"
#include "parakeet/vocabulary.h"
#include "support/random_model.h"
#include "support/temporary_folder.h"
#include "text/tokenizer.h"
#include "whisper/forward/whisper_graphs.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

// A model file has megabytes of weights and little structure. So an input is a change to a valid file, not a whole
// file.
struct Change {
  std::uint8_t file;
  std::uint8_t cuts;  // If odd, the file ends after the new bytes.
  std::uint8_t offset[3];
};

struct Original {
  fs::path model;
  fs::path path;
  std::string contents;
};

using Originals = std::vector<Original>;

Originals files_in(const TemporaryFolder& folder) {
  Originals found;
  for (const fs::path& path : fs::recursive_directory_iterator(folder.path())) {
    if (fs::is_regular_file(path))
      found.push_back({path.parent_path() == folder.path() ? path : path.parent_path(), path, contents_of(path)});
  }
  std::sort(found.begin(), found.end(), [](const Original& a, const Original& b) { return a.path < b.path; });
  return found;
}

const Originals& parakeet_files() {
  static const TemporaryFolder folder;
  static const Originals files = [] {
    write_parakeet_ggml(folder / "ggml.bin", kQ5Type0);
    write_parakeet_hugging_face(folder / "single");
    return files_in(folder);
  }();
  return files;
}

const Originals& whisper_files() {
  static const TemporaryFolder folder;
  static const Originals files = [] {
    const WhisperCheckpoint checkpoint = random_checkpoint(kNarrowDimensions);
    for (const char* name : {"single", "shards", "ctranslate2", "ctranslate2-text"})
      fs::create_directory(folder / name);
    write_test_model(checkpoint, folder / "ggml.bin", kQ5Type0);
    write_hugging_face(checkpoint, folder / "single");
    write_hugging_face(checkpoint, folder / "shards", {.shards = 2, .vocabulary = "tokenizer.json"});
    write_ctranslate2(checkpoint, folder / "ctranslate2");
    write_ctranslate2(checkpoint, folder / "ctranslate2-text", {.type = "float16", .vocabulary = "vocabulary.txt"});
    folder.write("single/generation_config.json", R"({"alignment_heads": [[0, 0], [1, 0]]})");
    return files_in(folder);
  }();
  return files;
}

void overwrite(const fs::path& path, std::size_t offset, std::string_view bytes, std::size_t size) {
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary).seekp(static_cast<std::streamoff>(offset))
      << bytes;
  fs::resize_file(path, size);
}

void read_last_rows(const Checkpoint& checkpoint) {
  for (const auto& [name, tensor] : checkpoint.tensors) {
    std::vector<float> row(tensor->columns());
    tensor->read_rows(tensor->rows() - 1, row);
  }
}

void open_parakeet(const fs::path& path) {
  const parakeet::ParakeetCheckpoint checkpoint = parakeet::open_checkpoint(path);
  read_last_rows(checkpoint);
  parakeet::build_graphs(checkpoint);
  parakeet::Vocabulary(checkpoint.pieces).foreign_to(0);
}

// Opens a model and does everything that relies on the reader's checks, except running it.
bool open(const fs::path& path) {
  try {
    if (parakeet::is_parakeet(path)) {
      open_parakeet(path);
      return true;
    }
    WhisperCheckpoint checkpoint = open_whisper_checkpoint(path);
    read_last_rows(checkpoint);
    const WhisperGraphs graphs(checkpoint);
    const Tokenizer tokenizer(std::move(checkpoint.vocabulary), checkpoint.dimensions.vocabulary_size);
    tokenizer.spell(tokenizer.non_speech_tokens());
    return true;
  } catch (const Error&) {
    return false;
  }
}

template <const Originals& (*Files)()>
bool read_model_input(std::string_view input) {
  Change change{};
  if (input.size() < sizeof change) return false;
  std::memcpy(&change, input.data(), sizeof change);
  input.remove_prefix(sizeof change);
  const auto& [model, path, contents] = Files()[change.file % Files().size()];
  const std::size_t offset = (change.offset[0] | change.offset[1] << 8 | change.offset[2] << 16) % contents.size();
  const bool cuts = change.cuts % 2 == 1;
  overwrite(path, offset, input, std::max(offset + input.size(), cuts ? 0 : contents.size()));
  const bool accepted = open(model);
  overwrite(path, offset, std::string_view(contents).substr(offset, cuts ? std::string::npos : input.size()),
            contents.size());
  return accepted;
}

// The seeds cover both ends of each file and the bytes around tensors' names. They leave the file unchanged.
template <const Originals& (*Files)()>
std::vector<std::string> model_seeds() {
  constexpr std::size_t kLength = 160;
  std::vector<std::string> all;
  for (std::size_t file = 0; file < Files().size(); ++file) {
    const std::string& contents = Files()[file].contents;
    const auto add = [&](std::size_t offset, std::size_t length) {
      all.push_back(std::string{static_cast<char>(file), 0} + bytes_of(offset).substr(0, 3) +
                    contents.substr(offset, length));
    };
    add(0, contents.size() < 1000 ? contents.size() : kLength);
    add(contents.size() - std::min(contents.size(), kLength), kLength);
    for (const char* name : {"conv1", "embed", "num_heads", "_scale", "<unk>", "num_batches"}) {
      if (const std::size_t at = contents.rfind(name); at != std::string::npos)
        add(at - std::min(at, kLength / 3), kLength);
    }
  }
  return all;
}

}  // namespace

const FuzzTarget kModelTarget = {read_model_input<whisper_files>, model_seeds<whisper_files>};
const FuzzTarget kParakeetTarget = {read_model_input<parakeet_files>, model_seeds<parakeet_files>};

}  // namespace fluister
