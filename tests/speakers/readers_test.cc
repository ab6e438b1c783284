#include "base/files.h"
#include "checkpoint/float_arrays.h"
#include "speakers/embedding.h"
#include "speakers/small_files.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

class SpeakerFiles : public testing::Test {
 protected:
  auto reading_torch() const {
    return [this] { read_torch_state(path); };
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder / "model";
};

TEST_F(SpeakerFiles, BothFormatsGiveTheirTensors) {
  write_torch_file(path, small_pickle());
  EXPECT_THAT(read_torch_state(path).take("w", {1, 2}), testing::ElementsAre(1, 2));
  EXPECT_THAT(read_onnx_initializers(folder.write("a.onnx", small_onnx())).take("w", {1, 2}),
              testing::ElementsAre(1, 2));
}

TEST_F(SpeakerFiles, ACallInAPickleIsNotExecuted) {
  const std::string command = "echo > " + (folder / "made").string();
  write_torch_file(
      path, "\x80\2cos\nsystem\nX" + std::string{static_cast<char>(command.size()), 0, 0, 0} + command + "\x85R.");
  EXPECT_THAT([&] { speakers::load_embedding(path); }, throws_error(ErrorKind::bad_model, "not the expected model"));
  EXPECT_FALSE(std::filesystem::exists(folder / "made"));
}

TEST_F(SpeakerFiles, AMissingForeignCutOrDamagedFileIsNamedAsSuch) {
  EXPECT_THAT(reading_torch(), throws_error(ErrorKind::file, "model"));
  folder.write("model", small_onnx());
  EXPECT_THAT(reading_torch(), throws_error(ErrorKind::bad_model, "not a state dict"));
  write_torch_file(path, small_pickle());
  std::string bytes = read_file(path, 1 << 20);
  folder.write("model", bytes.substr(0, bytes.size() / 2));
  EXPECT_THAT(reading_torch(), throws_error(ErrorKind::bad_model, "incomplete"));
  bytes[bytes.find(kTwoFloats)] = 1;
  folder.write("model", bytes);
  EXPECT_THAT(reading_torch(), throws_error(ErrorKind::bad_model, "checksum"));
  folder.write("model", small_onnx().substr(0, 10));
  EXPECT_THAT([&] { read_onnx_initializers(path); }, throws_error(ErrorKind::bad_model, "not an ONNX model"));
}

TEST_F(SpeakerFiles, ATensorThatWouldBeMisreadIsRefused) {
  write_torch_file(path, small_pickle("K\1K\2"));
  EXPECT_THAT(reading_torch(), throws_error(ErrorKind::bad_model, "view of another tensor"));
  write_torch_file(path, small_pickle(), kTwoFloats.substr(4));
  EXPECT_THAT(reading_torch(), throws_error(ErrorKind::bad_model, "wrong size"));
  write_torch_file(path, small_pickle());
  EXPECT_THAT(
      [&] {
        read_torch_state(path).take("w", {2, 1});
      },
      throws_error(ErrorKind::bad_model, "[1, 2] instead of [2, 1]"));
}

}  // namespace
}  // namespace fluister
