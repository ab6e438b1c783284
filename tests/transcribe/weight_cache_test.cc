#include <fstream>
#include <future>
#include <thread>

#include "backends/devices.h"
#include "checkpoint/model_identity.h"
#include "fluister/convert.h"
#include "fluister/stages.h"
#include "runtime/weight_cache.h"
#include "support/random_model.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"
#include "transcribe/tiny_model.h"
#include "whisper/forward/network.h"
#include "whisper/proven_approximations.h"
#include "whisper/whisper_model.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;

void flip_byte(const fs::path& path, std::streamoff offset) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(offset).get();
  file.seekp(offset).put(static_cast<char>(byte ^ 1));
}

class WeightCacheTest : public testing::Test {
 protected:
  struct Start {
    std::vector<float> logits;
    std::string notes;
    std::string warnings;
  };

  WeightCacheTest() { write_test_model(random_checkpoint(kMiniatureDimensions), model); }

  static Start start(const fs::path& path, const fs::path& cache_folder) {
    Start result;
    Stages stages(Model(path, {.cache_folder = cache_folder,
                               .on_note = [&](auto text) { result.notes += text; },
                               .on_warning = [&](auto text) { result.warnings += text; }}));
    stages.encode();
    const std::span logits = stages.decode(std::vector{50258, 7}, 0);
    result.logits.assign(logits.begin(), logits.end());
    return result;
  }

  Start start() const { return start(model, cache); }

  // Marker files are empty.
  std::vector<fs::path> files_in_cache(bool markers) const {
    std::vector<fs::path> files(fs::directory_iterator(cache), {});
    std::erase_if(files, [&](const fs::path& file) { return fs::is_empty(file) != markers; });
    return files;
  }
  fs::path prepared() const { return files_in_cache(false).at(0); }

  TemporaryFolder folder;
  fs::path model = folder / "model.bin";
  fs::path cache = folder / "cache";
};

TEST_F(WeightCacheTest, TheFirstStartPreparesAndLaterOnesGiveTheSameSilently) {
  const Start first = start();
  EXPECT_THAT(first.notes, HasSubstr("Preparing"));
  EXPECT_THAT(start(), testing::FieldsAre(first.logits, "", ""));

  fs::last_write_time(model, fs::last_write_time(model) - std::chrono::hours(1));  // As a copy would have.
  EXPECT_THAT(start(), testing::FieldsAre(first.logits, "", ""));

  // Its contents are not read again, so a change that keeps its size and time goes unseen.
  const auto time = fs::last_write_time(model);
  flip_byte(model, static_cast<std::streamoff>(fs::file_size(model) / 2 | 1));
  fs::last_write_time(model, time);
  EXPECT_THAT(start(), testing::FieldsAre(first.logits, "", ""));

  remove_prepared_weights(model, cache);
  EXPECT_TRUE(fs::is_empty(cache));
}

TEST_F(WeightCacheTest, DamageCostsOnlyTime) {
  const Start first = start();
  const auto size = static_cast<std::streamoff>(fs::file_size(prepared()));
  const auto expect_repair = [&] {
    EXPECT_THAT(start(), testing::FieldsAre(first.logits, HasSubstr("Preparing"), HasSubstr("is damaged")));
  };
  for (const std::streamoff offset : {std::streamoff{0}, std::streamoff{20}, std::streamoff{200}, size / 2}) {
    flip_byte(prepared(), offset);
    expect_repair();
  }
  for (const std::streamoff length : {std::streamoff{0}, size - 64}) {
    fs::resize_file(prepared(), length);
    expect_repair();
  }
  EXPECT_THAT(start().warnings, IsEmpty());
}

TEST_F(WeightCacheTest, TheChecksumIsVerifiedAgainOnlyWhenTheFileHasChanged) {
  const Start first = start();
  ASSERT_THAT(files_in_cache(true), testing::SizeIs(1));
  const fs::path marker = files_in_cache(true).front();
  fs::last_write_time(marker, fs::last_write_time(marker) + std::chrono::seconds(2));
  const auto verified = fs::last_write_time(marker);
  start();
  EXPECT_EQ(fs::last_write_time(marker), verified);

  const auto written = fs::last_write_time(prepared());
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // Longer than a tick of the file system's clock.
  flip_byte(prepared(), static_cast<std::streamoff>(fs::file_size(prepared()) / 2));
  fs::last_write_time(prepared(), written);
  EXPECT_THAT(start(), testing::FieldsAre(first.logits, HasSubstr("Preparing"), HasSubstr("is damaged")));
}

TEST_F(WeightCacheTest, AFileWithAnOlderLayoutIsReplaced) {
  start();
  const fs::path current = prepared();
  const std::string name = current.filename().string();
  const fs::path of_other_device = cache / (name.substr(0, name.find('-')) + "-other-1.prepared");
  fs::copy_file(current, of_other_device);
  fs::rename(current, cache / (name.substr(0, name.rfind('-')) + "-1.prepared"));
  start();
  EXPECT_THAT(files_in_cache(false), testing::UnorderedElementsAre(current, of_other_device));
}

TEST_F(WeightCacheTest, AChangedModelIsPreparedAgain) {
  const Start first = start();
  const std::uint64_t fingerprint = fingerprint_of(open_whisper_checkpoint(model));
  flip_byte(model, static_cast<std::streamoff>(fs::file_size(model) / 2 | 1));
  fs::last_write_time(model, fs::last_write_time(model) + std::chrono::seconds(1));
  ASSERT_EQ(fingerprint_of(open_whisper_checkpoint(model)), fingerprint) << "the change must escape the sample";
  EXPECT_THAT(start(), testing::FieldsAre(start(model, {}).logits, HasSubstr("Preparing"), HasSubstr("model changed")));
}

