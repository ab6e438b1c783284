#include "hub/fake_hub.h"

extern "C" {
#include <libavutil/hash.h>
}
#include <fmt/ranges.h>
#include <httplib.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <random>
#include <thread>
#include <utility>

namespace fluister {
namespace {

bool is_large(const std::string& name) { return name.ends_with(".safetensors") || name.ends_with(".bin"); }

std::string digest(const char* algorithm, const std::string& bytes) {
  AVHashContext* context = nullptr;
  av_hash_alloc(&context, algorithm);
  av_hash_init(context);
  av_hash_update(context, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  std::array<std::uint8_t, 2 * AV_HASH_MAX_SIZE + 1> digits{};
  av_hash_final_hex(context, digits.data(), digits.size());
  av_hash_freep(&context);
  return reinterpret_cast<const char*>(digits.data());
}

std::string tree_entry(const FakeHub::Repository& repository, const std::string& name, const std::string& contents) {
  const std::string git_hash = digest("SHA160", fmt::format("blob {}{}{}", contents.size(), '\0', contents));
  const std::string large = fmt::format(R"(,"lfs":{{"oid":"{}","size":{}}})",
                                        repository.listed_hash.value_or(digest("SHA256", contents)), contents.size());
  return fmt::format(R"({{"type":"file","oid":"{}","size":{},"path":"{}"{}}})", git_hash, contents.size(), name,
                     is_large(name) ? large : "");
}

void send_tree(const FakeHub::Repository& repository, const httplib::Request& request, httplib::Response& response) {
  std::vector<std::string> entries = {R"({"type":"directory","oid":"0","size":0,"path":"onnx"})"};
  for (const auto& [name, contents] : repository.files) entries.push_back(tree_entry(repository, name, contents));
  const std::size_t first = request.has_param("cursor") ? std::stoul(request.get_param_value("cursor")) : 0;
  const std::size_t end = std::min(first + repository.files_per_page, entries.size());
  if (end < entries.size()) {
    response.set_header("Link", fmt::format("<http://{}{}?cursor={}>; rel=\"next\"", request.get_header_value("Host"),
                                            request.path, end));
  }
  response.set_content(fmt::format("[{}]", fmt::join(&entries[first], entries.data() + end, ",")), "application/json");
}

void send_file(const FakeHub::Repository& repository, const std::string& name, std::size_t first,
               httplib::Response& response) {
  const std::string& listed = repository.files.at(name);
  const std::string contents = is_large(name) ? repository.served_contents.value_or(listed) : listed;
  if (repository.ignores_ranges) first = 0;
  if (first >= contents.size()) {
    response.status = 416;
    return;
  }
  if (first > 0) {
    response.status = 206;
    response.set_header("Content-Range", fmt::format("bytes {}-{}/{}", first, contents.size() - 1, contents.size()));
  }
  std::size_t end = contents.size();
  if (is_large(name))
    end = std::min({end, first + repository.break_after.value_or(end), repository.break_at.value_or(end)});
  response.set_content_provider(contents.size() - first, "application/octet-stream",
                                [contents, first, end](std::size_t, std::size_t, httplib::DataSink& sink) {
                                  if (end > first) sink.write(&contents[first], end - first);
                                  return end == contents.size();
                                });
}

void send_setback(const FakeHub::Setback& setback, httplib::Response& response) {
  response.status = setback.status;
  for (const auto& [name, value] : setback.headers) response.set_header(name, value);
  if (setback.status != 200) return;
  response.set_content_provider(100, "application/json", [](std::size_t, std::size_t, httplib::DataSink& sink) {
    sink.write("[", 1);
    return false;
  });
}

}  // namespace

struct FakeHub::Server {
  void answer(const httplib::Request& request, httplib::Response& response) {
    const auto first_byte = static_cast<std::size_t>(request.ranges.empty() ? 0 : request.ranges.front().first);
    // httplib would otherwise apply the range to whatever is answered.
    const_cast<httplib::Request&>(request).ranges.clear();
    std::unique_lock lock(mutex);
    requests.push_back({request.path, request.get_header_value("Authorization"), first_byte});
    // Hugging Face has the file's name in the path, and ModelScope in the query.
    const std::string files = fmt::format("/{}/resolve/{}/", repository.id, repository.commit);
    std::string name = request.path.starts_with(files) ? request.path.substr(files.size()) : "";
    if (request.path == "/api/v1/models/" + repository.id + "/repo" &&
        request.get_param_value("Revision") == repository.commit)
      name = request.get_param_value("FilePath");
    replaced.wait(lock, [&] { return !repository.stalls || !is_large(name); });

    const std::string api = "/api/models/" + repository.id;
    response.status = repository.status;
    if (repository.refuses_tokens && request.has_header("Authorization")) {
      response.status = 401;
    } else if (repository.setback.times > 0 && request.path.find(repository.setback.path_part) != std::string::npos) {
      --repository.setback.times;
      send_setback(repository.setback, response);
    } else if (repository.page || repository.status != 200) {
      response.set_content(repository.page.value_or("Refused"), "text/html");
    } else if (request.path == api + "/revision/main") {
      response.set_content(fmt::format(R"({{"sha":"{}"}})", repository.commit), "application/json");
    } else if (request.path == api + "/tree/" + repository.commit) {
      send_tree(repository, request, response);
    } else if (!repository.files.contains(name)) {
      response.status = 404;
    } else if (!repository.redirect_files_to.empty()) {
      response.set_redirect(repository.redirect_files_to + request.path);
    } else {
      send_file(repository, name, first_byte, response);
    }
  }

