#include "base/file_handle.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <future>
#include <mutex>

#include "base/errors.h"
#include "base/windows/handles.h"

namespace fluister {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenCancellationChecks(50);
// As on POSIX, others may write, rename and remove a file that is open.
constexpr DWORD kSharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

HANDLE handle(std::intptr_t native) { return std::bit_cast<HANDLE>(native); }

DWORD bytes_in_one_call(std::size_t size) { return static_cast<DWORD>(std::min<std::size_t>(size, 1 << 24)); }

std::int64_t join(DWORD high, DWORD low) { return static_cast<std::int64_t>(std::uint64_t{high} << 32 | low); }

OwnedHandle open_file(const std::filesystem::path& path, DWORD rights, DWORD disposition, DWORD flags) {
  return own(CreateFileW(path.c_str(), rights, kSharing, nullptr, disposition, flags, nullptr));
}

std::size_t read_from(HANDLE file, std::span<std::byte> bytes) {
  DWORD count = 0;
  if (ReadFile(file, bytes.data(), bytes_in_one_call(bytes.size()), &count, nullptr) != FALSE) return count;
  const DWORD error = GetLastError();
  if (error != ERROR_HANDLE_EOF && error != ERROR_BROKEN_PIPE && error != ERROR_MORE_DATA) throw_last_error();
  return count;
}

}  // namespace

FileHandle::FileHandle(const std::filesystem::path& path, Access access) {
  const DWORD rights = access == Access::update ? GENERIC_READ | GENERIC_WRITE : GENERIC_WRITE;
  // Without backup semantics, opening a folder would fail with "access denied".
  OwnedHandle file = access == Access::read ? open_file(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS)
                     : access == Access::create ? open_file(path, rights, CREATE_NEW, 0)
                                                : open_file(path, rights, OPEN_ALWAYS, FILE_FLAG_OPEN_REPARSE_POINT);
  if (access == Access::append || access == Access::update)
    expect_done(SetFilePointerEx(file.get(), {}, nullptr, FILE_END));
  native_ = std::bit_cast<std::intptr_t>(file.release());
}

FileHandle FileHandle::standard_input() {
  HANDLE copy = nullptr;
  expect_done(DuplicateHandle(GetCurrentProcess(), GetStdHandle(STD_INPUT_HANDLE), GetCurrentProcess(), &copy, 0,
                              /*bInheritHandle=*/FALSE, DUPLICATE_SAME_ACCESS));
  FileHandle file;
  file.native_ = std::bit_cast<std::intptr_t>(copy);
  return file;
}

FileHandle::~FileHandle() {
  if (native_ != kClosed) CloseHandle(handle(native_));
}

FileHandle::Kind FileHandle::kind() const {
  if (GetFileType(handle(native_)) != FILE_TYPE_DISK) {
    DWORD mode = 0;
    return GetConsoleMode(handle(native_), &mode) != FALSE ? Kind::terminal : Kind::stream;
  }
  FILE_STANDARD_INFO facts{};
  expect_done(GetFileInformationByHandleEx(handle(native_), FileStandardInfo, &facts, sizeof facts));
  return facts.Directory != FALSE ? Kind::folder : Kind::regular;
}

std::uint64_t FileHandle::size() const {
  LARGE_INTEGER bytes{};
  expect_done(GetFileSizeEx(handle(native_), &bytes));
  return static_cast<std::uint64_t>(bytes.QuadPart);
}

std::int64_t FileHandle::position() const {
  LARGE_INTEGER place{};
  return SetFilePointerEx(handle(native_), {}, &place, FILE_CURRENT) != FALSE ? place.QuadPart : -1;
}

bool FileHandle::seek(std::int64_t position) const {
  return SetFilePointerEx(handle(native_), {.QuadPart = position}, nullptr, FILE_BEGIN) != FALSE;
}

std::size_t FileHandle::read(std::span<std::byte> bytes, const Cancellation* cancellation) const {
  throw_if_cancelled(cancellation);
  const auto read_now = [&] { return read_from(handle(native_), bytes); };
  if (cancellation == nullptr || GetFileType(handle(native_)) == FILE_TYPE_DISK) return read_now();
  // Windows cannot wait for a pipe with a timeout, but one thread can cancel another thread's read.
  std::future<std::size_t> count = std::async(std::launch::async, read_now);
  while (count.wait_for(kTimeBetweenCancellationChecks) != std::future_status::ready) {
    if (cancellation->requested()) CancelIoEx(handle(native_), nullptr);
  }
  throw_if_cancelled(cancellation);
  return count.get();
}

std::size_t FileHandle::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  // Windows serializes the reads of one handle anyway. Reading at an OVERLAPPED offset would make Wine call its server
  // each time.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!seek(static_cast<std::int64_t>(offset))) throw_last_error();
  return read_from(handle(native_), bytes);
}

void FileHandle::write(std::span<const std::byte> bytes) const {
  for (DWORD count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    expect_done(WriteFile(handle(native_), bytes.data(), bytes_in_one_call(bytes.size()), &count, nullptr));
  }
}

void FileHandle::clear() const {
  if (!seek(0)) throw_last_error();
  expect_done(SetEndOfFile(handle(native_)));
}

void FileHandle::wait_for_disk() const { expect_done(FlushFileBuffers(handle(native_))); }

void FileHandle::close() { expect_done(CloseHandle(handle(std::exchange(native_, kClosed)))); }

// Locks the first byte, as Python's filelock does.
bool FileHandle::try_lock() const {
  if (LockFile(handle(native_), 0, 0, 1, 0) != FALSE) return true;
  if (GetLastError() != ERROR_LOCK_VIOLATION) throw_last_error();
  return false;
}

const void* FileHandle::map(std::size_t bytes) const {
  const OwnedHandle mapping = own(CreateFileMappingW(handle(native_), nullptr, PAGE_READONLY, 0, 0, nullptr));
  const void* data = MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, bytes);
  if (data == nullptr) throw_last_error();
  return data;
}

void FileHandle::unmap(const void* data, std::size_t /*bytes*/) { UnmapViewOfFile(data); }

// This avoids MinGW's std::filesystem, which has only whole seconds and may describe a link instead of its target.
FileStamp stamp_of_file(const std::filesystem::path& path) try {
  BY_HANDLE_FILE_INFORMATION facts{};
  expect_done(GetFileInformationByHandle(open_file(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS).get(), &facts));
  return {.size = join(facts.nFileSizeHigh, facts.nFileSizeLow),
          .time = join(facts.ftLastWriteTime.dwHighDateTime, facts.ftLastWriteTime.dwLowDateTime),
          .inode = static_cast<std::uint64_t>(join(facts.nFileIndexHigh, facts.nFileIndexLow))};
} catch (const std::system_error&) {
  return {};
}

}  // namespace fluister
