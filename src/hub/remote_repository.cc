#include "hub/remote_repository.h"

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "hub/checksum.h"
#include "hub/names.h"
#include "hub/retry_policy.h"
#include "hub/shared_files.h"

namespace fluister::hub {
namespace {

constexpr std::size_t kMaxPageBytes = 16 << 20;
constexpr int kMaxPages = 100;

// Returns the query in `<https://host/path?query>; rel="next"`. The host is ignored, because the token must not be sent
// to another host.
std::string query_of_next_page(std::string_view link) {
  const std::size_t end = link.find(">; rel=\"next\"");
  const std::size_t start = link.rfind('?', end);
  return end == link.npos || start == link.npos ? std::string() : std::string(link.substr(start, end - start));
}

// An endpoint may hold a password, which must stay out of messages.
std::string without_credentials(std::string_view endpoint) {
  return std::string(endpoint.substr(endpoint.rfind('@') + 1));
}

void require_space(const RemoteFile& file, const GrowingFile& partial) {
  std::error_code unknown;
  const std::filesystem::space_info space = std::filesystem::space(partial.path(), unknown);
  const std::uint64_t needed = file.size - partial.size();
  if (unknown || space.capacity == 0 || space.available >= needed) return;
  fail(ErrorKind::file, "{} needs {} MB, but {} has {} MB free. Make room, or set HF_HUB_CACHE to another folder.",
       file.name, needed / 1'000'000 + 1, partial.path().parent_path().string(), space.available / 1'000'000);
}

}  // namespace

RemoteRepository::RemoteRepository(std::string id, const HubOptions& options)
    : id_(std::move(id)), options_(options), client_(options) {
  commit_ = parse_commit(get_page(fmt::format("/api/models/{}/revision/main", id_)).body).value_or("");
  if (!is_hash(commit_, kSha1Digits)) fail_answer();
  file_prefix_ = fmt::format("/{}/resolve/{}/", id_, commit_);
  list_files();
}

RemoteRepository::RemoteRepository(std::string id, std::string file_prefix, const HubOptions& options)
    : id_(std::move(id)), options_(options), client_(options), file_prefix_(std::move(file_prefix)) {}

const RemoteFile& RemoteRepository::file(std::string_view name) const {
  const auto found = std::find_if(files_.begin(), files_.end(), [&](const auto& each) { return each.name == name; });
  if (found == files_.end()) fail(ErrorKind::bad_model, "{} lacks its file {}. Choose another model.", id_, name);
  if (!is_hash(found->hash, kSha1Digits) && !is_hash(found->hash, kSha256Digits)) fail_answer();
  return *found;
}

std::set<std::string> RemoteRepository::file_names() const {
  std::set<std::string> names;
  for (const RemoteFile& each : files_) names.insert(each.name);
  return names;
}

void RemoteRepository::download(const RemoteFile& file, const std::filesystem::path& destination) {
  GrowingFile partial(destination.string() + ".incomplete");
  if (partial.size() > file.size) partial.clear();
  require_space(file, partial);
  while (true) {
    const bool resumed = partial.size() > 0;
    fill(partial, file);
    if (has_contents(partial.path(), file, options_)) break;
    // If the first part came from an earlier run, the damage may be there, so download the whole file again.
    partial.clear();
    if (!resumed) {
      std::filesystem::remove(partial.path());
      fail(ErrorKind::network, "{} of {} arrived damaged: its checksum is wrong. Try again.", file.name, id_);
    }
  }
  partial.move_to(destination);
}

Response RemoteRepository::send(const Request& request) {
  Response response = client_.get(request);
  if (response.status != 0) hub_has_answered_ = true;
  return response;
}

RemoteRepository::Page RemoteRepository::get_page(const std::string& path) {
  Page page;
  const auto collect = [&](std::uint64_t, std::string_view bytes) {
    if (page.body.size() + bytes.size() > kMaxPageBytes) fail_answer();
    page.body += bytes;
  };
  int retries = 0;
  while (true) {
    const Response response = send({.path = path, .on_data = collect});
    if (response.succeeded()) {
      page.next_query = query_of_next_page(response.link);
      return page;
    }
    prepare_retry(response, retries);
    page.body.clear();
  }
}

void RemoteRepository::list_files() {
  std::string query;
  for (int pages = 0; pages < kMaxPages; ++pages) {
    const Page page = get_page(fmt::format("/api/models/{}/tree/{}{}", id_, commit_, query));
    const auto files = parse_files(page.body);
    if (!files) fail_answer();
    files_.insert(files_.end(), files->begin(), files->end());
    query = page.next_query;
    if (query.empty()) return;
  }
  fail_answer();
}

void RemoteRepository::fill(GrowingFile& partial, const RemoteFile& file) {
  const auto report = [&] {
    if (!options_.on_progress) return;
    options_.on_progress({DownloadProgress::Stage::downloading, file.name, partial.size(), file.size});
  };
  const auto store = [&](std::uint64_t offset, std::string_view bytes) {
    if (offset != partial.size()) partial.clear();
    if (partial.size() + bytes.size() > file.size) {
      partial.clear();
      fail(ErrorKind::network, "{} of {} is longer than its listed {} bytes. Try again.", file.name, id_, file.size);
    }
    partial.append(bytes);
    report();
  };
  const std::string path = file_prefix_ + file.name;
  // A broken connection is resumed at once if the attempt got further than all earlier attempts. Comparing with only
  // the previous attempt could loop forever, because a server that ignores ranges starts from the beginning each time.
  std::uint64_t furthest = partial.size();
  int retries = 0;
  while (partial.size() < file.size) {
    report();
    Response response = send({.path = path, .first_byte = partial.size(), .on_data = store});
    if (partial.size() > furthest) {
      furthest = partial.size();
      retries = 0;
      continue;
    }
    if (response.succeeded()) response.failure = fmt::format("{} ends before its listed size", file.name);
    prepare_retry(response, retries);
  }
}

void RemoteRepository::prepare_retry(const Response& response, int& retries) {
  const std::string host = without_credentials(options_.endpoint);
  // The hub refuses a bad token even for a public model.
  if (response.status == 401 && !token_dropped_ && !options_.token.empty() && options_.token == options_.stored_token) {
    say(options_.on_warning,
        "{} refuses your stored Hugging Face token, which may have expired. Trying without it. To renew it, run "
        "`hf auth login`.",
        host);
    client_.drop_token();
    token_dropped_ = true;
    return;
  }
  if (!is_temporary(response, hub_has_answered_) || retries >= options_.retries) fail_request(response);
  const std::optional<std::chrono::seconds> requested = requested_wait(response);
  if (requested > kMaxRequestedWait) {
    fail(ErrorKind::network,
         "Cannot download {}: {} answers HTTP {} and asks for a wait of {} s, but the limit is {} s. Try again later.",
         id_, host, response.status, requested->count(), kMaxRequestedWait.count());
  }
  const std::chrono::milliseconds wait = wait_before_retry(retries, requested, options_.first_retry_wait);
  ++retries;
  const std::string cause =
      !response.failure.empty()
          ? response.failure
          : fmt::format("it answers HTTP {}{}", response.status, response.status == 429 ? ", too many requests" : "");
  say(options_.on_warning, "Cannot download {} from {} yet: {}. Retry {} of {} in {:g} s.", id_, host, cause, retries,
      options_.retries, std::chrono::duration<double>(wait).count());
  sleep_unless_cancelled(wait, options_.cancellation);
}

void RemoteRepository::fail_request(const Response& response) const {
  const std::string host = without_credentials(options_.endpoint);
  if (!response.failure.empty()) {
    fail(ErrorKind::network, "Cannot download {} from {}: {}. Check the connection and run again to resume.", id_, host,
         response.failure);
  }
  // The hub answers 401 for a repository that does not exist, too.
  const bool is_unavailable = response.status == 401 || response.status == 403 || response.status == 404;
  const bool has_token = !options_.token.empty() && !token_dropped_;
  if (is_unavailable && token_dropped_) {
    fail(ErrorKind::network,
         "No model {} is available from {} (HTTP {}), with your stored token or without it. Either the id is wrong, or "
         "the model is private or gated and the token has expired. Check the id, or run `hf auth login`.",
         id_, host, response.status);
  }
  if (response.status == 401 && has_token) {
    fail(ErrorKind::network,
         "Cannot download {}: {} refuses your Hugging Face token, which may have expired. Renew it, or for a public "
         "model set HF_HUB_DISABLE_IMPLICIT_TOKEN=1.",
         id_, host);
  }
  if (response.status == 429) {
    fail(ErrorKind::network, "Cannot download {}: {} has had too many requests from here. Wait five minutes{}.", id_,
         host, has_token ? "" : ", or give a token in HF_TOKEN");
  }
  if (is_unavailable) {
    fail(ErrorKind::network,
         "No model {} is available from {} (HTTP {}). Check the id or path; a private or gated model needs {}.", id_,
         host, response.status, has_token ? "a valid token that may read it" : "a token in HF_TOKEN");
  }
  fail(ErrorKind::network, "Cannot download {}: {} answers HTTP {}. Try again later.", id_, host, response.status);
}

void RemoteRepository::fail_answer() const {
  fail(ErrorKind::network, "Cannot download {}: {} does not answer as a model hub does. Check HF_ENDPOINT and proxies.",
       id_, without_credentials(options_.endpoint));
}

}  // namespace fluister::hub
