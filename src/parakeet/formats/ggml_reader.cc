// whisper.cpp's Parakeet file: the header, the mel filters, the window function, the durations, the vocabulary, and
// then tensors with NeMo's names.

#include <utf8.h>

#include <array>

#include "audio/mel_filters.h"
#include "audio/mel_stream.h"
#include "checkpoint/ggml_file.h"
#include "checkpoint/model_errors.h"
#include "checkpoint/renaming.h"
#include "parakeet/formats/readers.h"

namespace fluister::parakeet {
namespace {

constexpr Renaming kNemoRenamings[] = {
    {".subsampling.layers.", ".pre_encode.conv."},
    {".subsampling.linear.", ".pre_encode.out."},
    {".conv.norm.", ".conv.batch_norm."},
    {".relative_k_proj.", ".linear_pos."},
    {".q_proj.", ".linear_q."},
    {".k_proj.", ".linear_k."},
    {".v_proj.", ".linear_v."},
    {".o_proj.", ".linear_out."},
    {".self_attn.bias_", ".self_attn.pos_bias_"},
    {"decoder.embedding.", "decoder.prediction.embed."},
    {"decoder.lstm.", "decoder.prediction.dec_rnn.lstm."},
    {".bias_hh_", ".bias_h_"},
    {"decoder.decoder_projector.", "joint.pred."},
    {"encoder_projector.", "joint.enc."},
    {"joint.head.", "joint.joint_net.2."},
};

Dimensions read_ggml_header(GgmlFile& file) {
  const auto next = [&] { return file.cursor().number<std::int32_t>("the header"); };
  Dimensions size = {.text_tokens = next()};
  next();  // The most rows that the encoder was made for.
  size.width = file.read_count("the width", 1, 1 << 16);
  size.feed_forward_width = 4 * size.width;
  size.heads = next();
  size.layers = next();
  size.mel_bins = file.read_count("the number of mel bins", 1, kNemoFftSize);
  file.read_file_type();
  file.read_count("the FFT size", kNemoFftSize, kNemoFftSize);
  size.subsampling_layers = layers_for_subsampling(next());
  size.subsampling_channels = next();
  size.convolution_taps = next();
  size.decoder_width = next();
  size.decoder_layers = next();
  size.durations.resize(file.read_count("the number of durations", 1, 1 << 10));
  size.max_tokens_per_row = next();

  // The filters and the window function can be computed.
  constexpr int kFilterLength = kNemoFftSize / 2 + 1;
  file.read_count("the number of mel filters", size.mel_bins, size.mel_bins);
  file.read_count("the length of a mel filter", kFilterLength, kFilterLength);
  file.cursor().skip(sizeof(float) * size.mel_bins * kFilterLength, "the mel filter bank");
  file.cursor().skip(sizeof(float) * file.read_count("the window length", kFftSize, kFftSize), "the window function");
  for (int& duration : size.durations) duration = next();
  return size;
}

}  // namespace

// Both families have the same magic number. But Whisper has over 50,000 tokens, and has the width of its decoder where
// this header has the file type.
bool is_ggml_parakeet(const std::filesystem::path& path) {
  const InputFile file(path);
  std::array<std::int32_t, 8> header{};
  if (file.size() < sizeof header) return false;
  file.read(0, std::as_writable_bytes(std::span(header)));
  return header[1] < 50000 && header[7] % kGgmlVersionFactor < 20;
}

ParakeetCheckpoint read_ggml(const std::filesystem::path& path) {
  GgmlFile file(std::make_shared<const InputFile>(path));
  ParakeetCheckpoint checkpoint = {{.format = "ggml", .files = {path}}, read_ggml_header(file)};
  check_dimensions(checkpoint.dimensions, path);
  const int tokens = checkpoint.dimensions.text_tokens;
  checkpoint.pieces.resize(file.read_count("the number of tokens", tokens, tokens));
  for (std::string& piece : checkpoint.pieces) {
    piece = file.read_token();
    if (!utf8::is_valid(piece)) fail_damaged(path, "a token of its vocabulary is not UTF-8");
  }
  StoredArrays arrays = file.read_tensors();
  checkpoint.has_attention_biases = arrays.contains("encoder.layers.0.self_attn.linear_q.bias");
  checkpoint.has_convolution_biases = arrays.contains("encoder.layers.0.conv.depthwise_conv.bias");
  checkpoint.has_ggml_lstm = true;
  bind_tensors(checkpoint, std::move(arrays),
               [](const std::string& name) { return rename_tensor(name, kNemoRenamings); });
  return checkpoint;
}

}  // namespace fluister::parakeet