TEST_F(WeightCacheTest, AStaleFileBesideTheModelIsNoWarningOnceTheCacheHasAGoodOne) {
  const Start first = start();
  folder.write(prepared().filename(), "stale");
  EXPECT_THAT(start(), testing::FieldsAre(first.logits, "", ""));
}

TEST_F(WeightCacheTest, AFolderThatCannotBeWrittenIsAWarning) {
  const std::vector<float> logits = start().logits;
  for (const fs::path& unusable : {fs::path(), model / "cache"}) {
    EXPECT_THAT(start(model, unusable), testing::FieldsAre(logits, testing::_, HasSubstr("FLUISTER_CACHE")));
  }
}

TEST_F(WeightCacheTest, StartsAtTheSameTimeLeaveOneGoodFile) {
  auto other = std::async(std::launch::async, [&] { return start(); });
  const Start own = start();
  EXPECT_EQ(other.get().logits, own.logits);
  EXPECT_THAT(start(), testing::FieldsAre(own.logits, "", ""));
  EXPECT_THAT(files_in_cache(false), testing::SizeIs(1));
}

TEST_F(WeightCacheTest, APreparedFolderNeedsNothingElse) {
  const std::vector<float> logits = start().logits;
  EXPECT_EQ(prepare_model_folder(model, folder / "made"), folder / "made/model.bin");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "made"), {}), 2);
  fs::rename(folder / "made", folder / "moved");
  fs::remove(model);
  EXPECT_THAT(start(folder / "moved/model.bin", {}), testing::FieldsAre(logits, "", ""));
  EXPECT_THAT([&] { prepare_model_folder(folder / "moved/model.bin", folder.path()); },
              throws_error(ErrorKind::file, "already holds other files"));
}

TEST_F(WeightCacheTest, ALargeTableIsReadFromTheFileWithTheSameResults) {
  Dimensions wide = kMiniatureDimensions;
  wide.encoder = {.positions = 1500, .width = 704, .heads = 11, .layers = 1};
  wide.decoder = {.positions = 16, .width = 704, .heads = 11, .layers = 1};
  write_test_model(random_checkpoint(wide), model);
  const Start first = start();
  EXPECT_THAT(start(), testing::FieldsAre(first.logits, "", ""));
}

// The release 0.1.0 stored a mark that allowed frozen padding, also for models that it harms.
TEST_F(WeightCacheTest, StoredFrozenPaddingIsNotUsedForAModelThatHasNotPassedTheAccuracyCheck) {
  const WhisperCheckpoint checkpoint = open_whisper_checkpoint(model);
  for (const fs::path& place : {cache, folder.path()}) {
    const std::unique_ptr<Device> device = open_device({.name = "cpu"});
    const ModelOptions options = {.cache_folder = place};
    WeightCache stored(checkpoint, fingerprint_of(checkpoint), *device, options);
    Network network(checkpoint, *device, stored.parts(), nullptr);
    network.keep_frozen_padding(stored.parts(), nullptr);
    stored.parts()["may freeze padding"] = {};
    stored.keep();

    const fs::path cache_folder = place == cache ? cache : fs::path();
    EXPECT_THAT(start(model, cache_folder), testing::FieldsAre(testing::_, "", "")) << "the file must be in use";
    EXPECT_FALSE(Model(model, {.cache_folder = cache_folder}).info().frozen_padding);
  }
}

TEST_F(WeightCacheTest, OnlyOpenAisOwnWeightsGetApproximationsByDefault) {
  const auto none = testing::FieldsAre(false, false, false, false);
  convert_model(resolve_model("tiny"), folder / "f16.bin", {.target = ConvertTarget::ggml_f16});
  WhisperCheckpoint tiny = open_whisper_checkpoint(folder / "f16.bin");
  EXPECT_THAT(approximations_proven_for(tiny), testing::FieldsAre(true, false, true, true));

  const std::string name = "decoder.blocks.2.attn.query.weight";
  std::vector<float> tuned = tiny.tensor(name)->read_all();
  for (float& weight : tuned) weight *= 1.01f;
  tiny.tensors[name] = make_tensor(name, tiny.dimensions.decoder.width, tiny.dimensions.decoder.width, tuned);
  EXPECT_THAT(approximations_proven_for(tiny), none);

  convert_model(resolve_model("tiny"), folder / "q8.bin", {.target = ConvertTarget::ggml_q8_0});
  EXPECT_THAT(approximations_proven_for(open_whisper_checkpoint(folder / "q8.bin")), none);
  const Model quantized(folder / "q8.bin", {.cache_folder = cache});
  const auto decoder_rows = [&](const TranscribeOptions& options) {
    const std::int64_t before = quantized.timings().decoder_rows;
    const Transcript transcript = transcribe(quantized, "sample.opus", options);
    return std::pair(quantized.timings().decoder_rows - before, details_of(transcript));
  };
  const auto exact =
      decoder_rows({.padding = Padding::full, .merging = Merging::off, .beam_pruning = BeamPruning::off});
  EXPECT_EQ(decoder_rows({}), exact);
  EXPECT_LT(decoder_rows({.beam_pruning = BeamPruning::on}).first, exact.first);
}

}  // namespace
}  // namespace fluister
