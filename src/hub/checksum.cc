#include "hub/checksum.h"

extern "C" {
#include <libavutil/hash.h>
}

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "base/errors.h"
#include "base/files.h"
#include "hub/names.h"

namespace fluister::hub {
namespace {

class Hash {
 public:
  explicit Hash(const char* algorithm) {
    if (av_hash_alloc(&context_, algorithm) < 0) fail(ErrorKind::out_of_memory, "No memory for {}.", algorithm);
    av_hash_init(context_);
  }
  Hash(const Hash&) = delete;
  Hash& operator=(const Hash&) = delete;
  ~Hash() { av_hash_freep(&context_); }

  void add(std::span<const std::byte> bytes) {
    av_hash_update(context_, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  }

  std::string finish() {
    std::array<char, 2 * AV_HASH_MAX_SIZE + 1> digits{};
    av_hash_final_hex(context_, reinterpret_cast<std::uint8_t*>(digits.data()), digits.size());
    return digits.data();
  }

 private:
  AVHashContext* context_ = nullptr;
};

}  // namespace

bool has_contents(const std::filesystem::path& path, const RemoteFile& expected, const HubOptions& options) {
  const std::int64_t size = stamp_of_file(path).size;
  if (!std::cmp_equal(size, expected.size)) return false;

  const bool git_object = expected.hash.size() == kSha1Digits;
  Hash hash(git_object ? "SHA160" : "SHA256");
  if (git_object) {
    const std::string header = fmt::format("blob {}", expected.size) + '\0';
    hash.add(std::as_bytes(std::span(header)));
  }
  const InputFile file(path);
  std::vector<std::byte> buffer(1 << 20);
  for (std::uint64_t done = 0; done < expected.size; done += buffer.size()) {
    throw_if_cancelled(options.cancellation);
    if (options.on_progress) {
      options.on_progress({DownloadProgress::Stage::checking, expected.name, done, expected.size});
    }
    const auto piece = std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), expected.size - done));
    file.read(done, piece);
    hash.add(piece);
  }
  return hash.finish() == expected.hash;
}

}  // namespace fluister::hub
