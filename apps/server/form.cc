#include "server/form.h"

#include <algorithm>
#include <fstream>
#include <random>

#include "fluister/output.h"

namespace fluister::server {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxFieldBytes = 1 << 16;  // The limit for all fields together, except the file and the voices.
constexpr std::size_t kMaxVoiceBytes = 16 << 20;
constexpr std::size_t kMaxFields = 1000;
// What a body may have beside its file.
constexpr std::uint64_t kMaxOtherBytes = kMaxVoiceBytes + (1 << 20);

// Keeps the extension, because FFmpeg recognizes some formats by it. No other part of the client's file name is used in
// a path.
std::string safe_extension(std::string_view name) {
  const std::string_view letters = name.substr(name.rfind('.') + 1);
  const auto is_plain = [](unsigned char letter) { return letter < 128 && std::isalnum(letter) != 0; };
  const bool is_safe = !letters.empty() && letters.size() <= 8 && std::all_of(letters.begin(), letters.end(), is_plain);
  return is_safe ? fmt::format(".{}", letters) : "";
}

}  // namespace

UploadFolder::UploadFolder(const fs::path& parent) {
  std::random_device random;
  std::error_code error;
  const fs::path base = parent.empty() ? fs::temp_directory_path(error) : parent;
  path_ = base / fmt::format("fluister-{:08x}{:08x}", random(), random());
  if (!error && fs::create_directory(path_, error)) fs::permissions(path_, fs::perms::owner_all, error);
  if (!error) return;
  throw Error(ErrorKind::file, fmt::format("Cannot make a folder for uploads in {}: {}. Name another with --tmp-dir.",
                                           base.empty() ? "the temporary folder" : base.string(), error.message()));
}

UploadFolder::~UploadFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path UploadFolder::new_path() {
  // Recreate the folder if necessary, because systems remove temporary folders that have been idle for days.
  if (fs::create_directory(path_)) fs::permissions(path_, fs::perms::owner_all);
  return path_ / std::to_string(++count_);
}

Refusal too_large(std::uint64_t limit) {
  return {413, "file_too_large",
          fmt::format("The upload is over this server's limit of {:g} MB (--max-upload).",
                      static_cast<double>(limit) / 1e6),
          "file"};
}

Form::Form(const Request& request, const char* file_field, const FormStorage& storage)
    : file_field_(file_field),
      storage_(storage),
      parser_(request.header("Content-Type"),
              {[this](const std::string& name, const std::string& file_name) { begin_part(name, file_name); },
               [this](std::string_view bytes) { take_bytes(bytes); }}) {
  if (request.content_length > storage.max_file_bytes + kMaxOtherBytes) throw too_large(storage.max_file_bytes);
}

Form::~Form() {
  stream_.close();
  std::error_code ignored;
  if (!file_.empty()) fs::remove(file_, ignored);
}

void Form::add(std::string_view bytes) {
  body_bytes_ += bytes.size();
  if (body_bytes_ > storage_.max_file_bytes + kMaxOtherBytes) throw too_large(storage_.max_file_bytes);
  parser_.add(bytes);
}

void Form::finish() {
  parser_.finish();
  if (stream_.is_open()) stream_.close();
  check_stream();
}

void Form::check_stream() const {
  if (!stream_) throw Refusal(507, "disk_full", "The server cannot store the upload. Make room in its --tmp-dir.");
}

void Form::count_field(std::size_t bytes) {
  field_bytes_ += bytes;
  if (field_bytes_ <= kMaxFieldBytes && fields_.size() <= kMaxFields) return;
  throw bad_form(
      fmt::format("The fields other than '{}' may have at most {} bytes in total.", file_field_, kMaxFieldBytes));
}

void Form::begin_part(const std::string& name, const std::string& file_name) {
  count_field(name.size());
  is_voice_ = name.starts_with(kVoiceField);
  field_ = name == file_field_ ? nullptr : &fields_.emplace(name, "")->second;
  if (field_ != nullptr) return;
  if (!file_.empty()) throw bad_form("A request takes one file, but this has several.");
  file_name_ = plain_line(file_name).empty() ? "The upload" : plain_line(file_name);
  file_ = storage_.folder.new_path() += safe_extension(file_name);
  stream_.open(file_, std::ios::binary);
  check_stream();
}

void Form::take_bytes(std::string_view bytes) {
  if (field_ == nullptr) {
    file_bytes_ += bytes.size();
    if (file_bytes_ > storage_.max_file_bytes) throw too_large(storage_.max_file_bytes);
    on_disk_.grow(bytes.size());
    stream_.write(bytes.data(), std::ssize(bytes));
    return check_stream();
  }
  if (!is_voice_) count_field(bytes.size());
  voice_bytes_ += is_voice_ ? bytes.size() : 0;
  if (voice_bytes_ > kMaxVoiceBytes)
    throw bad_form(fmt::format("{} may have at most {} bytes in total.", kVoiceField, kMaxVoiceBytes));
  in_memory_.grow(bytes.size());
  *field_ += bytes;
}

std::optional<std::string> Form::find(const std::string& name) const {
  const auto [first, end] = fields_.equal_range(name);
  return first == end || std::prev(end)->second.empty() ? std::nullopt : std::optional(std::prev(end)->second);
}

std::vector<std::string> Form::list(const std::string& name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : fields_) {
    if ((key == name || key == name + "[]") && !value.empty()) values.push_back(value);
  }
  return values;
}

const fs::path& Form::file() const {
  if (file_.empty())
    throw Refusal(400, "missing_file", fmt::format("The form has no field '{}'.", file_field_), file_field_);
  return file_;
}

}  // namespace fluister::server
