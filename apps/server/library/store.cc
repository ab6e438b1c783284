#include "server/library/store.h"

#include <utf8proc.h>

#include <cstdlib>
#include <fstream>

#include "failure.h"
#include "flag_values.h"
#include "fluister/output.h"
#include "server/library/private_files.h"

namespace fluister::server {
namespace {

// Raise it with a migration from every earlier version. It is stored as SQLite's user_version.
constexpr std::int64_t kLibraryVersion = 1;
constexpr std::size_t kIdDigits = 32;

// The large columns come last, so that listing does not read them.
constexpr const char* kSchema = R"(
BEGIN;
CREATE TABLE recordings (
  id TEXT PRIMARY KEY, title TEXT NOT NULL, file_name TEXT NOT NULL, extension TEXT NOT NULL,
  created INTEGER NOT NULL DEFAULT (strftime('%s')));
CREATE TABLE versions (
  id INTEGER PRIMARY KEY AUTOINCREMENT, recording TEXT NOT NULL REFERENCES recordings ON DELETE CASCADE,
  created INTEGER NOT NULL DEFAULT (strftime('%s')), state TEXT NOT NULL, starts INTEGER NOT NULL DEFAULT 0,
  revision INTEGER NOT NULL DEFAULT 0, seconds INTEGER NOT NULL DEFAULT 0, note TEXT NOT NULL DEFAULT '',
  settings TEXT NOT NULL DEFAULT '{}', error TEXT NOT NULL DEFAULT '', warnings TEXT NOT NULL DEFAULT '[]',
  folded_text TEXT, text TEXT, transcript TEXT);
CREATE INDEX versions_of_recording ON versions (recording);
PRAGMA user_version = 1;
COMMIT;)";

std::filesystem::path made_private(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  // A folder that already has other files is the user's own, so its permissions stay.
  std::error_code error;
  const bool is_new = !fs::exists(folder, error) || fs::is_empty(folder, error);
  fs::create_directories(folder / "recordings", error);
  if (!error && is_new) fs::permissions(folder, fs::perms::owner_all, error);
  if (!error) fs::permissions(folder / "recordings", fs::perms::owner_all, error);
  if (error) cli::fail_file("Cannot use the folder {}: {}.", folder.string(), error.message());
  return folder;
}

// Removes case, accents and the differences between compatible characters. It keeps line breaks.
std::string folded(const std::string& text) {
  constexpr auto kOptions =
      static_cast<utf8proc_option_t>(UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK);
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes, kOptions);
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  return size < 0 ? text : std::string(reinterpret_cast<const char*>(bytes), size);
}

// The first paragraph of a version's text that has `wanted`, which is folded.
std::string paragraph_with(const Json& version, const std::string& wanted) {
  const std::vector<std::string_view> lines = cli::split(version["text"].get_ref<const std::string&>(), '\n');
  const auto found = std::ranges::find_if(
      lines, [&](std::string_view line) { return folded(std::string(line)).find(wanted) != std::string::npos; });
  return found == lines.end() ? "" : std::string(*found);
}

}  // namespace

Store::Store(const std::filesystem::path& folder)
    : folder_(made_private(folder)), database_(create_private_file(folder / "library.sqlite")) {
  const std::int64_t version = database_.query("PRAGMA user_version").at(0)["user_version"];
  if (version > kLibraryVersion)
    cli::fail_file("The library in {} is from a newer fluister. Update this one.", folder.string());
  if (version == 0) database_.run_script(kSchema);
  std::ifstream(create_private_file(folder / "token")) >> token_;
  if (token_.size() >= kIdDigits) return;
  token_ = random_id();
  write_file(folder / "token", token_ + '\n');
}

template <typename Action>
void Store::in_transaction(const Action& action) {
  database_.run_script("BEGIN");
  try {
    action();
    database_.run_script("COMMIT");
  } catch (...) {
    database_.roll_back();
    throw;
  }
}

Json Store::one_row(const char* sql, const std::vector<Database::Value>& parameters) {
  std::vector<Json> rows = database_.query(sql, parameters);
  if (rows.empty()) throw Refusal(404, "not_in_library", "The library has no such entry. It may have been deleted.");
  return std::move(rows.front());
}

void Store::expect_recording(const std::string& recording) {
  one_row("SELECT id FROM recordings WHERE id = ?", {recording});
}

std::string Store::add_recording(const Upload& upload, const std::optional<Json>& settings) {
  std::string id = random_id();
  const std::filesystem::path own = folder_ / "recordings" / id;
  const std::string extension = upload.file.extension().string();
  try {
    std::filesystem::create_directory(own);
    copy_file_durably(upload.file, own / ("sound" + extension));
    const std::size_t dot = upload.name.rfind('.');
    const std::lock_guard lock(mutex_);
    in_transaction([&] {
      database_.query("INSERT INTO recordings (id, title, file_name, extension) VALUES (?, ?, ?, ?)",
                      {id, upload.name.substr(0, dot == 0 ? std::string::npos : dot), upload.name, extension});
      if (settings)
        database_.query("INSERT INTO versions (recording, state, settings) VALUES (?, 'waiting', ?)",
                        {id, dump(*settings)});
    });
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove_all(own, ignored);
    throw;
  }
  return id;
}

void Store::rename(const std::string& recording, const std::string& title) {
  const std::lock_guard lock(mutex_);
  one_row("UPDATE recordings SET title = ? WHERE id = ? RETURNING id", {title, recording});
}

