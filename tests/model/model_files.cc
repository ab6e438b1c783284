#include "model/model_files.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <tuple>

#include "base/files.h"
#include "checkpoint/stored_type.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;
using Names = std::map<std::string, std::string>;

float peak_of(const float* values, std::size_t count) {
  float peak = 0;
  for (const float* value = values; value != values + count; ++value) peak = std::max(peak, std::abs(*value));
  return peak;
}

std::string float_bytes(const std::vector<float>& values, const std::string& type) {
  const StoredType& stored = type == "F16" ? kFloat16 : kFloat32;
  std::string bytes(stored.size_of(values.size()), '\0');
  char* const data = bytes.data();
  stored.encode(values, reinterpret_cast<std::uint8_t*>(data));
  if (type != "BF16") return bytes;
  for (std::size_t index = 0, count = values.size(); index < count; ++index) {
    std::memcpy(data + 2 * index, data + 4 * index + 2, 2);
  }
  return bytes.substr(0, 2 * values.size());
}

std::vector<int> shape_of(const std::string& name, const Tensor& tensor) {
  if (tensor.rows() == 1) return {tensor.columns()};
  if (name.find("conv") != std::string::npos) return {tensor.rows(), tensor.columns() / 3, 3};
  return {tensor.rows(), tensor.columns()};
}

// Spells each token in GPT-2's byte alphabet. The first 256 tokens are the single bytes, and the last 68 of those are
// written as U+0100 and up.
std::vector<std::string> spellings(const WhisperCheckpoint& checkpoint) {
  std::vector<std::string> letters(256);
  for (int id = 0; id < 256; ++id) {
    const auto byte = static_cast<unsigned char>(checkpoint.vocabulary[id][0]);
    const int code = id < 188 ? byte : 0x100 + id - 188;
    letters[byte] = code < 0x80
                        ? std::string(1, static_cast<char>(code))
                        : std::string{static_cast<char>(0xc0 | code >> 6), static_cast<char>(0x80 | (code & 63))};
  }
  std::vector<std::string> tokens;
  for (const std::string& token : checkpoint.vocabulary) {
    std::string& spelling = tokens.emplace_back();
    for (const unsigned char byte : token) spelling += letters[byte];
  }
  tokens.emplace_back("<|endoftext|>");
  return tokens;
}

std::string hugging_face_name(const std::string& name, const std::string& prefix) {
  static const Names kWhole{{"encoder.positional_embedding", "encoder.embed_positions.weight"},
                            {"decoder.positional_embedding", "decoder.embed_positions.weight"},
                            {"decoder.token_embedding.weight", "decoder.embed_tokens.weight"}};
  static const Names kModules{{"conv1", "conv1"},
                              {"conv2", "conv2"},
                              {"ln_post", "layer_norm"},
                              {"ln", "layer_norm"},
                              {"attn_ln", "self_attn_layer_norm"},
                              {"attn.query", "self_attn.q_proj"},
                              {"attn.key", "self_attn.k_proj"},
                              {"attn.value", "self_attn.v_proj"},
                              {"attn.out", "self_attn.out_proj"},
                              {"cross_attn_ln", "encoder_attn_layer_norm"},
                              {"cross_attn.query", "encoder_attn.q_proj"},
                              {"cross_attn.key", "encoder_attn.k_proj"},
                              {"cross_attn.value", "encoder_attn.v_proj"},
                              {"cross_attn.out", "encoder_attn.out_proj"},
                              {"mlp_ln", "final_layer_norm"},
                              {"mlp.0", "fc1"},
                              {"mlp.2", "fc2"}};
  if (name == "decoder.output_projection.weight") return "proj_out.weight";
  if (kWhole.contains(name)) return prefix + kWhole.at(name);
  // Such as "decoder." "blocks.1." "attn.key" ".weight".
  const bool in_block = name.substr(8).starts_with("blocks.");
  const std::size_t start = in_block ? name.find('.', 15) + 1 : 8;
  const std::size_t end = name.rfind('.');
  return prefix + name.substr(0, 8) + (in_block ? "layers" + name.substr(14, start - 14) : "") +
         kModules.at(name.substr(start, end - start)) + name.substr(end);
}

