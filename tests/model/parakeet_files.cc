#include "model/parakeet_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <string>
#include <vector>

#include "backends/checks/sampler.h"
#include "checkpoint/ggml_file.h"
#include "model/model_files.h"

namespace fluister {
namespace {

using Json = nlohmann::json;

constexpr int kMelBins = 80;
constexpr int kChannels = 64;
constexpr int kLayers = 2;
constexpr int kWidth = 128;
constexpr int kTaps = 5;
constexpr int kDecoderWidth = 64;
constexpr int kDurations = 5;

std::vector<std::string> pieces() {
  std::vector<std::string> all = {"<unk>", "<|predict_lang|>", "▁", ".", ",", "▁да", "▁и", "ж", "▁και", "é"};
  for (char letter = 'a'; letter <= 'z'; ++letter) all.insert(all.end(), {{letter}, fmt::format("▁{}", letter)});
  return all;
}

struct Weight {
  std::string name;
  std::string nemo_name;  // Empty if a ggml file does not have it.
  std::vector<int> shape;
  std::vector<float> values;
};

class WeightList {
 public:
  WeightList() {
    layer("encoder.subsampling.layers.0", "encoder.pre_encode.conv.0", {kChannels, 1, 3, 3});
    for (const int i : {2, 3, 5, 6}) {
      layer(fmt::format("encoder.subsampling.layers.{}", i), fmt::format("encoder.pre_encode.conv.{}", i),
            i % 3 == 0 ? std::vector{kChannels, kChannels, 1, 1} : std::vector{kChannels, 1, 3, 3});
    }
    layer("encoder.subsampling.linear", "encoder.pre_encode.out", {kWidth, kChannels * kMelBins / 8});
    for (int i = 0; i < kLayers; ++i) block(fmt::format("encoder.layers.{}.", i));
    layer("encoder_projector", "joint.enc", {kDecoderWidth, kWidth});
    const int tokens = static_cast<int>(pieces().size()) + 1;
    add("decoder.embedding.weight", "decoder.prediction.embed.weight", {tokens, kDecoderWidth}, 1);
    for (int i = 0; i < 2; ++i) {
      const auto name = [&](const char* part) { return fmt::format("decoder.lstm.{}_l{}", part, i); };
      const auto nemo_name = [&](const char* part) {
        return fmt::format("decoder.prediction.dec_rnn.lstm.{}_l{}", part, i);
      };
      for (const char* part : {"weight_ih", "weight_hh"})
        add(name(part), nemo_name(part), {4 * kDecoderWidth, kDecoderWidth}, 0.3f);
      add(name("bias_ih"), "", {4 * kDecoderWidth}, 0.3f);
      add(name("bias_hh"), nemo_name("bias_h"), {4 * kDecoderWidth}, 0.3f);
    }
    layer("decoder.decoder_projector", "joint.pred", {kDecoderWidth, kDecoderWidth}, 4);
    layer("joint.head", "joint.joint_net.2", {tokens + kDurations, kDecoderWidth}, 8);
  }

  std::vector<Weight> weights;

 private:
  void add(std::string name, std::string nemo_name, const std::vector<int>& shape, float deviation, float mean = 0) {
    std::vector<float> values =
        sample_.values(std::accumulate(shape.begin(), shape.end(), 1, std::multiplies()), deviation);
    for (float& value : values) value += mean;
    weights.push_back({std::move(name), std::move(nemo_name), shape, std::move(values)});
  }

  void layer(const std::string& name, const std::string& nemo_name, const std::vector<int>& shape, float gain = 1) {
    const int inputs = std::accumulate(shape.begin() + 1, shape.end(), 1, std::multiplies());
    add(name + ".weight", nemo_name + ".weight", shape, gain / std::sqrt(static_cast<float>(inputs)));
    add(name + ".bias", nemo_name + ".bias", {shape.front()}, 0.1f);
  }

  void block(const std::string& prefix) {
    const auto norm = [&](const std::string& name, const std::string& nemo_name) {
      add(prefix + name + ".weight", prefix + nemo_name + ".weight", {kWidth}, 0.1f, 1);
      add(prefix + name + ".bias", prefix + nemo_name + ".bias", {kWidth}, 0.1f);
    };
    for (const char* name : {"norm_feed_forward1", "norm_self_att", "norm_conv", "norm_feed_forward2", "norm_out"})
      norm(name, name);
    for (const char* name : {"feed_forward1", "feed_forward2"}) {
      layer(prefix + name + ".linear1", prefix + name + ".linear1", {4 * kWidth, kWidth});
      layer(prefix + name + ".linear2", prefix + name + ".linear2", {kWidth, 4 * kWidth});
    }
    const std::string attention = prefix + "self_attn.";
    for (const auto& [name, nemo_name] : {std::pair{"q", "q"}, {"k", "k"}, {"v", "v"}, {"o", "out"}})
      layer(attention + name + "_proj", attention + "linear_" + nemo_name, {kWidth, kWidth});
    add(attention + "relative_k_proj.weight", attention + "linear_pos.weight", {kWidth, kWidth}, 0.1f);
    for (const char* name : {"bias_u", "bias_v"}) add(attention + name, attention + "pos_" + name, {1, kWidth}, 0.3f);
    const std::string conv = prefix + "conv.";
    layer(conv + "pointwise_conv1", conv + "pointwise_conv1", {2 * kWidth, kWidth, 1});
    layer(conv + "depthwise_conv", conv + "depthwise_conv", {kWidth, 1, kTaps});
    layer(conv + "pointwise_conv2", conv + "pointwise_conv2", {kWidth, kWidth, 1});
    norm("conv.norm", "conv.batch_norm");
    add(conv + "norm.running_mean", conv + "batch_norm.running_mean", {kWidth}, 0.1f);
    add(conv + "norm.running_var", conv + "batch_norm.running_var", {kWidth}, 0.1f, 0.5f);
    add(conv + "norm.num_batches_tracked", conv + "batch_norm.num_batches_tracked", {}, 0, 100);
  }

