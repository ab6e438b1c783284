#include <fstream>
#include <map>

#include "hub/hub_fixture.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

TEST_F(Hub, WritesTheLayoutOfHuggingfaceHub) {
  repository.files["model.safetensors"] = "weights";
  const fs::path snapshot = resolve();
  EXPECT_EQ(snapshot, cached("snapshots") / repository.commit);
  EXPECT_EQ(contents(cached("refs/main")), repository.commit);
  // The expected hashes come from git hash-object and sha256sum.
  const std::string hash = "9a129038d9a00aed0cf6a7ea059ca50a813449061ab87848cf1a13eafdf33b2c";
  if (kOnWindows) {
    EXPECT_TRUE(fs::is_empty(cached("blobs")));
  } else {
    EXPECT_EQ(fs::read_symlink(snapshot / "config.json"), "../../blobs/620ad9fa570dc698654de0cb13623a9df0a3b807");
    EXPECT_EQ(fs::read_symlink(snapshot / "model.safetensors"), "../../blobs/" + hash);
  }
  EXPECT_TRUE(fs::exists(options.cache / ".locks/models--someone--model" / (hash + ".lock")));
  EXPECT_TRUE(has_right_weights());
}

TEST_F(Hub, FetchesOnlyWhatAModelNeeds) {
  repository.files_per_page = 3;
  resolve();
  EXPECT_THAT(server.take_downloads(),
              ElementsAre("config.json", "generation_config.json", "vocab.json", "model.safetensors"));
}

TEST_F(Hub, TakesTheTokenizerIfThereIsNoVocabulary) {
  repository.files.erase("vocab.json");
  repository.files.erase("generation_config.json");
  resolve();
  resolve();
  EXPECT_THAT(server.take_downloads(), ElementsAre("config.json", "tokenizer.json", "model.safetensors"));
}

TEST_F(Hub, FetchesTheShardsThatTheIndexNamesAndNoOtherVariant) {
  repository.files.erase("model.safetensors");
  repository.files.insert(
      {{"model.safetensors.index.json", R"({"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}})"},
       {"model-1.safetensors", "one"},
       {"model-2.safetensors", "two"},
       {"model.fp32-1.safetensors", "wide"},
       {"model.safetensors.index.fp32.json", "{}"}});
  const fs::path snapshot = resolve();
  EXPECT_THAT(server.take_downloads(),
              ElementsAre("config.json", "generation_config.json", "vocab.json", "model.safetensors.index.json",
                          "model-1.safetensors", "model-2.safetensors"));
  fs::remove(fs::canonical(snapshot / "model-2.safetensors"));
  resolve();
  EXPECT_THAT(server.take_downloads(), ElementsAre("model-2.safetensors"));
}

TEST_F(Hub, FetchesACTranslate2Model) {
  repository.files = {{"config.json", R"({"suppress_ids": [1]})"},
                      {"model.bin", "weights"},
                      {"tokenizer.json", "{}"},
                      {"vocabulary.txt", "a"}};
  resolve();
  EXPECT_THAT(server.take_downloads(), ElementsAre("config.json", "tokenizer.json", "vocabulary.txt", "model.bin"));
}

TEST_F(Hub, RefusesOtherModelsBeforeTheirWeights) {
  repository.files["config.json"] = R"({"model_type": "bert"})";
  EXPECT_THAT(resolving(), throws_error(ErrorKind::bad_model, "someone/model is not a Whisper or Parakeet TDT model"));
  repository.files.erase("model.safetensors");
  EXPECT_THAT(resolving(), throws_error(ErrorKind::bad_model, "has no model.safetensors"));
  EXPECT_THAT(server.take_downloads(), ElementsAre("config.json"));
}

TEST_F(Hub, ACompleteModelCausesNoRequest) {
  const fs::path snapshot = resolve();
  server.take_requests();
  EXPECT_EQ(resolve(), snapshot);
  EXPECT_THAT(server.take_requests(), IsEmpty());
}

TEST_F(Hub, FindsACachedModelOnlyWhenItIsComplete) {
  EXPECT_EQ(find_cached_model(repository.id, options), std::nullopt);
  const fs::path snapshot = resolve();
  server.take_requests();
  EXPECT_EQ(find_cached_model(repository.id, options), snapshot);
  fs::remove(weights_path());
  EXPECT_EQ(find_cached_model(repository.id, options), std::nullopt);
  EXPECT_THAT(server.take_requests(), IsEmpty());
}

