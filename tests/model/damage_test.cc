#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <tuple>

#include "model/model_files.h"
#include "support/random_model.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

void overwrite(const fs::path& path, std::size_t offset, const std::string& bytes) {
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(static_cast<std::streamoff>(offset)) << bytes;
}

class Damage : public testing::Test {
 protected:
  static void expect_refused(const fs::path& path, const std::string& part) {
    EXPECT_THAT([&] { open_whisper_checkpoint(path); }, throws_error(ErrorKind::bad_model, part));
  }

  // These two functions undo their change afterwards.
  static void expect_bytes_refused(const fs::path& file, std::size_t offset, const std::string& bytes,
                                   const std::string& part) {
    const std::string before = contents_of(file).substr(offset, bytes.size());
    overwrite(file, offset, bytes);
    expect_refused(file, part);
    overwrite(file, offset, before);
  }
  void expect_text_refused(const std::string& name, const std::string& before, const std::string& after,
                           const std::string& part) const {
    replace_in_file(folder / name, before, after);
    expect_refused(folder.path(), part);
    replace_in_file(folder / name, after, before);
  }

  TemporaryFolder folder;
  const WhisperCheckpoint model = random_checkpoint(kNarrowDimensions);
};

class DamageToEachFormat : public Damage, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "ggml") write_test_model(model, file, kQ5Type0);
    if (GetParam() == "safetensors") write_hugging_face(model, folder.path());
    if (GetParam() == "ctranslate2") write_ctranslate2(model, folder.path(), {.vocabulary = "vocabulary.txt"});
    whole = contents_of(file);
    for (std::size_t at = whole.find("coder"); at != std::string::npos; at = whole.find("coder", at + 1)) {
      names.push_back(at);
    }
  }

  // Nearly all of a file is weights, which no reader checks. So this picks an offset near the start or near a tensor's
  // name.
  std::size_t random_place() {
    if (random() % 5 == 0) return random() % 60;
    return std::min(names[random() % names.size()] + random() % 90 - 24, whole.size() - 1);
  }

  const fs::path file = folder / (GetParam() == "safetensors" ? "model.safetensors" : "model.bin");
  std::string whole;
  std::vector<std::size_t> names;
  std::mt19937 random{1};
};

TEST_P(DamageToEachFormat, ATruncatedFileIsReportedAsIncomplete) {
  // Byte 100,000 is inside a ggml file's vocabulary.
  std::vector<std::size_t> sizes{0, 3, 100'000, whole.size() / 2, whole.size() - 1};
  // Where a ggml file's last tensor begins.
  sizes.push_back(names.back() - 18);
  for (int trial = 0; trial < 40; ++trial) sizes.push_back(random_place());
  std::sort(sizes.rbegin(), sizes.rend());
  for (const std::size_t size : sizes) {
    SCOPED_TRACE(size);
    fs::resize_file(file, size);
    expect_refused(file, "is incomplete");
  }
}

TEST_P(DamageToEachFormat, ChangedBytesGiveAOneLineErrorOrAReadableModel) {
  constexpr int kTrials = 150;
  int refusals = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const std::size_t place = random_place();
    SCOPED_TRACE(place);
    const unsigned change = trial % 2 == 0 ? 1u << random() % 8 : 0xffu;
    overwrite(file, place, std::string(1, static_cast<char>(whole[place] ^ change)));
    WhisperCheckpoint found;
    try {
      found = open_whisper_checkpoint(file);
      EXPECT_EQ(found.tensors.size(), model.tensors.size());
    } catch (const Error& error) {
      ++refusals;
      EXPECT_EQ(error.kind(), ErrorKind::bad_model) << error.what();
      EXPECT_THAT(error.what(), testing::Not(testing::HasSubstr("\n")));
    }
    for (const auto& [name, tensor] : found.tensors) {
      std::vector<float> row(tensor->columns());
      tensor->read_rows(tensor->rows() - 1, row);
    }
    overwrite(file, place, whole.substr(place, 1));
  }
  EXPECT_GT(refusals, kTrials / 3);
}

