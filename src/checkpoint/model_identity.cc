#include "checkpoint/model_identity.h"

#include <deque>

#include "base/checksum.h"

namespace fluister {

std::uint64_t hash_first_rows(const Checkpoint& checkpoint, const std::function<bool(std::string_view)>& is_sampled) {
  std::uint64_t sum = checkpoint.tensors.size();
  std::vector<float> row;
  for (const auto& [name, tensor] : checkpoint.tensors) {
    if (!is_sampled(name)) continue;
    row.resize(tensor->columns());
    tensor->read_rows(0, row);
    sum = checksum(std::as_bytes(std::span(row)), sum);
  }
  return sum;
}

std::uint64_t thorough_fingerprint_of(const Checkpoint& checkpoint) {
  return hash_first_rows(checkpoint, [](std::string_view) { return true; });
}

std::uint64_t stamp_of(const Checkpoint& checkpoint) {
  std::vector<std::int64_t> facts;
  for (const std::filesystem::path& path : checkpoint.files) {
    const FileStamp stamp = stamp_of_file(path);
    facts.insert(facts.end(), {stamp.size, stamp.time});
  }
  return checksum(std::as_bytes(std::span(facts)));
}

std::uint64_t contents_of(const Checkpoint& checkpoint, ThreadPool& threads, const Cancellation* cancellation) {
  std::deque<InputFile> files;
  std::vector<ByteRange> ranges;
  for (const std::filesystem::path& path : checkpoint.files) {
    const InputFile& file = files.emplace_back(path);
    ranges.push_back({.size = file.size(), .file = &file});
  }
  return checksum(ranges, threads, cancellation);
}

}  // namespace fluister
