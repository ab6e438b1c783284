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

// The top folder of a repository on the hub, pinned to the commit that was newest when this object was created.
//
// A file is downloaded to DESTINATION.incomplete, checked against its listed size and hash, and then renamed. A later
// run continues an incomplete file with a range request. If a continued file has the wrong hash, it is downloaded once
// more from the start, because the damage may be in the old part.
//
// Failed requests are retried as retry_policy.h decides, at most HubOptions::retries times in a row. A download that
// got further than ever before resumes at once and resets that count, so a large file finishes on a bad connection. If
// the hub refuses the token that huggingface_hub stored, the request is repeated without a token.
class RemoteRepository {
 public:
  // `options` must outlive this object.
  RemoteRepository(std::string id, const HubOptions& options);
  // A repository whose files the caller already knows, so nothing is listed. A file's address is `file_prefix` and its
  // name.
  RemoteRepository(std::string id, std::string file_prefix, const HubOptions& options);

  // The commit, and the hash of a file, are safe to use as file names.
  const std::string& commit() const { return commit_; }
  const RemoteFile& file(std::string_view name) const;
  std::set<std::string> file_names() const;

  // `destination` appears complete and verified, or not at all. The caller must hold the blob's lock.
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
  // Waits until the request that got `response` should be sent again, or throws if it should not be retried. `retries`
  // counts consecutive retries.
  void prepare_retry(const Response& response, int& retries);
  [[noreturn]] void fail_request(const Response& response) const;
  [[noreturn]] void fail_answer() const;

  std::string id_;
  const HubOptions& options_;
  HttpClient client_;
  bool hub_has_answered_ = false;
  bool token_dropped_ = false;
  std::string commit_;
  std::string file_prefix_;
  std::vector<RemoteFile> files_;
};

}  // namespace fluister::hub
