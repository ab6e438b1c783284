#include <gmock/gmock.h>

#include <algorithm>
#include <limits>
#include <set>
#include <tuple>

#include "base/system.h"
#include "model/model_files.h"
#include "support/random_model.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"
#include "whisper/formats/ggml_writer.h"
#include "whisper/formats/tensor_layout.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

// The worst error of each type, as a fraction of the tensor's peak. The tests write bf16 by truncating, not rounding.
constexpr float kHalfError = 0x1p-11f;
constexpr float kBfloatError = 0x1p-7f;
constexpr float kInt8Error = 0.51f / 127;

constexpr Dimensions kEnglish{51864, 80, {1500, 64, 1, 2}, {448, 64, 1, 1}};
constexpr Dimensions kVersion3{51866, 128, {1500, 64, 1, 11}, {448, 64, 1, 2}};

class Formats : public testing::Test {
 protected:
  void expect_opens(const fs::path& path, const std::string& format, float tolerance) const {
    const WhisperCheckpoint found = open_whisper_checkpoint(path);
    EXPECT_EQ(found.format, format);
    expect_same_model(found, model, tolerance);
  }

  void untie() {
    const Tensor& other = *other_model.tensor(kTokenEmbedding);
    model.tensors[std::string(kOutputProjection)] =
        make_tensor(std::string(kOutputProjection), other.rows(), other.columns(), other.read_all());
  }

  void narrow_one_mlp() {
    for (const auto& [end, rows, columns] : {std::tuple{"0.weight", 96, 64}, {"0.bias", 1, 96}, {"2.weight", 64, 96}}) {
      std::vector<float> values(rows * columns);
      other_model.tensor(kTokenEmbedding)->read_rows(rows, values);
      const std::string name = std::string("decoder.blocks.1.mlp.") + end;
      model.tensors[name] = make_tensor(name, rows, columns, values);
    }
  }

  TemporaryFolder temporary;
  const fs::path folder = temporary / "Тест ö 音";
  const fs::path file = temporary / "model.bin";
  WhisperCheckpoint model = random_checkpoint(kNarrowDimensions);
  const WhisperCheckpoint other_model = random_checkpoint(kNarrowDimensions, 2);
};

TEST_F(Formats, LayoutHasWhispersTensors) {
  // openai/whisper-tiny has 167 tensors, with 37,760,640 values.
  std::set<std::string> names;
  int values = 0;
  for (const TensorSlot& slot : tensor_layout({51865, 80, {1500, 384, 6, 4}, {448, 384, 6, 4}})) {
    names.insert(slot.name);
    values += slot.rows() * slot.columns();
  }
  EXPECT_EQ(names.size(), 167u);
  EXPECT_EQ(values, 37'760'640);
}

TEST_F(Formats, HuggingFaceFloat32ByFolderOrFile) {
  write_hugging_face(model, folder, {.type = "F32"});
  expect_opens(folder, "safetensors f32", 0);

  if (kOnWindows) return;  // MinGW cannot make symbolic links.
  // As in the Hugging Face cache, where weights are links into a folder that has no config.json.
  fs::rename(folder / "model.safetensors", temporary / "blob");
  fs::create_symlink(temporary / "blob", folder / "tuned.safetensors");
  expect_opens(folder / "tuned.safetensors", "safetensors f32", 0);
}

TEST_F(Formats, HuggingFaceEnglishWithoutPrefix) {
  model = random_checkpoint(kEnglish);
  ASSERT_EQ(model.vocabulary.size(), 50256u);
  write_hugging_face(model, folder, {.prefix = "", .vocabulary = "tokenizer.json"});
  expect_opens(folder, "safetensors f16", kHalfError);
}

TEST_F(Formats, HuggingFaceShardsByFolderOrFile) {
  model = random_checkpoint(kVersion3);
  write_hugging_face(model, folder, {.type = "BF16", .shards = 3});
  expect_opens(folder, "safetensors bf16", kBfloatError);
  EXPECT_EQ(open_whisper_checkpoint(folder / "model-1.safetensors").tensors.size(), model.tensors.size());
}

TEST_F(Formats, VocabularyIsRawBytes) {
  write_hugging_face(model, folder);
  replace_in_file(folder / "vocab.json", R"("aa":)", R"("\u0120Ã©ĊŃ":)");
  replace_in_file(folder / "vocab.json", R"(,"":50256)", "");
  const std::vector<std::string> vocabulary = open_whisper_checkpoint(folder).vocabulary;
  ASSERT_EQ(vocabulary.size(), 50257u);
  EXPECT_EQ(vocabulary[220], " ");
  EXPECT_EQ(vocabulary[256], " é\n\xad");
  EXPECT_EQ(vocabulary[50256], "");
}

TEST_F(Formats, MlpWidthComesFromItsTensor) {
  narrow_one_mlp();
  write_hugging_face(model, folder);
  expect_opens(folder, "safetensors f16", kHalfError);
  EXPECT_THAT([&] { write_test_model(model, file); }, throws_error(ErrorKind::bad_model, "whisper.cpp needs 256 x 64"));
}

TEST_F(Formats, UntiedProjectionIsKept) {
  untie();
  write_hugging_face(model, folder);
  expect_opens(folder, "safetensors f16", kHalfError);
  write_ctranslate2(model, temporary / "ct2");
  expect_opens(temporary / "ct2", "CTranslate2 int8", kInt8Error);
  EXPECT_THAT([&] { write_test_model(model, file); }, throws_error(ErrorKind::bad_model, "output projection"));
}