void Store::remove(const std::string& recording) {
  const std::lock_guard lock(mutex_);
  expect_recording(recording);
  std::filesystem::remove_all(folder_ / "recordings" / recording);
  database_.query("DELETE FROM recordings WHERE id = ?", {recording});
}

std::filesystem::path Store::sound_of(const std::string& recording) {
  const std::lock_guard lock(mutex_);
  const std::string extension = one_row("SELECT extension FROM recordings WHERE id = ?", {recording})["extension"];
  return folder_ / "recordings" / recording / ("sound" + extension);
}

Json Store::list(const std::string& search) {
  const std::string wanted = folded(plain_line(search));
  const std::lock_guard lock(mutex_);
  Json recordings = Json::array();
  for (Json& recording : database_.query("SELECT id, title, file_name, created FROM recordings ORDER BY rowid DESC")) {
    const std::string id = recording["id"];
    if (!wanted.empty()) {
      const std::vector<Json> found = database_.query(
          "SELECT id, text FROM versions WHERE recording = ? AND instr(folded_text, ?) ORDER BY id DESC LIMIT 1",
          {id, wanted});
      if (found.empty() && folded(recording["title"]).find(wanted) == std::string::npos) continue;
      if (!found.empty())
        recording["match"] = {{"version", found[0]["id"]}, {"text", paragraph_with(found[0], wanted)}};
    }
    recording["versions"] = database_.query(
        "SELECT id, created, state, revision, seconds, note, settings, error, warnings FROM versions WHERE recording = "
        "? ORDER BY id",
        {id});
    for (Json& version : recording["versions"]) {
      for (const char* key : {"settings", "warnings"}) version[key] = Json::parse(version[key].get<std::string>());
    }
    recordings.push_back(std::move(recording));
  }
  return recordings;
}

void Store::add_job(const std::string& recording, const Json& settings) {
  const std::lock_guard lock(mutex_);
  expect_recording(recording);
  database_.query("INSERT INTO versions (recording, state, settings) VALUES (?, 'waiting', ?)",
                  {recording, dump(settings)});
}

void Store::store_text(VersionId id, const Transcript& transcript) {
  Transcript marked = transcript;
  mark_paragraphs(marked);
  // The paragraphs without their times, and without the title, which is searched by itself.
  const std::string document = format_transcript(marked, OutputFormat::txt, {.paragraphs = true});
  std::string text;
  for (const std::string_view line : cli::split(std::string_view(document).substr(document.find('\n')), '\n')) {
    if (!line.empty()) text += fmt::format("{}\n", line.substr(line.find(' ') + 1));
  }
  database_.query("UPDATE versions SET seconds = ?, folded_text = ?, text = ?, transcript = ? WHERE id = ?",
                  {static_cast<std::int64_t>(marked.duration), folded(text), text,
                   format_transcript(marked, OutputFormat::json), id});
}

Store::VersionId Store::add_version(const std::string& recording, const Transcript& transcript,
                                    const std::string& note) {
  const std::lock_guard lock(mutex_);
  expect_recording(recording);
  VersionId id = 0;
  in_transaction([&] {
    id = one_row("INSERT INTO versions (recording, state, note) VALUES (?, 'done', ?) RETURNING id",
                 {recording, note})["id"];
    store_text(id, transcript);
  });
  return id;
}

Json Store::version(VersionId id) {
  const std::lock_guard lock(mutex_);
  return one_row(
      "SELECT versions.id AS id, recording, title, revision, transcript FROM versions "
      "JOIN recordings ON recordings.id = recording WHERE versions.id = ?",
      {id});
}

std::int64_t Store::save(VersionId id, std::int64_t revision, const Transcript& transcript) {
  const std::lock_guard lock(mutex_);
  if (one_row("SELECT revision FROM versions WHERE id = ? AND state != 'waiting'", {id})["revision"] != revision)
    throw Refusal(409, "changed_elsewhere", "The transcript has been changed elsewhere since it was loaded.");
  in_transaction([&] {
    database_.query("UPDATE versions SET revision = revision + 1 WHERE id = ?", {id});
    store_text(id, transcript);
  });
  return revision + 1;
}

std::optional<Json> Store::start_next_job() {
  const std::lock_guard lock(mutex_);
  const std::vector<Json> jobs = database_.query(
      "SELECT versions.id AS id, recording, file_name, settings, starts FROM versions "
      "JOIN recordings ON recordings.id = recording WHERE state = 'waiting' ORDER BY versions.id LIMIT 1");
  if (jobs.empty()) return std::nullopt;
  database_.query("UPDATE versions SET starts = starts + 1 WHERE id = ?", {jobs[0]["id"].get<VersionId>()});
  return jobs[0];
}

void Store::forget_starts(VersionId id) {
  const std::lock_guard lock(mutex_);
  database_.query("UPDATE versions SET starts = 0 WHERE id = ?", {id});
}

void Store::finish_job(VersionId id, const Transcript& transcript, const std::string& error, const Json& warnings) {
  const std::lock_guard lock(mutex_);
  in_transaction([&] {
    database_.query("UPDATE versions SET state = ?, error = ?, warnings = ? WHERE id = ?",
                    {error.empty() ? "done" : "failed", error, dump(warnings), id});
    if (error.empty() || !transcript.segments.empty()) store_text(id, transcript);
  });
}

}  // namespace fluister::server
