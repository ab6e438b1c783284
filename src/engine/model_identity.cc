#include "engine/model_identity.h"

#include <fmt/core.h>

#include <deque>

#include "base/checksum.h"

namespace fluister {
namespace {

// Training nearly always changes the first or the last block of a stack, and a slow disk feels every read.
bool is_outer_tensor(std::string_view name, const Dimensions& dimensions) {
  const int layers = name.starts_with("encoder") ? dimensions.encoder.layers : dimensions.decoder.layers;
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return !has(".blocks.") || has(".blocks.0.") || has(fmt::format(".blocks.{}.", layers - 1));
}

template <typename Predicate>
std::uint64_t hash_first_rows(const Checkpoint& checkpoint, const Predicate& is_sampled) {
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

}  // namespace

std::uint64_t fingerprint_of(const Checkpoint& checkpoint) {
  return hash_first_rows(checkpoint,
                         [&](std::string_view name) { return is_outer_tensor(name, checkpoint.dimensions); });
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