class Ctranslate2File {
 public:
  Ctranslate2File(const WhisperCheckpoint& checkpoint, std::string type)
      : checkpoint_(checkpoint), type_(std::move(type)) {}

  void add(const std::string& name, const std::vector<int>& shape, char code, const std::string& data) {
    ++count_;
    body_ += text(name) + static_cast<char>(shape.size());
    for (const int length : shape) body_ += bytes_of(length);
    body_ += code + bytes_of<std::uint32_t>(data.size()) + data;
  }

  void floats(const std::string& name, const std::vector<int>& shape, const std::vector<float>& values) {
    add(name, shape, type_ == "F16" ? 4 : (type_ == "BF16" ? 5 : 0), float_bytes(values, type_));
  }

  void copy(const std::string& name, const std::string& source) {
    const Tensor& tensor = *checkpoint_.tensor(source);
    floats(name, shape_of(name, tensor), tensor.read_all());
  }

  void norm(const std::string& scope, const std::string& source) {
    copy(scope + "/layer_norm/gamma", source + ".weight");
    copy(scope + "/layer_norm/beta", source + ".bias");
  }

  // Stacks the weights of `sources`, and their biases, with zeros for a missing one.
  void linear(const std::string& scope, const std::vector<std::string>& sources) {
    std::vector<float> weights;
    std::vector<float> biases;
    std::vector<int> shape;
    for (const std::string& source : sources) {
      const Tensor& weight = *checkpoint_.tensor(source + ".weight");
      const auto bias = checkpoint_.tensors.find(source + ".bias");
      append(weights, weight.read_all());
      append(biases, bias == checkpoint_.tensors.end() ? std::vector<float>(weight.rows()) : bias->second->read_all());
      shape = shape_of(scope, weight);
    }
    shape[0] *= static_cast<int>(sources.size());
    if (type_ == "int8") {
      integers<std::int8_t>(scope + "/weight", shape, weights, {shape[0]}, 127);
    } else if (type_ == "int16") {
      integers<std::int16_t>(scope + "/weight", shape, weights, {}, 1024);
    } else {
      floats(scope + "/weight", shape, weights);
    }
    if (checkpoint_.tensors.contains(sources.back() + ".bias")) floats(scope + "/bias", {shape[0]}, biases);
  }

  void layer(const std::string& stack, int index) {
    const std::string to = fmt::format("{}/layer_{}/", stack, index);
    const std::string from = fmt::format("{}.blocks.{}.", stack, index);
    norm(to + "self_attention", from + "attn_ln");
    linear(to + "self_attention/linear_0", {from + "attn.query", from + "attn.key", from + "attn.value"});
    linear(to + "self_attention/linear_1", {from + "attn.out"});
    norm(to + "ffn", from + "mlp_ln");
    linear(to + "ffn/linear_0", {from + "mlp.0"});
    linear(to + "ffn/linear_1", {from + "mlp.2"});
    if (stack == "encoder") return;
    norm(to + "attention", from + "cross_attn_ln");
    linear(to + "attention/linear_0", {from + "cross_attn.query"});
    linear(to + "attention/linear_1", {from + "cross_attn.key", from + "cross_attn.value"});
    linear(to + "attention/linear_2", {from + "cross_attn.out"});
  }

  std::string finish(const Names& aliases) const {
    std::string bytes = bytes_of(6) + text("WhisperSpec") + bytes_of(3) + bytes_of(count_) + body_;
    bytes += bytes_of<std::uint32_t>(aliases.size());
    for (const auto& [alias, original] : aliases) bytes += text(alias) + text(original);
    return bytes;
  }

