#pragma once

#include <atomic>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/multipart_parser.h"
#include "server/replies.h"

namespace fluister::server {

// A temporary folder for uploads that only this user can read. The destructor removes it.
class UploadFolder {
 public:
  // Creates the folder in `parent`, or in the system's temporary folder if `parent` is empty.
  explicit UploadFolder(const std::filesystem::path& parent);
  UploadFolder(const UploadFolder&) = delete;
  UploadFolder& operator=(const UploadFolder&) = delete;
  ~UploadFolder();

  std::filesystem::path new_path();

 private:
  std::filesystem::path path_;
  std::atomic<std::uint64_t> count_ = 0;
};

// The field for samples of known voices, which may be larger than other fields.
inline constexpr const char* kVoiceField = "known_speaker_references";

Refusal too_large(std::uint64_t limit);

// Where forms are kept, and how much room they have.
struct FormStorage {
  UploadFolder& folder;
  std::uint64_t max_file_bytes;
  Budget& disk;
  Budget& memory;
};

// The fields of a multipart request. One field is streamed to disk, and the destructor removes that file.
class Form {
 public:
  Form(const Request& request, const char* file_field, const FormStorage& storage);
  Form(const Form&) = delete;
  Form& operator=(const Form&) = delete;
  ~Form();

  // Takes the next bytes of the request's body. Call finish() after the last.
  void add(std::string_view bytes);
  void finish();

  // The last value of the field. None if that value is empty, because HTML forms also send the fields that were left
  // blank.
  std::optional<std::string> find(const std::string& name) const;
  bool is_blank(const std::string& name) const { return fields_.contains(name) && !find(name); }
  // The values of NAME and NAME[].
  std::vector<std::string> list(const std::string& name) const;

  // The path of the uploaded file. Throws a Refusal if the form has no file.
  const std::filesystem::path& file() const;
  const std::string& file_name() const { return file_name_; }

 private:
  void begin_part(const std::string& name, const std::string& file_name);
  void take_bytes(std::string_view bytes);
  void count_field(std::size_t bytes);
  void check_stream() const;

  const char* file_field_;
  FormStorage storage_;
  MultipartParser parser_;
  Budget::Share on_disk_{storage_.disk};
  Budget::Share in_memory_{storage_.memory};
  std::ofstream stream_;
  std::string* field_ = nullptr;  // The field that is being read. Null for the file.
  bool is_voice_ = false;
  std::uint64_t body_bytes_ = 0;
  std::uint64_t file_bytes_ = 0;
  std::size_t field_bytes_ = 0;
  std::size_t voice_bytes_ = 0;
  std::multimap<std::string, std::string> fields_;
  std::filesystem::path file_;
  std::string file_name_;
};

}  // namespace fluister::server
