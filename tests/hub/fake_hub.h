#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fluister {

// A model hub on 127.0.0.1, with one repository.
class FakeHub {
 public:
  // A temporary failure.
  struct Setback {
    std::string path_part;  // The failure applies to requests whose path contains this.
    int times = 0;
    int status = 200;  // With 200, the response is cut off after its first byte.
    std::map<std::string, std::string> headers;
  };

  struct Repository {
    std::string id = "someone/model";
    std::string commit = std::string(40, 'a');
    std::map<std::string, std::string> files;  // Those that end in .safetensors or .bin are in Git LFS.
    std::size_t files_per_page = 1000;

    // Faults to inject. The first five apply only to files in Git LFS.
    std::optional<std::string> listed_hash;
    std::optional<std::string> served_contents;
    std::optional<std::size_t> break_after;  // Cuts off each response after this many bytes.
    std::optional<std::size_t> break_at;     // Cuts off each response at this offset in the file.
    bool stalls = false;                     // Sends nothing more until the repository is replaced.
    bool ignores_ranges = false;
    std::string redirect_files_to;  // Another endpoint.
    int status = 200;
    std::optional<std::string> page;  // If set, every request gets this page.
    Setback setback;
    bool refuses_tokens = false;  // With HTTP 401.
  };

  struct Request {
    std::string path;
    std::string authorization;
    std::uint64_t first_byte = 0;
  };

  FakeHub();
  ~FakeHub();

  std::string endpoint() const;
  void serve(const Repository& repository);

  // Both return the requests that arrived since the last call of either.
  std::vector<Request> take_requests();
  std::vector<std::string> take_downloads();

 private:
  struct Server;
  std::unique_ptr<Server> server_;
};

// The files of a Transformers repository, with 200,000 bytes in place of weights.
FakeHub::Repository whisper_repository();

}  // namespace fluister
