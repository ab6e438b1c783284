#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "backends/cpu/head_cache.h"
#include "backends/cpu/matrix.h"
#include "backends/cpu/thinned_head.h"
#include "base/errors.h"

namespace fluister::cpu {
namespace {

constexpr int kPanelBytes = kPanelBlockBytes + kPanelScaleBytes;
constexpr int kHeadPanels = kHeadSize / kPanelColumns;

using HeadVector = std::array<float, kHeadSize>;

// The header of one head's data. The mean key and mean value are subtracted before quantization, and attention adds
// them back.
//
// The header is followed by the keys, as panels of one block each, and then by the values, as kHeadPanels panels of
// blocks with scales. If frames were merged, so that there are fewer slots than frames, two arrays with one number for
// each slot come last: the bias of its scores, and the end of its range of frames.
struct alignas(64) Head {
  HeadVector mean_key;
  HeadVector mean_value;
  int slots;
  int frames;

  static std::size_t bytes_for(int slots) {
    constexpr std::size_t kBlockBytes = 2 * kHeadPanels * kPanelBytes + kBlockDepth * (sizeof(float) + sizeof(int));
    return sizeof(Head) + divide_up(slots, kBlockDepth) * kBlockBytes;
  }

  bool is_merged() const { return frames > slots; }

  int blocks() const { return divide_up(slots, kBlockDepth); }
  std::size_t keys_at(int slot) const { return sizeof(Head) + slot / kPanelColumns * kPanelBytes; }
  std::size_t values_at(int panel, int block) const {
    return sizeof(Head) + ((kHeadPanels + panel) * blocks() + block) * kPanelBytes;
  }
  std::size_t biases_at() const { return values_at(kHeadPanels, 0); }
  std::size_t ends_at() const { return biases_at() + blocks() * kBlockDepth * sizeof(float); }

  template <typename Element>
  const Element* at(std::size_t offset) const {
    return reinterpret_cast<const Element*>(reinterpret_cast<const std::uint8_t*>(this) + offset);
  }

  int end_of(int slot) const { return is_merged() ? at<int>(ends_at())[slot] : slot + 1; }
  int slot_of(int frame) const {
    const int* ends = at<int>(ends_at());
    return is_merged() ? static_cast<int>(std::upper_bound(ends, ends + slots, frame) - ends) : frame;
  }
};

// The bias that gives a merged slot the weight of all its frames. Scores are base-2 exponents, so it is log2.
float bias_for(int frames) {
  static const auto kSmallCounts = [] {
    std::array<float, 16> biases{};
    for (std::size_t count = 1; count < biases.size(); ++count) biases[count] = std::log2(static_cast<float>(count));
    return biases;
  }();
  return frames < std::ssize(kSmallCounts) ? kSmallCounts[frames] : std::log2(static_cast<float>(frames));
}

// One row's attention to a subset of the slots, before division by the softmax's sum. The weights are relative to
// 2^top.
struct Partial {
  float top;
  float sum;
  HeadVector weighed;

  void merge(const Partial& other) {
    const float highest = std::max(top, other.top);
    const float own = std::exp2(top - highest);
    const float others = std::exp2(other.top - highest);
    top = highest;
    sum = sum * own + other.sum * others;
    for (int i = 0; i < kHeadSize; ++i) weighed[i] = weighed[i] * own + other.weighed[i] * others;
  }
};

// Copies one head's columns of `rows` to `out` and subtracts their mean. Returns the mean.
HeadVector centre(Rows rows, int count, Rows out) {
  HeadVector mean{};
  for (int row = 0; row < count; ++row) {
    for (int i = 0; i < kHeadSize; ++i) mean[i] += rows[row][i];
  }
  for (float& value : mean) value /= static_cast<float>(count);
  for (int row = 0; row < count; ++row) {
    for (int i = 0; i < kHeadSize; ++i) out[row][i] = rows[row][i] - mean[i];
  }
  return mean;
}

// A cross-attention cache in int8. Each head touches only the memory that its stored slots need, so a short window
// leaves most pages untouched.
class Int8Cache final : public HeadCache {
 public:
  Int8Cache(const CacheShape& shape, const Kernels& kernels)
      : HeadCache(shape),
        kernels_(kernels),
        memory_(head_count() * head_bytes()),
        image_(memory_.as<std::byte>(), memory_.size()) {
    for (std::size_t head = 0; head < head_count(); ++head) new (memory_.as<std::byte>() + head * head_bytes()) Head{};
  }

