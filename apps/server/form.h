#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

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

// The fields of a multipart request. The field "file" is streamed to disk, and the destructor removes that file.
class Form {
 public:
  Form() = default;
  Form(const Form&) = delete;
  Form& operator=(const Form&) = delete;
  ~Form();

  void read(const Request& request, Response& response, const httplib::ContentReader& reader, UploadFolder& folder,
            std::uint64_t limit);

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
  std::multimap<std::string, std::string> fields_;
  std::filesystem::path file_;
  std::string file_name_;
};

}  // namespace fluister::server
