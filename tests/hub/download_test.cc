#include <fstream>
#include <future>

#include "hub/hub_fixture.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;
using Stage = DownloadProgress::Stage;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

fs::path unfinished_blob(const fs::path& blobs) {
  for (const fs::path& path : fs::directory_iterator(blobs)) {
    if (path.extension() == ".incomplete") return path;
  }
  return {};
}

TEST_F(Hub, ABrokenConnectionIsResumedAtOnce) {
  repository.break_after = 80'000;
  resolve();
  EXPECT_THAT(take_weight_offsets(), ElementsAre(0, 80'000, 160'000));
  EXPECT_TRUE(has_right_weights());
}

class HalfDownloaded : public Hub {
 protected:
  void SetUp() override {
    repository.break_at = 100'000;
    ASSERT_THAT(resolving(), throws_error(ErrorKind::network, "run again to resume"));
    repository.break_at.reset();
    server.take_requests();
  }
};

TEST_F(HalfDownloaded, NoPartialFileAppearsInTheSnapshot) {
  EXPECT_FALSE(fs::exists(fs::symlink_status(weights_path())));
  EXPECT_FALSE(fs::exists(cached("refs/main")));
  EXPECT_THAT(list_models(options), ElementsAre(Field(&CachedModel::complete, false)));
}