  httplib::Server http;
  int port = 0;
  std::thread listener;
  std::mutex mutex;
  std::condition_variable replaced;
  Repository repository;
  std::vector<Request> requests;
};

FakeHub::FakeHub() : server_(std::make_unique<Server>()) {
  server_->http.Get(".*", [this](const auto& request, auto& response) { server_->answer(request, response); });
  server_->http.set_tcp_nodelay(true);
  server_->port = server_->http.bind_to_any_port("127.0.0.1");
  if (server_->port < 0) throw std::runtime_error("Cannot listen on 127.0.0.1.");
  server_->listener = std::thread([this] { server_->http.listen_after_bind(); });
  while (!server_->http.is_running()) std::this_thread::yield();
}

FakeHub::~FakeHub() {
  serve({});
  server_->http.stop();
  server_->listener.join();
}

std::string FakeHub::endpoint() const { return fmt::format("http://127.0.0.1:{}", server_->port); }

void FakeHub::serve(const Repository& repository) {
  const std::lock_guard lock(server_->mutex);
  server_->repository = repository;
  server_->replaced.notify_all();
}

std::vector<FakeHub::Request> FakeHub::take_requests() {
  const std::lock_guard lock(server_->mutex);
  return std::exchange(server_->requests, {});
}

std::vector<std::string> FakeHub::take_downloads() {
  std::vector<std::string> names;
  for (const Request& request : take_requests()) {
    if (!request.path.starts_with("/api/")) names.push_back(request.path.substr(request.path.rfind('/') + 1));
  }
  return names;
}

FakeHub::Repository whisper_repository() {
  std::string weights(200'000, '\0');
  std::mt19937 random(1);
  for (char& byte : weights) byte = static_cast<char>(random());
  return {.files = {{"README.md", "About"},
                    {"config.json", R"({"model_type": "whisper"})"},
                    {"generation_config.json", R"({"generation": 1})"},
                    {"model.safetensors", weights},
                    {"pytorch_model.bin", "pickle"},
                    {"tokenizer.json", R"({"tokenizer": 1})"},
                    {"vocab.json", R"({"vocabulary": 1})"}}};
}

}  // namespace fluister
