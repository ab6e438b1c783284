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
  // A failure that passes.
  struct Setback {
    std::string path_part;  // It concerns the requests whose path holds this.
    int times = 0;
    int status = 200;  // With 200, the answer breaks off after its first byte.
    std::map<std::string, std::string> headers;
  };

  struct Repository {
    std::string id = "someone/model";
    std::string commit = std::string(40, 'a');
    std::map<std::string, std::string> files;  // Those that end in .safetensors or .bin are in Git LFS.
    std::size_t files_per_page = 1000;

    // Faults. The first five concern the files in Git LFS.
    std::optional<std::string> listed_hash;
    std::optional<std::string> served_contents;
    std::optional<std::size_t> break_after;  // Bytes of each answer.
    std::optional<std::size_t> break_at;     // A place in the file that no answer gets past.
    bool stalls = false;                     // Until the repository is replaced.
    bool ignores_ranges = false;
    std::string redirect_files_to;  // Another endpoint.
    int status = 200;
    std::optional<std::string> page;  // Answers every request.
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

  // Each returns what came since the last call of either.
  std::vector<Request> take_requests();
  std::vector<std::string> take_downloads();

 private:
  struct Server;
  std::unique_ptr<Server> server_;
};

// The files of a Transformers repository, with 200,000 bytes in place of weights.
FakeHub::Repository whisper_repository();

}  // namespace fluister
