#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/hub.h"
#include "hub/documents.h"
#include "hub/http.h"

namespace fluister::hub {

class GrowingFile;

// The top folder of a repository on the hub, at the commit that was newest when this was made.
class RemoteRepository {
 public:
  // `options` must outlive it.
  RemoteRepository(std::string id, const HubOptions& options);

  // The commit, and the hash of a file, are safe to use as file names.
  const std::string& commit() const { return commit_; }
  const RemoteFile& file(std::string_view name) const;
  std::set<std::string> file_names() const;

  // `destination` appears whole and checked, or not at all. One process at a time may download to it.
  void download(const RemoteFile& file, const std::filesystem::path& destination);

 private:
  struct Page {
    std::string body;
    std::string next_query;  // Empty on the last page.
  };

  Response send(const Request& request);
  Page get_page(const std::string& path);
  void list_files();
  void fill(GrowingFile& partial, const RemoteFile& file);
  // Returns when the request that got `response` should be sent again, and throws if it should not.
  // `retries` counts those made in a row.
  void prepare_retry(const Response& response, int& retries);
  [[noreturn]] void fail_request(const Response& response) const;
  [[noreturn]] void fail_answer() const;

  std::string id_;
  const HubOptions& options_;
  HttpClient client_;
  bool hub_has_answered_ = false;
  bool token_dropped_ = false;
  std::string commit_;
  std::vector<RemoteFile> files_;
};

}  // namespace fluister::hub
