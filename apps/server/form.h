#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/replies.h"

namespace fluister::server {

// A folder that only this user can read, for as long as the server runs.
class UploadFolder {
 public:
  // In `parent`, or in the system's temporary folder if that is empty.
  explicit UploadFolder(const std::filesystem::path& parent);
  UploadFolder(const UploadFolder&) = delete;
  UploadFolder& operator=(const UploadFolder&) = delete;
  ~UploadFolder();

  std::filesystem::path new_path();

 private:
  std::filesystem::path path_;
  std::atomic<std::uint64_t> count_ = 0;
};

Refusal too_large(std::uint64_t limit);

// A request's fields. The one called "file" goes to the disk, and is removed with the form.
class Form {
 public:
  Form() = default;
  Form(const Form&) = delete;
  Form& operator=(const Form&) = delete;
  ~Form();

  void read(const Request& request, Response& response, const httplib::ContentReader& reader, UploadFolder& folder,
            std::uint64_t limit);

  // Its last value. None if that is empty, as forms send what was not filled in.
  std::optional<std::string> find(const std::string& name) const;
  bool is_blank(const std::string& name) const { return fields_.contains(name) && !find(name); }
  // The values of NAME and NAME[].
  std::vector<std::string> list(const std::string& name) const;

  // Throws if there is none.
  const std::filesystem::path& file() const;
  const std::string& file_name() const { return file_name_; }

 private:
  std::multimap<std::string, std::string> fields_;
  std::filesystem::path file_;
  std::string file_name_;
};

}  // namespace fluister::server
