#include <zip.h>

#include <ctime>
#include <memory>

#include "base/errors.h"
#include "fluister/output.h"

namespace fluister {

std::string zip_files(const std::vector<std::pair<std::string, std::string>>& files) {
  // The archive lives in memory, so nothing else can go wrong.
  const auto expect = [](bool has_worked) {
    if (!has_worked) fail(ErrorKind::out_of_memory, "There is not enough memory to make a zip file.");
  };
  const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> buffer(zip_source_buffer_create(nullptr, 0, 0, nullptr),
                                                                      zip_source_free);
  expect(buffer != nullptr);
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip(zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  expect(zip != nullptr);
  zip_source_keep(buffer.get());

  // A zip file stores local times.
  std::tm date = {.tm_hour = 12, .tm_mday = 1, .tm_year = 100, .tm_isdst = -1};
  const std::time_t fixed_time = std::mktime(&date);
  for (const auto& [name, contents] : files) {
    zip_source_t* source = zip_source_buffer(zip.get(), contents.data(), contents.size(), 0);
    const zip_int64_t index = zip_file_add(zip.get(), name.c_str(), source, ZIP_FL_ENC_GUESS);
    if (index < 0) zip_source_free(source);
    expect(index >= 0 && zip_file_set_mtime(zip.get(), index, fixed_time, 0) == 0);
  }
  expect(zip_close(zip.get()) == 0);
  std::ignore = zip.release();

  zip_stat_t status;
  expect(zip_source_stat(buffer.get(), &status) == 0 && zip_source_open(buffer.get()) == 0);
  std::string bytes(status.size, '\0');
  expect(zip_source_read(buffer.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  return bytes;
}

}  // namespace fluister
