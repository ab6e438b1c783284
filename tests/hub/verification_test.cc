#include <fstream>
#include <functional>
#include <utility>

#include "hub/hub_fixture.h"

#if defined(__linux__)
#include <sys/fsuid.h>
#endif

namespace fluister {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class CachedFiles : public Hub {
 protected:
  CachedFiles() {
    options.record_folder = folder / "records";
    options.on_note = [this](std::string_view note) { notes.emplace_back(note); };
    options.on_progress = [this](const DownloadProgress& progress) {
      if (progress.stage == DownloadProgress::Stage::checking && progress.bytes_done == 0) {
        hashed_.emplace_back(progress.file);
      }
    };
  }

  // Resolves the model again, and returns the files that this hashed.
  std::vector<std::string> hashed_by_a_start() {
    hashed_.clear();
    resolve();
    return hashed_;
  }

  // Leaves the cache as huggingface_hub writes it.
  void remove_own_files() const {
    for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(cached("")), {})) {
      if (path.filename().string().starts_with(".fluister-")) fs::remove(path);
    }
  }

  // Repeats the write until the file system's coarse clock has moved on.
  static void overwrite(const fs::path& file, std::size_t offset, const std::string& bytes) {
    const FileStamp before = stamp_of_file(file);
    do {
      std::fstream(file, std::ios::binary | std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(offset))
          << bytes;
    } while (stamp_of_file(file).time == before.time || stamp_of_file(file).time == before.status_time);
  }

  static auto names_damage(const std::string& file, const std::string& model = "someone/model") {
    return AllOf(throws_error(ErrorKind::bad_model, file + " is damaged"),
                 throws_error(ErrorKind::bad_model, "`fluister models pull " + model + "`"));
  }

  const std::vector<std::string> all_files = {"config.json", "generation_config.json", "vocab.json",
                                              "model.safetensors"};
  std::vector<std::string> notes;

 private:
  std::vector<std::string> hashed_;
};

TEST_F(CachedFiles, DamageIsReportedAtEveryStartUntilAPullRepairsIt) {
  const std::vector<std::function<void()>> damages = {
      [&] { overwrite(weights_path(), 50'000, std::string(100'000, '\0')); },
      [&] { overwrite(weights_path(), 199'990, "other"); }, [&] { fs::resize_file(weights_path(), 199'999); },
      [&] { fs::resize_file(weights_path(), 0); }};
  resolve();
  for (const auto& damage : damages) {
    resolve();
    server.take_requests();
    damage();
    for (const bool offline : {true, false}) {
      options.offline = offline;
      EXPECT_THAT(resolving(), names_damage("model.safetensors"));
    }
    EXPECT_THAT(server.take_requests(), IsEmpty());
    pull();
    EXPECT_TRUE(has_right_weights());
    EXPECT_THAT(hashed_by_a_start(), IsEmpty());
  }
  EXPECT_THAT(notes, IsEmpty());
}

TEST_F(CachedFiles, EveryFileOfAShardedModelIsChecked) {
  repository.files.erase("model.safetensors");
  repository.files.insert({{"model.safetensors.index.json", R"({"weight_map": {"a": "model-1.safetensors"}})"},
                           {"model-1.safetensors", "one"}});
  for (const char* name : {"config.json", "vocab.json", "model.safetensors.index.json", "model-1.safetensors"}) {
    overwrite(pull() / name, 0, "x");
    EXPECT_THAT(resolving(), names_damage(name));
  }
}

TEST_F(CachedFiles, ADownloadIsHashedOnceAndAgainOnlyWhenItChanges) {
  EXPECT_EQ(hashed_by_a_start(), all_files);
  EXPECT_THAT(hashed_by_a_start(), IsEmpty());
  overwrite(weights_path(), 0, repository.files.at("model.safetensors"));
  EXPECT_THAT(hashed_by_a_start(), ElementsAre("model.safetensors"));
  EXPECT_THAT(hashed_by_a_start(), IsEmpty());
}

TEST_F(CachedFiles, ACancelledCheckLeavesNoRecord) {
  resolve();
  overwrite(weights_path(), 0, "damage");
  Cancellation cancellation;
  cancellation.request();
  options.cancellation = &cancellation;
  EXPECT_THAT(resolving(), throws_error(ErrorKind::cancelled, ""));
  options.cancellation = nullptr;
  EXPECT_THAT(resolving(), names_damage("model.safetensors"));
}

TEST_F(CachedFiles, APathIntoTheCacheIsCheckedToo) {
  repository.id = "openai/whisper-tiny";
  const fs::path snapshot = resolve();
  overwrite(snapshot / "model.safetensors", 0, "damage");
  for (const fs::path& path : {snapshot, snapshot / "", snapshot / "model.safetensors"}) {
    EXPECT_THAT([&] { resolve_model(path.string(), options); },
                AllOf(names_damage("model.safetensors", "tiny"), throws_error(ErrorKind::bad_model, "HF_HUB_CACHE=")));
  }
  fs::copy(snapshot, folder / "copy");
  EXPECT_EQ(resolve_model((folder / "copy").string(), options), folder / "copy");
}

