#include "server/transcript_reader.h"

#include <fstream>

#include "fluister/output.h"
#include "server/replies.h"

namespace fluister::server {
namespace {

constexpr std::uintmax_t kMaxTranscriptBytes = 32'000'000;

}  // namespace

Transcript read_transcript(const std::filesystem::path& path) try {
  if (std::filesystem::file_size(path) > kMaxTranscriptBytes)
    throw Refusal(413, "file_too_large", fmt::format("A transcript may have at most {} bytes.", kMaxTranscriptBytes),
                  "file");
  std::ifstream file(path, std::ios::binary);
  return parse_transcript(std::string(std::istreambuf_iterator<char>(file), {}), "The file");
} catch (const Error& error) {
  throw Refusal(400, "invalid_transcript", error.what(), "file");
}

}  // namespace fluister::server