  Int8Cache(const CacheShape& shape, const Kernels& kernels, std::span<const std::byte> image)
      : HeadCache(shape), kernels_(kernels), image_(image) {}

  std::span<const std::byte> image() const override { return image_; }

  void store(HeadId id, const HeadRows& stored, Scratch& scratch) override {
    if (stored.count > shape().slots) return store(id, ThinnedHead(stored, shape().slots).rows(), scratch);
    const auto& [keys, values, rows, slots, spans] = stored;
    std::uint8_t* bytes = memory_.as<std::uint8_t>() + index_of(id) * head_bytes();
    Head& head = *reinterpret_cast<Head*>(bytes);
    head.slots = rows;
    head.frames = spans ? spans->frames() : rows;
    if (spans) store_spans(*spans, head, bytes);
    const int padded = head.blocks() * kBlockDepth;
    const Rows centred = {scratch.floats.reserve<float>(padded * kHeadSize), kHeadSize};
    std::fill(centred[rows], centred[padded], 0.0f);

    head.mean_key = centre(keys, rows, centred);
    for (int slot = 0; slot < round_up(rows, kPanelColumns); ++slot) {
      const Block key = quantize(centred[slot], kernels_.fast_rounding.weights);
      put_column({&key, 1}, kernels_.weight_offset, slot % kPanelColumns, bytes + head.keys_at(slot));
    }

    head.mean_value = centre(values, rows, centred);
    for (int block = 0; block < head.blocks(); ++block) {
      for (int panel = 0; panel < kHeadPanels; ++panel) {
        kernels_.quantize_values(centred[block * kBlockDepth] + panel * kPanelColumns, centred.stride,
                                 bytes + head.values_at(panel, block));
      }
    }
  }

  void attend(HeadId id, Rows queries, int rows, const AttentionScope& scope, Rows out,
              Scratch& scratch) const override {
    const Head& head = head_of(id);
    if (head.slots == 0) fail(ErrorKind::invalid_argument, "attention: a row sees no stored slot.");
    const auto* padding = static_cast<const Int8Cache*>(scope.padding);
    const Head* tail = padding ? &padding->head_of(scope.padding_head) : nullptr;

    for (int first = 0; first < rows; first += kTileRows) {
      const int count = std::min(kTileRows, rows - first);
      Block rounded[kTileRows];
      for (int row = 0; row < count; ++row) {
        rounded[row] = quantize(queries[first + row], kernels_.fast_rounding.activations);
        rounded[row].scale *= kScoreFactor;
      }
      Partial own[kTileRows];
      attend_from(0, head, {rounded, rounded + count}, own, scratch);
      if (tail != nullptr && tail->frames > head.frames) {
        Partial rest[kTileRows];
        attend_from(head.frames, *tail, {rounded, rounded + count}, rest, scratch);
        HeadVector shift;
        for (int i = 0; i < kHeadSize; ++i) shift[i] = (tail->mean_key[i] - head.mean_key[i]) * kScoreFactor;
        for (int row = 0; row < count; ++row) {
          rest[row].top += std::transform_reduce(shift.begin(), shift.end(), queries[first + row], 0.0f);
          own[row].merge(rest[row]);
        }
      }
      for (int row = 0; row < count; ++row) {
        const float factor = 1 / own[row].sum;
        for (int i = 0; i < kHeadSize; ++i) out[first + row][i] = own[row].weighed[i] * factor;
      }
    }
  }

  int write_scores(HeadId id, Rows queries, int rows, Rows out, Scratch& scratch) const override {
    const Head& head = head_of(id);
    for (int row = 0; row < rows && head.slots > 0; ++row) {
      const Block rounded = quantize(queries[row], kernels_.fast_rounding.activations);
      const float* products = multiply_keys(0, head, {&rounded, 1}, nullptr, scratch).data;
      const float common = std::transform_reduce(head.mean_key.begin(), head.mean_key.end(), queries[row], 0.0f);
      for (int slot = 0, frame = 0; slot < head.slots; ++slot) {
        for (const int end = head.end_of(slot); frame < end; ++frame) {
          out[row][frame] = (products[slot] + common) * kScoreScale;
        }
      }
    }
    return head.frames;
  }

 private:
  std::size_t head_bytes() const { return Head::bytes_for(shape().slots); }
  const Head& head_of(HeadId id) const { return *reinterpret_cast<const Head*>(&image_[index_of(id) * head_bytes()]); }