TEST_F(Formats, ATiedProjectionMayBeStoredWithOrInsteadOfTheEmbedding) {
  WhisperCheckpoint stored = model;
  stored.tensors[std::string(kOutputProjection)] = model.tensor(kTokenEmbedding);
  write_hugging_face(stored, folder);
  expect_opens(folder, "safetensors f16", kHalfError);

  stored.tensors.erase(std::string(kTokenEmbedding));
  write_hugging_face(stored, folder);
  expect_opens(folder, "safetensors f16", kHalfError);
}

TEST_F(Formats, Ctranslate2Int8ByFolderOrFile) {
  model = random_checkpoint(kVersion3);
  write_ctranslate2(model, folder);
  expect_opens(folder, "CTranslate2 int8", kInt8Error);
  EXPECT_EQ(open_whisper_checkpoint(folder / "model.bin").tensors.size(), model.tensors.size());
}

TEST_F(Formats, Ctranslate2OtherTypes) {
  for (const auto& [type, name, tolerance] : {std::tuple{"int16", "int16", 0.51f / 1024},
                                              {"F32", "f32", 0},
                                              {"F16", "f16", kHalfError},
                                              {"BF16", "bf16", kBfloatError}}) {
    write_ctranslate2(model, folder, {.type = type, .vocabulary = "vocabulary.txt"});
    expect_opens(folder, std::string("CTranslate2 ") + name, tolerance);
  }
}

TEST_F(Formats, GgmlOfEachWrittenType) {
  for (const auto& [type, dimensions, file_code, tolerance] : {std::tuple{&kFloat32, kNarrowDimensions, 0, 0.0f},
                                                               {&kFloat16, kEnglish, 1, kHalfError},
                                                               {&kQ8Type0, kVersion3, 2007, kInt8Error + kHalfError},
                                                               {&kQ5Type0, kNarrowDimensions, 2008, 1.02f / 16}}) {
    model = random_checkpoint(dimensions);
    write_test_model(model, file, *type);
    expect_opens(file, "ggml " + std::string(type->name), tolerance);
    EXPECT_EQ(contents_of(file).substr(44, 4), bytes_of(file_code));
  }
}

// whisper.cpp takes each tensor's type and shape from the header, so these must be exactly what it expects.
TEST_F(Formats, GgmlIsLaidOutAsWhisperCppExpects) {
  const auto integers = [](std::initializer_list<int> numbers) {
    std::string bytes;
    for (const int number : numbers) bytes += bytes_of(number);
    return bytes;
  };
  write_ggml(model, std::vector<float>(80 * 201, 0.25f), file, {.matrix_type = &kQ5Type0});
  const std::string bytes = contents_of(file);
  EXPECT_EQ(bytes.substr(0, 60),
            "lmgg" + integers({51865, 1500, 64, 1, 1, 448, 64, 1, 2, 80, 2008, 80, 201}) + bytes_of(0.25f));
  EXPECT_EQ(bytes.substr(56 + 80 * 201 * 4, 9), integers({50257, 1}) + "!");
  for (const std::string& header :
       {integers({3, 20, 1, 3, 80, 64}) + "encoder.conv1.weight", integers({2, 18, 0, 1, 64}) + "encoder.conv1.bias",
        integers({2, 28, 0, 64, 1500}) + "encoder.positional_embedding", integers({1, 15, 0, 64}) + "decoder.ln.bias",
        integers({2, 30, 6, 64, 51865}) + "decoder.token_embedding.weight"}) {
    EXPECT_NE(bytes.find(header), std::string::npos) << testing::PrintToString(header);
  }
}

TEST_F(Formats, GgmlMayListEndOfText) {
  WhisperCheckpoint stored = model;
  stored.vocabulary.emplace_back("<|endoftext|>");
  write_test_model(stored, file);
  expect_opens(file, "ggml f16", kHalfError);
}

TEST_F(Formats, WritingNeverReplacesTheSource) {
  write_hugging_face(model, folder);
  const fs::path other_name = kOnWindows ? folder / "MODEL.safetensors" : file;
  if (!kOnWindows) fs::create_symlink(folder / "model.safetensors", other_name);
  const WhisperCheckpoint source = open_whisper_checkpoint(folder);
  for (const fs::path& path :
       {folder / "model.safetensors", folder / "." / "config.json", folder / "vocab.json", other_name}) {
    EXPECT_THAT([&] { write_test_model(source, path); }, throws_error(ErrorKind::invalid_argument, "is read from"));
  }
  EXPECT_THAT([&] { write_test_model(source, folder); }, throws_error(ErrorKind::invalid_argument, "not a regular"));
  expect_opens(folder, "safetensors f16", kHalfError);
}

TEST_F(Formats, WritingReportsProgressAndIsAtomic) {
  const std::vector<float> filters(80 * 201);
  std::vector<double> progress;
  write_ggml(model, filters, file, {.on_progress = [&](double done) { progress.push_back(done); }});
  EXPECT_TRUE(std::is_sorted(progress.begin(), progress.end()));
  EXPECT_EQ(progress.at(progress.size() - 1), 1.0);

  Cancellation cancellation;
  const GgmlWriteOptions cancelling{.on_progress = [&](double) { cancellation.request(); },
                                    .cancellation = &cancellation};
  EXPECT_THAT([&] { write_ggml(other_model, filters, file, cancelling); }, throws_error(ErrorKind::cancelled, ""));

  WhisperCheckpoint broken = other_model;
  broken.tensors["decoder.ln.bias"] = make_tensor("", 1, 64, std::vector(64, std::numeric_limits<float>::quiet_NaN()));
  EXPECT_THAT([&] { write_test_model(broken, file); },
              throws_error(ErrorKind::bad_model, "'decoder.ln.bias' has the value nan"));

  expect_opens(file, "ggml f16", kHalfError);
  EXPECT_EQ(std::distance(fs::directory_iterator(temporary.path()), fs::directory_iterator()), 1);
}

}  // namespace
}  // namespace fluister