TEST_F(Hub, OfflineModeUsesTheCacheOrSaysWhatIsMissing) {
  options.offline = true;
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "HF_HUB_OFFLINE"));
  const fs::path snapshot = cached("snapshots") / repository.commit;
  for (const auto& [name, text] : repository.files) folder.write(snapshot / name, text);
  EXPECT_EQ(resolve(), snapshot) << "as fetched by its hash";
  folder.write(cached("refs/main"), std::string(40, 'f'));
  EXPECT_EQ(resolve(), snapshot) << "after another program saw a new revision";
  folder.write(cached("refs/main"), repository.commit);
  EXPECT_EQ(resolve(), snapshot);
  EXPECT_THAT([&] { pull(); }, throws_error(ErrorKind::network, "HF_HUB_OFFLINE"));
  EXPECT_THAT(server.take_requests(), IsEmpty());
}

TEST_F(Hub, PullingUpdatesAndReusesUnchangedFiles) {
  resolve();
  server.take_requests();
  repository.commit = std::string(40, 'b');
  repository.files["vocab.json"] = "{}";
  const fs::path snapshot = pull();
  // Without links, revisions share no files.
  if (!kOnWindows) {
    EXPECT_THAT(server.take_downloads(), ElementsAre("vocab.json"));
  }
  EXPECT_EQ(snapshot.filename(), repository.commit);
  EXPECT_EQ(resolve(), snapshot);
  EXPECT_TRUE(has_right_weights());
}

TEST_F(Hub, AFailedUpdateLeavesTheEarlierRevisionInUse) {
  const fs::path earlier = resolve();
  repository.commit = std::string(40, 'b');
  repository.files["model.safetensors"] = "newer weights";
  repository.break_at = 3;
  EXPECT_THROW(pull(), Error);
  EXPECT_EQ(resolve(), earlier);
}

TEST_F(Hub, PullingRepairsADamagedFile) {
  resolve();
  server.take_requests();
  std::fstream(weights_path(), std::ios::in | std::ios::out) << "damage";
  pull();
  EXPECT_THAT(server.take_downloads(), ElementsAre("model.safetensors"));
  EXPECT_TRUE(has_right_weights());
}

TEST_F(Hub, ListsAndRemovesWhisperModelsOnly) {
  EXPECT_THAT(list_models(options), IsEmpty());
  resolve();
  folder.write("cache/models--openai--whisper-tiny/snapshots/0/README.md", "12345");
  const fs::path other = folder.write("cache/models--other--bert/snapshots/0/config.json", R"({"model_type": "bert"})");
  EXPECT_THAT(
      list_models(options),
      ElementsAre(FieldsAre("openai/whisper-tiny", "tiny", 5, false),
                  FieldsAre("someone/model", "", testing::AllOf(testing::Gt(200'000), testing::Lt(201'000)), true)));

  remove_model("tiny", options);
  remove_model("someone/model", options);
  EXPECT_THAT(list_models(options), IsEmpty());
  EXPECT_FALSE(fs::exists(cached("")));
  EXPECT_THAT([&] { remove_model("tiny", options); }, throws_error(ErrorKind::file, "openai/whisper-tiny"));
  EXPECT_THAT([&] { remove_model("other/bert", options); }, throws_error(ErrorKind::file, "no Whisper model"));
  EXPECT_THAT([&] { remove_model(folder.path().string(), options); }, throws_error(ErrorKind::invalid_argument, ""));
  EXPECT_TRUE(fs::exists(other));
}

TEST_F(Hub, ShortNamesResolveToTheirRepositories) {
  const std::map<std::string, std::string> ids = {
      {"tiny.en", "openai/whisper-tiny.en"},      {"small", "openai/whisper-small"},
      {"large-v1", "openai/whisper-large"},       {"large", "openai/whisper-large-v3"},
      {"turbo", "openai/whisper-large-v3-turbo"}, {"distil-large-v3", "distil-whisper/distil-large-v3"}};
  for (const auto& [name, id] : ids) {
    repository.id = id;
    server.serve(repository);
    EXPECT_EQ(resolve_model(name, options), resolve_model(id, options));
  }
}

