#include "whisper/forward/alignment_heads.h"

#include "model/model_files.h"
#include "support/random_model.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using testing::ElementsAre;

TEST(AlignmentHeads, ComeFromTheFilesOrElseFromTheShape) {
  const TemporaryFolder folder;
  write_hugging_face(random_checkpoint(kNarrowDimensions), folder.path());
  const auto listing = [&](const std::string& heads) {
    folder.write("generation_config.json", R"({"alignment_heads": )" + heads + "}");
    return alignment_heads(open_whisper_checkpoint(folder.path()));
  };
  EXPECT_THAT(listing("[[1, 0], [0, 0]]"), ElementsAre(DecoderHead{0, 0}, DecoderHead{1, 0}));
  for (const char* useless : {"null", "[[0, 0], [25, 6]]"})
    EXPECT_THAT(listing(useless), ElementsAre(DecoderHead{1, 0}));
  EXPECT_THAT([&] { listing("[[1]]"); }, throws_error(ErrorKind::bad_model, "alignment_heads"));
  EXPECT_EQ(alignment_heads({.dimensions = kLargeV3TurboDimensions}).size(), 6u);
}

}  // namespace
}  // namespace fluister
