#include <cmath>
#include <numbers>

#include "base/files.h"
#include "base/system.h"
#include "hub/fake_hub.h"
#include "speakers/pieces.h"
#include "speakers/real_speakers.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"

namespace fluister::speakers {
namespace {

// The expected values have five decimals. They come from ONNX Runtime and PyTorch, with Kaldi's own filter bank.
constexpr float kParityBound = 1e-4f;

// A buzz with a changing pitch and loudness.
std::vector<float> buzz(int count) {
  std::vector<float> samples;
  for (int i = 0; i < count; ++i) {
    const double time = static_cast<double>(i) / kSampleRate;
    const double phase = 2 * std::numbers::pi * (120 * time + 8 * std::sin(3 * time));
    double sum = 0;
    for (int harmonic = 1; harmonic <= 40; ++harmonic) sum += std::sin(harmonic * phase) / harmonic;
    samples.push_back(static_cast<float>(sum * 0.05 * std::pow(std::sin(7 * time), 2)));
  }
  return samples;
}

auto near_all(const std::vector<float>& expected) {
  return testing::Pointwise(testing::FloatNear(kParityBound), expected);
}

TEST(RealSpeakers, SegmentationMatchesTheOriginal) {
  HostGraphs::Runner network(load_segmentation(resolve_speaker_models(kEmbeddingModel).segmentation));
  const std::vector<Activity> frames = segment(network, buzz(kWindowSamples));
  ASSERT_EQ(frames.size(), 589);
  EXPECT_THAT(frames[20], near_all({0.02662f, 0.98368f, 0.29416f}));
  EXPECT_THAT(frames[300], near_all({0.00065f, 0.99996f, 0.00839f}));
  EXPECT_THAT(frames[580], near_all({0.00093f, 0.99518f, 0.01922f}));
}

TEST(RealSpeakers, EmbeddingMatchesTheOriginal) {
  HostGraphs::Runner network(load_embedding(kEmbeddingModel));
  std::vector<float> embedding = embed(network, FilterBank().features(buzz(3 * kSampleRate)));
  ASSERT_EQ(embedding.size(), 192);
  embedding.resize(6);
  EXPECT_THAT(embedding, near_all({-0.0762f, -0.06392f, 0.01982f, -0.06063f, -0.09492f, 0.04208f}));
}

class RealSpeakersDownload : public testing::Test {
 protected:
  RealSpeakersDownload() {
    set_environment_variable("no_proxy", "127.0.0.1");
    options = {.cache = folder / "cache",
               .endpoint = hugging_face.endpoint(),
               .token = "secret",
               .modelscope_endpoint = modelscope.endpoint()};
    hugging_face.serve({.id = "onnx-community/pyannote-segmentation-3.0",
                        .commit = "733a93b6473d019a773298e08cefa686894b1854",
                        .files = {{"onnx/model.onnx", read_file(published.segmentation, 1 << 25)}}});
    modelscope.serve(embedding);
  }

  SpeakerModelFiles published = resolve_speaker_models(kEmbeddingModel);
  FakeHub::Repository embedding = {.id = "iic/speech_campplus_sv_zh_en_16k-common_advanced",
                                   .commit = "v1.0.0",
                                   .files = {{"campplus_cn_en_common.pt", read_file(kEmbeddingModel, 1 << 25)}}};
  TemporaryFolder folder;
  FakeHub hugging_face;
  FakeHub modelscope;
  HubOptions options;
};

TEST_F(RealSpeakersDownload, EachFileComesFromItsHubOnceAndAgainIfItIsDamaged) {
  const SpeakerModelFiles files = resolve_speaker_models({}, options);
  EXPECT_EQ(hugging_face.take_requests().size(), 1);
  EXPECT_THAT(modelscope.take_requests(), testing::ElementsAre(testing::Field(&FakeHub::Request::authorization, "")));
  EXPECT_EQ(resolve_speaker_models({}, options).embedding, files.embedding);
  EXPECT_THAT(modelscope.take_requests(), testing::IsEmpty());
  EXPECT_THAT(list_models(options), testing::IsEmpty());

  folder.write(files.embedding, "damaged");
  EXPECT_TRUE(read_file(resolve_speaker_models({}, options).embedding, 1 << 25) == embedding.files.begin()->second);
  EXPECT_THAT(hugging_face.take_requests(), testing::IsEmpty());

  remove_speaker_models(options);
  options.offline = true;
  EXPECT_THAT([&] { resolve_speaker_models({}, options); }, throws_error(ErrorKind::network, "downloads are off"));
}

TEST_F(RealSpeakersDownload, AnotherFileIsRefusedAndALocalOneNeedsNoRequest) {
  embedding.files.begin()->second[1000] ^= 1;
  modelscope.serve(embedding);
  EXPECT_THAT([&] { resolve_speaker_models({}, options); }, throws_error(ErrorKind::network, "checksum is wrong"));
  modelscope.take_requests();
  EXPECT_EQ(resolve_speaker_models(kEmbeddingModel, options).embedding, kEmbeddingModel);
  EXPECT_THAT(modelscope.take_requests(), testing::IsEmpty());
}

}  // namespace
}  // namespace fluister::speakers