TEST_F(CachedFiles, AFileWithoutALinkIsCheckedOnceAPullHasNotedItsHash) {
  for (const auto& [name, text] : repository.files) folder.write(weights_path().parent_path() / name, text);
  folder.write(cached("refs/main"), repository.commit);
  EXPECT_THAT(hashed_by_a_start(), IsEmpty());
  pull();
  EXPECT_THAT(server.take_downloads(), IsEmpty());
  EXPECT_THAT(hashed_by_a_start(), IsEmpty());
  overwrite(weights_path(), 0, "damage");
  EXPECT_THAT(resolving(), names_damage("model.safetensors"));
  pull();
  EXPECT_TRUE(has_right_weights());
}

class LinkedFiles : public CachedFiles {
 protected:
  void SetUp() override {
    if (kOnWindows) GTEST_SKIP() << "Snapshots hold no links on Windows.";
    resolve();
    remove_own_files();
  }
};

TEST_F(LinkedFiles, WhatAnotherProgramDownloadedIsHashedOnce) {
  EXPECT_EQ(hashed_by_a_start(), all_files);
  EXPECT_THAT(hashed_by_a_start(), IsEmpty());
}

TEST_F(LinkedFiles, DamageBeforeTheFirstUseIsFound) {
  overwrite(weights_path(), 50'000, std::string(100'000, '\0'));
  EXPECT_THAT(resolving(), names_damage("model.safetensors"));
}

TEST_F(LinkedFiles, DamageIsFoundThoughTheTimeIsSetBack) {
  resolve();
  const fs::file_time_type time = fs::last_write_time(weights_path());
  overwrite(weights_path(), 0, "damage");
  fs::last_write_time(weights_path(), time);
  EXPECT_THAT(resolving(), names_damage("model.safetensors"));
}

TEST_F(LinkedFiles, ABlobMayLinkIntoTheSharedStore) {
  const fs::path blob = fs::canonical(weights_path());
  const fs::path shared = folder.write(options.cache / "blobs/ee" / std::string(64, 'e'), contents(blob));
  fs::remove(blob);
  fs::create_symlink(shared, blob);
  EXPECT_EQ(hashed_by_a_start(), all_files);
  overwrite(shared, 0, "damage");
  EXPECT_THAT(resolving(), names_damage("model.safetensors"));
  pull();
  EXPECT_TRUE(has_right_weights());
}

TEST_F(LinkedFiles, APullAcceptsAnIntactBlobThatAMirrorNamedOtherwise) {
  const fs::path blob = cached("blobs") / std::string(40, 'e');
  fs::rename(fs::canonical(weights_path()), blob);
  fs::remove(weights_path());
  fs::create_symlink(blob, weights_path());
  EXPECT_THAT(resolving(), names_damage("model.safetensors"));
  server.take_requests();
  pull();
  EXPECT_THAT(server.take_downloads(), IsEmpty());
  EXPECT_THAT(hashed_by_a_start(), IsEmpty());
}

TEST_F(LinkedFiles, DamageToAFileThatAPullDoesNotFetchNamesAnotherFix) {
  const fs::path file = weights_path().parent_path() / "ggml-tiny.bin";
  fs::create_symlink(fs::read_symlink(weights_path()), file);
  EXPECT_EQ(resolve_model(file.string(), options), file);
  overwrite(file, 0, "damage");
  EXPECT_THAT([&] { resolve_model(file.string(), options); },
              throws_error(ErrorKind::bad_model, "`hf download someone/model ggml-tiny.bin --force-download`"));
}

#if defined(__linux__)
class ReadOnlyCache : public LinkedFiles {
 protected:
  void SetUp() override {
    LinkedFiles::SetUp();
    for (const fs::path& path : fs::recursive_directory_iterator(folder.path())) {
      fs::permissions(path, fs::perms::all);
    }
    fs::permissions(folder.path(), fs::perms::all);
    fs::permissions(cached(""), static_cast<fs::perms>(0555));
    // Permissions do not apply to root, so this thread accesses files as the user nobody. For other users, the call has
    // no effect.
    user_ = ::setfsuid(65534);
    if (std::ofstream(cached("probe"))) GTEST_SKIP() << "Permissions do not bind this user.";
  }
  void TearDown() override {
    ::setfsuid(user_);
    fs::permissions(cached(""), fs::perms::all);
  }

 private:
  int user_ = 0;
};

TEST_F(ReadOnlyCache, RecordsGoIntoTheUsersOwnFolder) {
  EXPECT_EQ(hashed_by_a_start(), all_files);
  EXPECT_THAT(hashed_by_a_start(), IsEmpty());
  EXPECT_FALSE(fs::is_empty(options.record_folder));
  overwrite(weights_path(), 0, "damage");
  EXPECT_THAT(resolving(), names_damage("model.safetensors"));
}

TEST_F(ReadOnlyCache, WithNowhereToRecordNothingIsHashedAndANoteSaysSo) {
  options.record_folder = cached("records");
  EXPECT_THAT(hashed_by_a_start(), IsEmpty());
  EXPECT_THAT(notes, ElementsAre(AllOf(HasSubstr("not checked"), HasSubstr("FLUISTER_CACHE"))));
}
#endif

}  // namespace
}  // namespace fluister
