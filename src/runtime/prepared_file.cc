#include "runtime/prepared_file.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/checksum.h"
#include "base/errors.h"
#include "base/memory.h"

namespace fluister {
namespace {

constexpr std::array<char, 16> kSignature = {"fluister-prep-1"};
constexpr std::uint64_t kAlignment = 64;

struct Header {
  std::array<char, 16> signature;
  std::uint64_t directory_size;
  std::uint64_t directory_checksum;

  std::uint64_t first_part() const { return round_up<std::uint64_t>(sizeof(Header) + directory_size, kAlignment); }
};

[[noreturn]] void fail_as_damaged(const InputFile& file) {
  fail(ErrorKind::file, "{} is damaged.", file.path().string());
}

std::uint64_t checksum_of(const PreparedParts& parts, ThreadPool& threads, const Cancellation* cancellation) {
  std::vector<ByteRange> ranges;
  for (const auto& [name, part] : parts) {
    ranges.push_back({part.file ? nullptr : part.bytes.data(), part.bytes.size(), part.file, part.offset});
  }
  return checksum(ranges, threads, cancellation);
}

// Writes in units of one large page. Linux can then cache and map the file with large pages, which makes decoding
// faster.
class PageWriter {
 public:
  explicit PageWriter(AtomicFile& file) : file_(file) {}

  void write(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      if (page_.size() == kLargePage) flush();
      const std::span part = bytes.first(std::min(bytes.size(), kLargePage - page_.size()));
      page_.insert(page_.end(), part.begin(), part.end());
      bytes = bytes.subspan(part.size());
    }
  }

  void align() { page_.resize(round_up<std::size_t>(page_.size(), kAlignment)); }

  void flush() {
    file_.write(page_);
    page_.clear();
  }

 private:
  AtomicFile& file_;
  std::vector<std::byte> page_;
};

const InputFile& with_header(const InputFile& file) {
  if (file.size() < sizeof(Header)) fail_as_damaged(file);
  return file;  // NOLINT(bugprone-return-const-ref-from-parameter): it is used within the same expression.
}

}  // namespace

PreparedFile::PreparedFile(const std::filesystem::path& path) : file_(path), mapping_(with_header(file_)) {
  const auto bytes_at = [&](std::uint64_t offset, std::uint64_t size) {
    if (offset > file_.size() || size > file_.size() - offset) fail_as_damaged(file_);
    return mapping_.bytes().subspan(offset, size);
  };
  Header header{};
  std::memcpy(&header, mapping_.bytes().data(), sizeof header);
  const std::span text = bytes_at(sizeof header, header.directory_size);
  if (header.signature != kSignature || checksum(text) != header.directory_checksum) fail_as_damaged(file_);

  try {
    const auto* characters = reinterpret_cast<const char*>(text.data());
    const auto directory = nlohmann::json::parse(characters, characters + text.size());
    origin_ = {directory.at("maker"), directory.at("stamp"), directory.at("contents")};
    checksum_ = directory.at("checksum");
    std::uint64_t offset = header.first_part();
    for (const auto& entry : directory.at("parts")) {
      const std::uint64_t size = entry.at(1);
      const bool scattered = entry.at(2);
      parts_[entry.at(0)] = {bytes_at(offset, size), scattered, scattered ? &file_ : nullptr, offset};
      offset += round_up(size, kAlignment);
    }
  } catch (const nlohmann::json::exception&) {
    fail_as_damaged(file_);
  }
}

void PreparedFile::verify(ThreadPool& threads, const Cancellation* cancellation) const {
  if (checksum_of(parts_, threads, cancellation) != checksum_) fail_as_damaged(file_);
}

void write_prepared_file(const std::filesystem::path& path, const PreparedOrigin& origin, const PreparedParts& parts,
                         ThreadPool& threads, const Cancellation* cancellation) {
  AtomicFile file(path);
  nlohmann::json directory = {{"maker", origin.producer},
                              {"stamp", origin.stamp},
                              {"contents", origin.contents},
                              {"checksum", checksum_of(parts, threads, cancellation)}};
  for (const auto& [name, part] : parts) directory["parts"].push_back({name, part.bytes.size(), part.scattered});
  const std::string text = directory.dump();
  const Header header = {kSignature, text.size(), checksum(text)};

  PageWriter writer(file);
  writer.write(std::as_bytes(std::span(&header, 1)));
  writer.write(std::as_bytes(std::span(text)));
  for (const auto& [name, part] : parts) {
    throw_if_cancelled(cancellation);
    writer.align();
    writer.write(part.bytes);
  }
  writer.flush();
  file.commit();
}

}  // namespace fluister