 private:
  static std::string text(const std::string& name) { return bytes_of<std::uint16_t>(name.size() + 1) + name + '\0'; }
  static void append(std::vector<float>& values, const std::vector<float>& more) {
    values.insert(values.end(), more.begin(), more.end());
  }

  template <typename Integer>
  void integers(const std::string& name, const std::vector<int>& shape, const std::vector<float>& values,
                const std::vector<int>& scale_shape, float largest) {
    const std::size_t run = values.size() / (scale_shape.empty() ? 1 : scale_shape[0]);
    std::string data(values.size() * sizeof(Integer), '\0');
    char* next = data.data();
    std::string scales;
    for (const float* start = values.data(); start != values.data() + values.size(); start += run) {
      const float scale = largest / peak_of(start, run);
      scales += bytes_of(scale);
      for (std::size_t index = 0; index < run; ++index, next += sizeof(Integer)) {
        const auto level = static_cast<Integer>(std::lrint(start[index] * scale));
        std::memcpy(next, &level, sizeof level);
      }
    }
    add(name, shape, sizeof(Integer), data);
    add(name + "_scale", scale_shape, 0, scales);
  }

  const WhisperCheckpoint& checkpoint_;
  std::string type_;
  std::string body_;
  int count_ = 0;
};

auto numbers_of(const Dimensions& dimensions) {
  const auto& [size, bins, encoder, decoder] = dimensions;
  return std::vector{size,          bins,           encoder.positions, encoder.width,
                     encoder.heads, encoder.layers, decoder.positions, decoder.width,
                     decoder.heads, decoder.layers};
}

}  // namespace

std::string contents_of(const fs::path& path) { return read_file(path, fs::file_size(path)); }

void write_contents(const fs::path& path, const std::string& contents) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << contents;
}

void replace_in_file(const fs::path& path, const std::string& part, const std::string& replacement) {
  std::string contents = contents_of(path);
  write_contents(path, contents.replace(contents.find(part), part.size(), replacement));
}

void write_vocabulary(const WhisperCheckpoint& checkpoint, const fs::path& folder, const std::string& name) {
  std::string text;
  int id = 0;
  for (const std::string& token : spellings(checkpoint)) {
    if (name == "vocabulary.txt") {
      text += token + "\n";
      continue;
    }
    text += (id == 0 ? "\"" : ",\"") + (token == "\"" || token == "\\" ? "\\" + token : token) + '"';
    if (name != "vocabulary.json") text += ":" + std::to_string(id);
    ++id;
  }
  if (name != "vocabulary.txt") text = name == "vocabulary.json" ? "[" + text + "]" : "{" + text + "}";
  if (name == "tokenizer.json") {
    text =
        R"({"added_tokens":[{"id":7}],"other":{"vocab":{"x":1}},"model":{"vocab":)" + text + R"(,"merges":["a b"]}})";
  }
  write_contents(folder / name, text);
}