TEST_F(Hub, ALocalModelTakesPrecedenceOverAShortName) {
  folder.write("tiny/config.json", "{}");
  folder.write("base/talk.txt", "Hello.");
  options.offline = true;
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  EXPECT_EQ(resolve_model("tiny", options), "tiny");
  EXPECT_THAT([&] { resolve_model("base", options); }, throws_error(ErrorKind::network, "openai/whisper-base"));
  fs::current_path(before);
  EXPECT_THAT(server.take_requests(), IsEmpty());
}

TEST_F(Hub, AnInvalidIdCausesNoRequest) {
  for (const char* name : {"", "smal", "./none", "../none", "/no/such", "a/b/c", "models/ggml-base.bin", "a/b c",
                           "a--b/c", kOnWindows ? "a/b..c" : "a/..", "a/", "a/b?c", "ü/model", "a/b.git"}) {
    EXPECT_THAT([&] { resolve_model(name, options); }, throws_error(ErrorKind::invalid_argument, "tiny, tiny.en, base"))
        << name;
  }
  EXPECT_THAT(server.take_requests(), IsEmpty());
}

TEST_F(Hub, ACacheThatCannotBeWrittenIsNamed) {
  folder.write("cache", "a file in the way");
  EXPECT_THAT(resolving(), throws_error(ErrorKind::file, options.cache.string()));
  options.cache.clear();
  EXPECT_THAT(resolving(), throws_error(ErrorKind::file, "Set HF_HOME"));
}

class HubEnvironment : public testing::Test {
 protected:
  HubEnvironment() {
    for (const char* name :
         {kHomeVariable, "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN",
          "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN", "HF_ENDPOINT", "HF_HUB_OFFLINE",
          "TRANSFORMERS_OFFLINE", "HF_HUB_DOWNLOAD_TIMEOUT", "CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
      saved_[name] = environment_variable(name);
      set_environment_variable(name, "");
    }
  }
  ~HubEnvironment() override {
    for (const auto& [name, value] : saved_) set_environment_variable(name, value);
  }

  static HubOptions with(const char* name, const std::string& value) {
    set_environment_variable(name, value);
    return HubOptions::from_environment();
  }

 private:
  std::map<const char*, std::string> saved_;
};

TEST_F(HubEnvironment, TheMostSpecificVariablePlacesTheCache) {
  EXPECT_EQ(HubOptions::from_environment().cache, "");
  EXPECT_EQ(with(kHomeVariable, "/home").cache, "/home/.cache/huggingface/hub");
  EXPECT_EQ(with("XDG_CACHE_HOME", "/caches").cache, "/caches/huggingface/hub");
  EXPECT_EQ(with("HF_HOME", "~/hf").cache, "/home/hf/hub");
  EXPECT_EQ(with("HF_HUB_CACHE", "/models").cache, "/models");
}

TEST_F(HubEnvironment, TheTokenComesFromItsVariableOrElseItsFile) {
  const TemporaryFolder home;
  home.write("token", "stored\n");
  EXPECT_EQ(with("HF_HOME", home.path().string()).token, "stored");
  EXPECT_EQ(HubOptions::from_environment().stored_token, "stored");
  EXPECT_EQ(with("HF_TOKEN_PATH", home.write("other", "elsewhere").string()).token, "elsewhere");
  EXPECT_EQ(with("HF_TOKEN", " given\r\n").token, "given");
  EXPECT_EQ(HubOptions::from_environment().stored_token, "");
  EXPECT_EQ(with("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1").token, "");
}

TEST_F(HubEnvironment, ReadsTheSettingsOfTheConnection) {
  EXPECT_EQ(with("HF_ENDPOINT", "http://127.0.0.1").endpoint, "http://127.0.0.1");
  EXPECT_FALSE(with("HF_HUB_OFFLINE", "0").offline);
  EXPECT_TRUE(with("HF_HUB_OFFLINE", "yes").offline);
  EXPECT_EQ(with("HF_HUB_DOWNLOAD_TIMEOUT", "90").stall_timeout.count(), 90);
  EXPECT_EQ(with("SSL_CERT_FILE", "general.pem").certificate_file, "general.pem");
  EXPECT_EQ(with("CURL_CA_BUNDLE", "curl.pem").certificate_file, "curl.pem");
}

}  // namespace
}  // namespace fluister