  static void store_spans(const FrameSpans& spans, const Head& head, std::uint8_t* bytes) {
    auto* biases = reinterpret_cast<float*>(bytes + head.biases_at());
    auto* ends = reinterpret_cast<int*>(bytes + head.ends_at());
    for (int slot = 0; slot < head.slots; ++slot) {
      biases[slot] = bias_for(spans.frames_of(slot).size());
      ends[slot] = spans.frames_of(slot).end;
    }
    std::fill(biases + head.slots, biases + head.blocks() * kBlockDepth, 0.0f);
  }

  // Returns the dot products of the queries with the keys from `first_block` on. Its rows are padded to whole blocks.
  Rows multiply_keys(int first_block, const Head& head, std::span<const Block> queries, const float* biases,
                     Scratch& scratch) const {
    const std::ptrdiff_t stride = stride_for((head.blocks() - first_block) * kBlockDepth);
    const Rows products = {scratch.floats.reserve<float>(kTileRows * stride), stride};
    kernels_.multiply_int8({
        .rows = queries.data(),
        .row_count = std::ssize(queries),
        .blocks = 1,
        .panels = head.at<std::uint8_t>(head.keys_at(first_block * kBlockDepth)),
        .panel_count = divide_up(head.slots - first_block * kBlockDepth, kPanelColumns),
        .bias = biases ? biases + first_block * kBlockDepth : nullptr,
        .out = products.data,
        .out_stride = products.stride,
    });
    return products;
  }

  void attend_from(int first_frame, const Head& head, std::span<const Block> queries, Partial* out,
                   Scratch& scratch) const {
    const float* biases = head.is_merged() ? head.at<float>(head.biases_at()) : nullptr;
    const int first_slot = first_frame == 0 ? 0 : head.slot_of(first_frame);
    // The first slot may be a merged one, of which only the frames from `first_frame` on count.
    const float cut =
        biases && first_frame > 0 ? bias_for(head.end_of(first_slot) - first_frame) - biases[first_slot] : 0;
    const int count = static_cast<int>(queries.size());
    const int first_block = first_slot / kBlockDepth;
    const int blocks = head.blocks() - first_block;
    const int padded = blocks * kBlockDepth;
    const int slots = head.slots - first_block * kBlockDepth;
    const Rows scores = multiply_keys(first_block, head, queries, biases, scratch);
    auto* weights = scratch.blocks.reserve<Block>(kTileRows * blocks);
    for (int row = 0; row < count; ++row) {
      std::fill_n(scores[row], first_slot % kBlockDepth, kHidden);
      scores[row][first_slot % kBlockDepth] += cut;
      std::fill(scores[row] + slots, scores[row] + padded, kHidden);
      out[row].top = kernels_.largest(scores[row], padded);
      out[row].sum = kernels_.exponentiate_to_int8(scores[row], padded, out[row].top, weights + row * blocks);
    }
    float weighed[kTileRows][kHeadSize];
    // One call can do all panels only if they are used from their first block, because only then are they contiguous.
    const int panels_at_once = first_block == 0 ? kHeadPanels : 1;
    for (int panel = 0; panel < kHeadPanels; panel += panels_at_once) {
      kernels_.weigh_values({
          .rows = weights,
          .row_count = count,
          .blocks = blocks,
          .panels = head.at<std::uint8_t>(head.values_at(panel, first_block)),
          .panel_count = panels_at_once,
          .out = &weighed[0][0] + panel * kPanelColumns,
          .out_stride = kHeadSize,
      });
    }
    for (int row = 0; row < count; ++row) {
      for (int i = 0; i < kHeadSize; ++i) out[row].weighed[i] = weighed[row][i] + head.mean_value[i] * out[row].sum;
    }
  }

  Block quantize(const float* row, const Limits& limits) const {
    HeadVector rotated;
    kernels_.rotate_head(row, rotated.data());
    Block block;
    kernels_.quantize(rotated.data(), kHeadSize, limits, &block);
    return block;
  }

  const Kernels& kernels_;
  Buffer memory_;  // Empty if this cache is a view of an image.
  std::span<const std::byte> image_;
};

}  // namespace

std::unique_ptr<HeadCache> make_int8_cache(const CacheShape& shape, const Kernels& kernels) {
  return std::make_unique<Int8Cache>(shape, kernels);
}

std::unique_ptr<const HeadCache> view_int8_cache(const CacheShape& shape, const Kernels& kernels,
                                                 std::span<const std::byte> image) {
  if (image.size() != Head::bytes_for(shape.slots) * shape.layers * shape.heads) return nullptr;
  return std::make_unique<Int8Cache>(shape, kernels, image);
}

}  // namespace fluister::cpu