  Sampler sample_;
};

std::string encoded(const std::vector<float>& values, const StoredType& type) {
  std::string bytes(type.size_of(values.size()), 0);
  type.encode(values, reinterpret_cast<std::uint8_t*>(bytes.data()));
  return bytes;
}

std::string numbers(std::initializer_list<std::size_t> values) {
  std::string bytes;
  for (const std::size_t value : values) bytes += bytes_of(static_cast<std::int32_t>(value));
  return bytes;
}

std::string ggml_tensor(Weight weight, const StoredType& matrix_type) {
  if (weight.shape.size() < 4) std::erase(weight.shape, 1);
  if (weight.name.starts_with("decoder.lstm.")) {
    const auto gate = [&](int index) { return weight.values.begin() + index * std::ssize(weight.values) / 4; };
    std::swap_ranges(gate(2), gate(3), gate(3));
  }
  const bool is_matrix = weight.shape.size() == 2 && weight.shape.back() % matrix_type.block_values == 0;
  const StoredType& type = is_matrix ? matrix_type : kFloat32;
  std::string bytes = numbers({weight.shape.size(), weight.nemo_name.size()}) +
                      bytes_of(std::ranges::find(kGgmlTypes, &type, &GgmlType::type)->tensor_code);
  std::ranges::reverse(weight.shape);
  for (const int length : weight.shape) bytes += bytes_of(length);
  return bytes + weight.nemo_name + encoded(weight.values, type);
}

}  // namespace

void write_parakeet_hugging_face(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  Json header;
  std::string data;
  for (const Weight& weight : WeightList().weights) {
    const std::size_t start = data.size();
    data += encoded(weight.values, kFloat32);
    header[weight.name] = {{"dtype", "F32"}, {"shape", weight.shape}, {"data_offsets", {start, data.size()}}};
  }
  write_contents(folder / "model.safetensors", bytes_of(std::uint64_t{header.dump().size()}) + header.dump() + data);

  Json vocabulary;
  for (const std::string& piece : pieces()) vocabulary.emplace(piece, vocabulary.size());
  write_contents(folder / "tokenizer.json", Json{{"model", {{"vocab", vocabulary}}}}.dump());
  const Json encoder = {
      {"num_mel_bins", kMelBins},        {"subsampling_factor", 8},   {"subsampling_conv_channels", kChannels},
      {"num_hidden_layers", kLayers},    {"hidden_size", kWidth},     {"num_attention_heads", 1},
      {"intermediate_size", 4 * kWidth}, {"conv_kernel_size", kTaps}, {"scale_input", false}};
  const Json config = {
      {"model_type", "parakeet_tdt"},         {"encoder_config", encoder},           {"num_decoder_layers", 2},
      {"decoder_hidden_size", kDecoderWidth}, {"vocab_size", vocabulary.size() + 1}, {"max_symbols_per_step", 10},
      {"durations", {0, 1, 2, 3, 4}}};
  write_contents(folder / "config.json", config.dump());
}

void write_parakeet_ggml(const std::filesystem::path& path, const StoredType& matrix_type) {
  std::string bytes = numbers({kGgmlMagic, pieces().size(), 5000, kWidth, 1, kLayers, kMelBins, 2001, 512, 8, kChannels,
                               kTaps, kDecoderWidth, 2, kDurations, 10});
  bytes += numbers({kMelBins, 257}) + std::string(sizeof(float) * kMelBins * 257, 0);
  bytes += numbers({400}) + std::string(sizeof(float) * 400, 0) + numbers({0, 1, 2, 3, 4, pieces().size()});
  for (const std::string& piece : pieces()) bytes += numbers({piece.size()}) + piece;
  std::vector<Weight> weights = WeightList().weights;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i].nemo_name.empty()) {
      std::ranges::transform(weights[i].values, weights[i + 1].values, weights[i + 1].values.begin(), std::plus());
    } else {
      bytes += ggml_tensor(weights[i], matrix_type);
    }
  }
  write_contents(path, bytes);
}

}  // namespace fluister
