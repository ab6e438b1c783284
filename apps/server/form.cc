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

Refusal bad_form(const std::string& message) { return {400, "invalid_form", message}; }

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

Form::~Form() {
  std::error_code ignored;
  if (!file_.empty()) fs::remove(file_, ignored);
}

void Form::read(const Request& request, Response& response, const httplib::ContentReader& reader, UploadFolder& folder,
                std::uint64_t limit) {
  if (!request.is_multipart_form_data())
    throw bad_form("The request must be a form of the type multipart/form-data, as curl sends with -F file=@FILE.");
  std::ofstream stream;
  std::string* field = nullptr;  // Null while the file is being read.
  std::uint64_t file_bytes = 0;
  std::size_t field_bytes = 0;
  std::size_t voice_bytes = 0;
  bool is_voice = false;
  const auto check_stream = [&] {
    if (!stream) throw Refusal(507, "disk_full", "The server cannot store the upload. Make room in its --tmp-dir.");
  };
  const auto count_field = [&](std::size_t bytes) {
    field_bytes += bytes;
    if (field_bytes <= kMaxFieldBytes && fields_.size() <= kMaxFields) return;
    throw bad_form(fmt::format("The fields other than 'file' may have at most {} bytes in total.", kMaxFieldBytes));
  };
  const auto begin_part = [&](const httplib::FormData& part) {
    count_field(part.name.size());
    is_voice = part.name.starts_with(kVoiceField);
    field = part.name == "file" ? nullptr : &fields_.emplace(part.name, "")->second;
    if (field != nullptr) return true;
    if (!file_.empty()) throw bad_form("A request takes one file, but this has several.");
    file_name_ = plain_line(part.filename).empty() ? "The upload" : plain_line(part.filename);
    file_ = folder.new_path() += safe_extension(part.filename);
    stream.open(file_, std::ios::binary);
    check_stream();
    return true;
  };
  const auto take_bytes = [&](const char* bytes, std::size_t count) {
    if (field != nullptr) {
      if (!is_voice) count_field(count);
      voice_bytes += is_voice ? count : 0;
      if (voice_bytes > kMaxVoiceBytes)
        throw bad_form(fmt::format("{} may have at most {} bytes in total.", kVoiceField, kMaxVoiceBytes));
      field->append(bytes, count);
    } else {
      file_bytes += count;
      if (file_bytes > limit) throw too_large(limit);
      stream.write(bytes, static_cast<std::streamsize>(count));
      check_stream();
    }
    return true;
  };
  if (!reader(begin_part, take_bytes)) {
    if (request.is_connection_closed()) throw Error(ErrorKind::cancelled, "The client left.");
    throw response.status == 413 ? too_large(limit) : bad_form("The form is incomplete or malformed.");
  }
  if (stream.is_open()) stream.close();
  check_stream();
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
  if (file_.empty()) throw Refusal(400, "missing_file", "The form has no field 'file'.", "file");
  return file_;
}

}  // namespace fluister::server
