#include "whisper/formats/vocabulary.h"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "checkpoint/file_kind.h"
#include "checkpoint/model_errors.h"
#include "whisper/formats/tensor_layout.h"

namespace fluister {
namespace {

constexpr std::uint64_t kLargestFile = std::uint64_t{32} << 20;

// GPT-2's alphabet: a byte that is a visible Latin-1 character is written as that character, and the other 68 bytes
// as U+0100 and up, in order. This gives the byte of each code point, or -1.
constexpr auto kByteOfCharacter = [] {
  std::array<std::int16_t, 256 + 68> table{};
  int next_substitute = 256;
  for (std::int16_t byte = 0; byte < 256; ++byte) {
    const bool visible = (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
    table[byte] = visible ? byte : std::int16_t{-1};
    if (!visible) table[next_substitute++] = byte;
  }
  return table;
}();

// Collects the ordinary tokens of one file, in any order.
class TokenTable {
 public:
  TokenTable(std::filesystem::path path, int vocabulary_size)
      : path_(std::move(path)), tokens_(ordinary_token_count(vocabulary_size)) {}

  void add(std::uint64_t id, std::string_view spelling) {
    if (spelling == "<|endoftext|>" && id != tokens_.size()) {
      fail(ErrorKind::bad_model,
           "{} does not fit its model: end of text is token {} but should be {}. Use the model's own tokenizer files.",
           path_.string(), id, tokens_.size());
    }
    if (id < tokens_.size()) tokens_[id] = bytes_of(id, spelling);
  }

  std::vector<std::string> finish() {
    // Multilingual models have one more ordinary token, which is empty. A file may leave it out.
    for (int id = 0; id < ordinary_token_count(kEnglishVocabularySize); ++id) {
      if (tokens_[id].empty()) {
        fail(ErrorKind::bad_model, "{} is incomplete: it lacks token {}. Download it again.", path_.string(), id);
      }
    }
    return std::move(tokens_);
  }

 private:
  std::string bytes_of(std::uint64_t id, std::string_view spelling) const {
    const bool is_text = utf8::is_valid(spelling.begin(), spelling.end());
    std::string bytes;
    for (auto next = spelling.begin(); next != spelling.end();) {
      const std::size_t character = is_text ? utf8::unchecked::next(next) : kByteOfCharacter.size();
      if (character >= kByteOfCharacter.size() || kByteOfCharacter[character] < 0) {
        fail_damaged(path_, fmt::format("token {} is not written in Whisper's byte alphabet", id));
      }
      bytes.push_back(static_cast<char>(kByteOfCharacter[character]));
    }
    return bytes;
  }

  std::filesystem::path path_;
  std::vector<std::string> tokens_;
};

// A SAX handler that finds the tokens. Building a JSON tree would take several times as long. `keys` is the path to the
// tokens, which are either an object of ids or an array of spellings. Parsing stops after them.
class TokenFinder final : public nlohmann::json::json_sax_t {
 public:
  TokenFinder(TokenTable& table, std::vector<std::string_view> keys) : table_(table), keys_(std::move(keys)) {}

  bool found_all() const { return found_all_; }

  bool key(std::string& text) override {
    key_ = text;
    return true;
  }
  bool number_unsigned(std::uint64_t id) override {
    if (among_tokens()) table_.add(id, key_);
    return true;
  }
  bool string(std::string& text) override {
    if (among_tokens()) table_.add(next_id_++, text);
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  bool among_tokens() const { return depth_ == keys_.size() + 1 && depth_on_path_ == depth_; }

  bool enter() {
    const bool follows_path = depth_ == 0 || (depth_ <= keys_.size() && key_ == keys_[depth_ - 1]);
    if (depth_on_path_ == depth_ && follows_path) ++depth_on_path_;
    ++depth_;
    return true;
  }

  bool leave() {
    found_all_ = among_tokens();
    depth_on_path_ = std::min(depth_on_path_, --depth_);
    return !found_all_;
  }

  TokenTable& table_;
  std::vector<std::string_view> keys_;
  std::string key_;
  std::size_t depth_ = 0;
  std::size_t depth_on_path_ = 0;
  std::uint64_t next_id_ = 0;
  bool found_all_ = false;
};

void add_json(TokenTable& table, const std::string& text, const std::filesystem::path& path) {
  std::vector<std::string_view> keys;
  if (path.filename() == "tokenizer.json") keys = {"model", "vocab"};
  TokenFinder finder(table, std::move(keys));
  nlohmann::json::sax_parse(text, &finder);
  if (!finder.found_all()) {
    fail(ErrorKind::bad_model,
         "{} is incomplete, or not a vocabulary: it has no whole list of tokens in JSON. "
         "Download it again.",
         path.string());
  }
}

void add_lines(TokenTable& table, std::string_view text) {
  for (std::uint64_t id = 0; !text.empty(); ++id) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    table.add(id, line);
  }
}

}  // namespace

void read_vocabulary(WhisperCheckpoint& checkpoint, const std::filesystem::path& folder) {
  const auto path = find_file(folder, {"vocab.json", "vocabulary.json", "vocabulary.txt", "tokenizer.json"});
  if (!path) {
    fail(ErrorKind::bad_model,
         "{} has no vocabulary. Copy tokenizer.json or vocab.json into it, from the model that it was made from.",
         folder.string());
  }
  const std::string text = read_file(*path, kLargestFile);
  TokenTable table(*path, checkpoint.dimensions.vocabulary_size);
  if (path->extension() == ".txt") {
    add_lines(table, text);
  } else {
    add_json(table, text, *path);
  }
  checkpoint.vocabulary = table.finish();
  checkpoint.files.push_back(*path);
}

}  // namespace fluister
