#include "output/output_record.h"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "base/backups.h"
#include "base/files.h"

namespace fluister {
namespace {

// Increment this whenever the format of a line changes, or the way that its hashes are computed.
constexpr int kRecordFormat = 1;
// When a record has more versions than this, the older half is dropped.
constexpr std::size_t kMaxVersions = 64;
constexpr std::uint64_t kMaxRecordBytes = 1 << 16;
// Saving takes milliseconds, so a process that holds the lock for longer than this must be suspended.
constexpr std::chrono::seconds kMaxWaitForLock(10);

// The line break comes first, so that it ends any incomplete line that a killed process left.
std::string line_of(const OutputVersion& version) {
  const nlohmann::ordered_json json = {{"format", kRecordFormat},       {"contents", version.contents},
                                       {"sound", version.sound},        {"seconds", version.seconds},
                                       {"stamp", version.stamp},        {"settings", version.settings},
                                       {"partial", version.is_partial}, {"complete", version.is_complete},
                                       {"edited", version.is_edited},   {"pending", version.is_pending}};
  return '\n' + json.dump();
}

OutputVersion version_of(const std::string& line) try {
  const auto json = nlohmann::json::parse(line);
  if (json.at("format") != kRecordFormat) return {};
  return {json.at("contents"), json.at("sound"),    json.at("seconds"),
          json.at("stamp"),    json.at("settings"), json.at("partial"),
          json.at("complete"), json.at("edited"),   json.value("pending", false)};
} catch (const nlohmann::json::exception&) {
  return {};
}

// Leaves the file's position at its end.
std::vector<OutputVersion> read_versions(const FileHandle& file) {
  std::string text(std::min(file.size(), kMaxRecordBytes), '\0');
  text.resize(file.read_at(file.size() - text.size(), std::as_writable_bytes(std::span(text))));
  std::vector<OutputVersion> versions;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) versions.push_back(version_of(line));
  }
  return versions;
}

FileHandle open_record(const std::filesystem::path& path) {
  try {
    return {path, FileHandle::Access::update};
  } catch (const std::system_error&) {
    // In a shared folder, the record may belong to another user, so start a new one. Without its history, the existing
    // output gets a backup.
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
    return {path, FileHandle::Access::update};
  }
}

// Gives up, and continues without the lock, after kMaxWaitForLock or if the file system has no locks.
void wait_for_lock(const FileHandle& file) try {
  const auto end = std::chrono::steady_clock::now() + kMaxWaitForLock;
  while (!file.try_lock() && std::chrono::steady_clock::now() < end)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
} catch (const std::system_error&) {
  return;
}

}  // namespace

std::filesystem::path record_path(const std::filesystem::path& output) { return path_beside(output, ".", ".fluister"); }

std::vector<OutputVersion> read_record(const std::filesystem::path& output) try {
  return read_versions(FileHandle(record_path(output), FileHandle::Access::read));
} catch (const std::system_error& error) {
  if (error.code() == std::errc::no_such_file_or_directory) return {};
  return {OutputVersion()};
}

LockedRecord::LockedRecord(const std::filesystem::path& output) : path_(record_path(output)) {
  try {
    file_ = open_record(path_);
    hide_dot_file(path_);
    wait_for_lock(file_);
    versions_ = read_versions(file_);
  } catch (const std::system_error& error) {
    expect_success(error.code(), "write", path_);
  }
}

void LockedRecord::add(const OutputVersion& version) try {
  if (!versions_.empty() && versions_.back() == version) return;
  std::string lines;
  if (versions_.size() >= kMaxVersions) {
    versions_.erase(versions_.begin(), versions_.end() - kMaxVersions / 2);
    for (const OutputVersion& kept : versions_) lines += line_of(kept);
    file_.clear();
  }
  lines += line_of(versions_.emplace_back(version));
  file_.write(std::as_bytes(std::span(lines)));
} catch (const std::system_error& error) {
  expect_success(error.code(), "write", path_);
}

}  // namespace fluister