TEST_F(HalfDownloaded, TheNextRunResumesAndReportsTheOffset) {
  std::vector<std::uint64_t> reported;
  options.on_progress = [&](const DownloadProgress& progress) {
    if (progress.stage != Stage::downloading) return;
    EXPECT_EQ(progress.bytes_total, 200'000);
    reported.push_back(progress.bytes_done);
  };
  resolve();
  EXPECT_THAT(take_weight_offsets(), ElementsAre(100'000));
  EXPECT_TRUE(has_right_weights());
  ASSERT_FALSE(reported.empty());
  EXPECT_EQ(reported.front(), 100'000);
  EXPECT_EQ(reported.back(), 200'000);
  EXPECT_EQ(unfinished_blob(cached("blobs")), "");
}

TEST_F(HalfDownloaded, AServerMayIgnoreTheRange) {
  repository.ignores_ranges = true;
  resolve();
  EXPECT_THAT(take_weight_offsets(), ElementsAre(100'000));
  EXPECT_TRUE(has_right_weights());
}

TEST_F(HalfDownloaded, ADamagedStartIsFetchedAgain) {
  std::fstream(unfinished_blob(cached("blobs")), std::ios::in | std::ios::out) << "damage";
  resolve();
  EXPECT_THAT(take_weight_offsets(), ElementsAre(100'000, 0));
  EXPECT_TRUE(has_right_weights());
}

TEST_F(Hub, AFileWithTheWrongHashNeverEntersTheCache) {
  for (const auto& [size, cause] : {std::pair(200'000, "checksum"), {200'001, "longer"}, {199'999, "HTTP 416"}}) {
    repository.served_contents = std::string(size, 'x');
    EXPECT_THAT(resolving(), throws_error(ErrorKind::network, cause));
    EXPECT_FALSE(fs::exists(weights_path()));
  }
  repository.served_contents.reset();
  resolve();
  EXPECT_TRUE(has_right_weights());
}

TEST_F(Hub, AStallTimesOut) {
  repository.stalls = true;
  options.stall_timeout = std::chrono::seconds(1);
  options.retries = 0;
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "Cannot download someone/model"));
}

TEST_F(Hub, CancellingKeepsWhatHasArrived) {
  Cancellation cancellation;
  options.cancellation = &cancellation;
  options.on_progress = [&](const DownloadProgress& progress) {
    if (progress.file == "model.safetensors" && progress.bytes_done > 0) cancellation.request();
  };
  repository.break_after = 1000;
  EXPECT_THAT(resolving(), throws_error(ErrorKind::cancelled, ""));
  EXPECT_FALSE(fs::exists(weights_path()));
  EXPECT_GT(fs::file_size(unfinished_blob(cached("blobs"))), 0);
}

// Locks belong to open files, so two threads contend for them just as two processes would.
TEST_F(Hub, TwoConcurrentPullsDownloadEachFileOnce) {
  repository.stalls = true;
  server.serve(repository);
  repository.stalls = false;
  options.on_progress = [&](const DownloadProgress& progress) {
    if (progress.stage == Stage::waiting && progress.file == "model.safetensors") server.serve(repository);
  };
  const auto fetch = [&] { return resolve_model(repository.id, options); };
  std::future<fs::path> other = std::async(std::launch::async, fetch);
  const fs::path snapshot = fetch();
  EXPECT_EQ(other.get(), snapshot);
  EXPECT_THAT(server.take_downloads(),
              ElementsAre("config.json", "generation_config.json", "vocab.json", "model.safetensors"));
  EXPECT_TRUE(has_right_weights());
}

TEST_F(Hub, TheTokenDoesNotFollowARedirect) {
  FakeHub storage;
  storage.serve(repository);
  repository.redirect_files_to = storage.endpoint();
  options.token = "made-up";
  resolve();
  const auto all_carry = [](const std::string& value) {
    return testing::AllOf(testing::Not(IsEmpty()), Each(Field(&FakeHub::Request::authorization, value)));
  };
  EXPECT_THAT(server.take_requests(), all_carry("Bearer made-up"));
  EXPECT_THAT(storage.take_requests(), all_carry(""));
  EXPECT_TRUE(has_right_weights());
}

class ExpiredToken : public Hub {
 protected:
  ExpiredToken() {
    repository.refuses_tokens = true;
    options.token = options.stored_token = "made-up";
  }

  std::vector<std::string> take_authorizations() {
    std::vector<std::string> values;
    for (const FakeHub::Request& request : server.take_requests()) values.push_back(request.authorization);
    return values;
  }
};

TEST_F(ExpiredToken, APublicModelIsDownloadedWithoutTheTokenAfterOneWarning) {
  options.retries = 0;
  resolve();
  EXPECT_TRUE(has_right_weights());
  EXPECT_THAT(take_authorizations(), ElementsAre("Bearer made-up", "", "", "", "", "", ""));
  EXPECT_THAT(warnings, ElementsAre(testing::HasSubstr("hf auth login")));
}

TEST_F(ExpiredToken, TheTokenMayExpireInTheMiddleOfAFile) {
  repository.refuses_tokens = false;
  repository.break_after = 150'000;
  options.on_progress = [&](const DownloadProgress& progress) {
    repository.refuses_tokens = progress.bytes_done >= 150'000;
    server.serve(repository);
  };
  resolve();
  EXPECT_THAT(take_weight_offsets(), ElementsAre(0, 150'000, 150'000));
  EXPECT_TRUE(has_right_weights());
}

TEST_F(ExpiredToken, ASecondRefusalNamesBothCauses) {
  for (const int status : {401, 404}) {
    repository.status = status;
    EXPECT_THAT(resolving(),
                testing::AllOf(throws_error(ErrorKind::network, "the id is wrong, or the model is private"),
                               throws_error(ErrorKind::network, "the token has expired")));
    EXPECT_THAT(take_authorizations(), ElementsAre("Bearer made-up", "", "Bearer made-up", ""));
  }
}

TEST_F(ExpiredToken, ATokenThatTheCallerSetIsNeverDropped) {
  options.token = "callers";
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "may have expired"));
  EXPECT_THAT(take_authorizations(), ElementsAre("Bearer callers"));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Hub, HttpErrorsNameTheirFix) {
  for (const auto& [status, fix] :
       {std::pair(401, "HF_TOKEN"), {404, "Check the id"}, {429, "Wait"}, {503, "Try again later"}}) {
    repository.status = status;
    EXPECT_THAT(resolving(), throws_error(ErrorKind::network, fix));
  }
  repository.status = 401;
  options.token = "made-up";
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "may have expired"));
  repository.status = 200;
  repository.page = "<html>Sign in to this network</html>";
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "HF_ENDPOINT"));
  EXPECT_FALSE(fs::exists(options.cache));
}

TEST_F(Hub, NoPartOfAPasswordReachesAMessage) {
  repository.status = 500;
  for (const char* credentials : {"user:open@sesame@", "user:sesame@"}) {
    options.endpoint = server.endpoint().insert(options.endpoint.find("//") + 2, credentials);
    EXPECT_THAT(resolving(), testing::ThrowsMessage<Error>(testing::Not(testing::HasSubstr("sesame"))));
  }
  EXPECT_THAT(warnings, testing::AllOf(testing::Not(IsEmpty()), Each(testing::Not(testing::HasSubstr("sesame")))));
}

TEST_F(Hub, NamesFromTheServerCannotLeaveTheCache) {
  // Each name would point to `folder`/out. The first two also have the length of a valid hash.
  repository.commit = "../../../out" + std::string(28, '/');
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "does not answer as a model hub"));

  repository = whisper_repository();
  repository.listed_hash = std::string(".") + std::string(51, '/') + "../../../out";
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "does not answer as a model hub"));

  for (const std::string& shard : {std::string("../../../../out"), (folder / "out").generic_string()}) {
    repository = whisper_repository();
    repository.files.erase("model.safetensors");
    repository.files["model.safetensors.index.json"] = R"({"weight_map": {"a": ")" + shard + "\"}}";
    repository.files[shard] = "weights";
    EXPECT_THAT(resolving(), throws_error(ErrorKind::bad_model, "its own folder"));
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace fluister