INSTANTIATE_TEST_SUITE_P(, DamageToEachFormat, testing::Values("ggml", "safetensors", "ctranslate2"),
                         [](const auto& test) { return test.param; });

TEST_F(Damage, TheErrorSaysWhatANonModelFileIs) {
  for (const auto& [contents, part] : {
           std::pair{"\n<!DOCTYPE html><html>", "is a web page"},
           {"version https://git-lfs.github.com/spec/v1\noid sha256:", "git lfs pull"},
           {"GGUF and the rest", "is a GGUF file"},
           {"PK\3\4 and the rest", "convert-pt-to-ggml.py"},
           {"Entry not found", "is not a model"},
       }) {
    expect_refused(folder.write("ggml-small.bin", contents), part);
    expect_refused(folder.write("model.safetensors", contents).parent_path(), part);
  }
  EXPECT_THAT([&] { open_whisper_checkpoint(folder / "absent"); }, throws_error(ErrorKind::file, "absent"));
}

TEST_F(Damage, TheErrorSaysWhatANonModelFolderHolds) {
  expect_refused(folder.path(), "has no model.safetensors");
  folder.write("pytorch_model.bin", "");
  expect_refused(folder.path(), "save_pretrained()");
  folder.write("adapter_config.json", "{}");
  expect_refused(folder.path(), "merge_and_unload()");
}

TEST_F(Damage, ALoraAdapterFileIsRecognized) {
  folder.write("adapter_config.json", "{}");
  expect_refused(folder.write("adapter_model.safetensors", bytes_of<std::uint64_t>(2) + "{}"), "merge_and_unload()");
}

TEST_F(Damage, GgmlSizesAreChecked) {
  const fs::path file = folder / "model.bin";
  write_test_model(model, file, kQ8Type0);
  const std::size_t vocabulary = 56 + 80 * 201 * 4;
  const std::size_t tensor = contents_of(file).find("encoder.conv1.weight") - 24;
  for (const auto& [offset, part] :
       std::vector<std::pair<std::size_t, std::string>>{{4, "vocabulary size"},
                                                        {8, "encoder positions"},
                                                        {12, "its width"},
                                                        {16, "number of heads"},
                                                        {20, "number of layers"},
                                                        {24, "decoder positions"},
                                                        {28, "decoder width"},
                                                        {32, "number of heads"},
                                                        {36, "number of layers"},
                                                        {40, "mel bins"},
                                                        {44, "of version"},
                                                        {48, "number of mel filters"},
                                                        {52, "length of a mel filter"},
                                                        {vocabulary, "number of tokens"},
                                                        {vocabulary + 4, "in the vocabulary"},
                                                        {tensor, "rank"},
                                                        {tensor + 4, "tensor's name"},
                                                        {tensor + 8, "unknown ggml type"},
                                                        {tensor + 16, "'encoder.conv1.weight'"}}) {
    for (const int value : {0x7fffffff, -1}) expect_bytes_refused(file, offset, bytes_of(value), part);
  }
  expect_bytes_refused(file, 36, bytes_of(1), "not part of the model");
  expect_bytes_refused(file, 36, bytes_of(3), "lacks tensor 'decoder.blocks.2.");
}

TEST_F(Damage, GgmlBlocksOfAnOldLayoutAreRefused) {
  const fs::path file = folder / "model.bin";
  write_test_model(model, file, kQ8Type0);
  expect_bytes_refused(file, 44, bytes_of(1007), "q8_0 blocks are of version 1");
  write_test_model(model, file, kQ5Type0);
  expect_bytes_refused(file, 44, bytes_of(8), "q5_0 blocks are of version 0");
  // Version 2 left the five-bit types as they were, and published files have version 1.
  overwrite(file, 44, bytes_of(1008));
  EXPECT_EQ(open_whisper_checkpoint(file).format, "ggml q5_0");
}