void write_hugging_face(const WhisperCheckpoint& checkpoint, const fs::path& folder, const HuggingFaceStyle& style) {
  const auto& [size, bins, encoder, decoder] = checkpoint.dimensions;
  write_contents(folder / "config.json",
                 fmt::format(R"({{"model_type":"whisper","activation_function":"gelu","vocab_size":{},)"
                             R"("num_mel_bins":{},"d_model":{},"max_source_positions":{},"encoder_attention_heads":{},)"
                             R"("encoder_layers":{},"max_target_positions":{},"decoder_attention_heads":{},)"
                             R"("decoder_layers":{}}})",
                             size, bins, encoder.width, encoder.positions, encoder.heads, encoder.layers,
                             decoder.positions, decoder.heads, decoder.layers));
  write_vocabulary(checkpoint, folder, style.vocabulary);
  std::string index;
  for (int shard = 0; shard < style.shards; ++shard) {
    const std::string file = style.shards == 1 ? "model.safetensors" : fmt::format("model-{}.safetensors", shard);
    std::string header = R"({"__metadata__":{"format":"pt"})";
    std::string data;
    int place = 0;
    for (const auto& [own_name, tensor] : checkpoint.tensors) {
      if (place++ % style.shards != shard) continue;
      const std::string name = hugging_face_name(own_name, style.prefix);
      std::string shape;
      for (const int length : shape_of(name, *tensor)) shape += (shape.empty() ? "" : ",") + std::to_string(length);
      const std::size_t start = data.size();
      data += float_bytes(tensor->read_all(), style.type);
      header += fmt::format(R"(,"{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", name, style.type, shape,
                            start, data.size());
      index += fmt::format(R"({}"{}":"{}")", index.empty() ? "" : ",", name, file);
    }
    header += "}  ";
    write_contents(folder / file, bytes_of<std::uint64_t>(header.size()).append(header).append(data));
  }
  if (style.shards > 1) write_contents(folder / "model.safetensors.index.json", R"({"weight_map":{)" + index + "}}");
}

void write_ctranslate2(const WhisperCheckpoint& checkpoint, const fs::path& folder, const Ctranslate2Style& style) {
  Ctranslate2File file(checkpoint, style.type);
  for (const std::string stack : {"encoder", "decoder"}) {
    const StackDimensions& sizes = stack == "encoder" ? checkpoint.dimensions.encoder : checkpoint.dimensions.decoder;
    file.add(stack + "/num_heads", {}, 2, bytes_of<std::int16_t>(sizes.heads));
    file.copy(stack + "/position_encodings/encodings", stack + ".positional_embedding");
    file.norm(stack, stack == "encoder" ? "encoder.ln_post" : "decoder.ln");
    for (int layer = 0; layer < sizes.layers; ++layer) file.layer(stack, layer);
  }
  file.linear("encoder/conv1", {"encoder.conv1"});
  file.linear("encoder/conv2", {"encoder.conv2"});
  file.linear("decoder/embeddings", {"decoder.token_embedding"});
  file.add("decoder/scale_embeddings", {}, 1, std::string(1, '\0'));
  Names aliases;
  if (checkpoint.tensors.contains("decoder.output_projection.weight")) {
    file.linear("decoder/projection", {"decoder.output_projection"});
  } else {
    aliases["decoder/projection/weight"] = "decoder/embeddings/weight";
  }
  write_contents(folder / "model.bin", file.finish(aliases));
  write_vocabulary(checkpoint, folder, style.vocabulary);
}

void expect_same_model(const WhisperCheckpoint& found, const WhisperCheckpoint& expected, float tolerance) {
  EXPECT_EQ(numbers_of(found.dimensions), numbers_of(expected.dimensions));
  EXPECT_TRUE(found.vocabulary == expected.vocabulary);
  EXPECT_EQ(found.tensors.size(), expected.tensors.size());
  for (const auto& [name, wanted] : expected.tensors) {
    const Tensor& tensor = *found.tensor(name);
    ASSERT_EQ(std::tuple(tensor.name(), tensor.rows(), tensor.columns()),
              std::tuple(name, wanted->rows(), wanted->columns()));
    // Compare both ends of a tall tensor, with reads that are larger than the reader's buffer.
    const int rows = std::min(tensor.rows(), 1100);
    std::vector<float> values(rows * tensor.columns());
    std::vector<float> wanted_values(values.size());
    for (const int first_row : {0, tensor.rows() - rows}) {
      tensor.read_rows(first_row, values);
      wanted->read_rows(first_row, wanted_values);
      const float bound = tolerance * peak_of(wanted_values.data(), values.size());
      const auto close = [bound](float a, float b) { return std::abs(a - b) <= bound; };
      ASSERT_TRUE(std::equal(values.begin(), values.end(), wanted_values.begin(), close)) << name;
    }
  }
}

}  // namespace fluister