TEST_F(Damage, Ctranslate2IsChecked) {
  write_ctranslate2(model, folder.path());
  const fs::path file = folder / "model.bin";
  const auto after = [&](const std::string& name) { return contents_of(file).find(name) + name.size() + 1; };
  expect_bytes_refused(file, 0, bytes_of(7), "version 7");
  expect_bytes_refused(file, 6, "Another", "not a Whisper model");
  expect_bytes_refused(file, 22, bytes_of(-1), "number of variables");
  expect_bytes_refused(file, after("encoder/num_heads") + 6, "\2", "head size of 64");
  expect_bytes_refused(file, after("decoder/scale_embeddings") + 6, "\1", "scales its embeddings");
  expect_bytes_refused(file, after("encodings/encodings") + 1, bytes_of(-1) + bytes_of(-1), "no f32 tensor can be");
  expect_bytes_refused(file, after("encodings/encodings") + 10, bytes_of(-1), "does not fit its shape");
  expect_bytes_refused(file, after("weight_scale") - 2, "X", "lacks tensor");
}

TEST_F(Damage, HuggingFaceIsChecked) {
  write_hugging_face(model, folder.path());
  expect_bytes_refused(folder / "model.safetensors", 0, bytes_of(-1), "the limit is");
  expect_text_refused("model.safetensors", "F16", "I16", "is not F32, F16 or BF16");
  expect_text_refused("model.safetensors", "[448,64]", "[64,448]", "is 64 x 448 but should be 448 x 64");
  expect_text_refused("model.safetensors", "[448,64]", "[447,64]", "does not fit its shape");
  expect_text_refused("config.json", "whisper", "llama", "model_type is 'llama'");
  expect_text_refused("config.json", "gelu", "relu", "activation_function is 'relu'");
  expect_text_refused("config.json", "d_model", "n_audio_state", "no size for 'd_model'");
  expect_text_refused("config.json", ":64", ":4294967360", "no size for 'd_model'");
  expect_text_refused("config.json", "51865", "51870", "vocabulary size is 51870");
  expect_text_refused("config.json", "51865", "51866", "without added tokens");
  expect_text_refused("config.json", "layers\":2", "layers\":3", "lack tensor 'model.decoder.layers.2.");
  expect_text_refused("config.json", "layers\":2}", "layers\":1}", "has tensor 'model.decoder.layers.1.");
  expect_text_refused("config.json", "}", R"(,"tie_word_embeddings":false})", "lack tensor 'proj_out.weight'");
  expect_text_refused("config.json", "{", "<html>", "not a JSON object");
  fs::remove(folder / "config.json");
  expect_refused(folder.path(), "no config.json");
}

TEST_F(Damage, ShardsAreChecked) {
  write_hugging_face(model, folder.path(), {.shards = 2});
  expect_text_refused("model.safetensors.index.json", "model-0", "../model-0", "not the name of a file beside it");
  fs::remove(folder / "model-1.safetensors");
  expect_refused(folder.path(), "lacks the file 'model-1.safetensors'");
}

TEST_F(Damage, VocabularyIsChecked) {
  write_hugging_face(model, folder.path());
  expect_text_refused("vocab.json", ":300,", ":99999999999,", "lacks token 300");
  expect_text_refused("vocab.json", "\"aa\"", "\"音\"", "token 256 is not written in");
  expect_text_refused("vocab.json", ":50257}", ":50256}", "end of text is token 50256 but should be 50257");
  fs::remove(folder / "vocab.json");
  for (const std::string name : {"vocab.json", "tokenizer.json", "vocabulary.json", "vocabulary.txt"}) {
    write_vocabulary(model, folder.path(), name);
    for (const std::uintmax_t size : {fs::file_size(folder / name) / 2, std::uintmax_t{0}}) {
      fs::resize_file(folder / name, size);
      expect_refused(folder.path(), name + " is incomplete");
    }
    fs::remove(folder / name);
  }
  expect_refused(folder.path(), "has no vocabulary");
}

}  // namespace
}  // namespace fluister
