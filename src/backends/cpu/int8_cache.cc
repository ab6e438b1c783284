#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "backends/cpu/head_cache.h"
#include "backends/cpu/kernels/prefetch.h"
#include "backends/cpu/matrix.h"
#include "backends/cpu/thinned_head.h"
#include "base/errors.h"

namespace fluister::cpu {
namespace {

constexpr int kPanelBytes = kPanelBlockBytes + kPanelScaleBytes;
constexpr int kHeadPanels = kHeadSize / kPanelColumns;
constexpr int kRowsAhead = 8;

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

// The slots of a head from one frame on.
struct Slots {
  Slots(const Head& whole, int first_frame) : head(whole), first(first_frame == 0 ? 0 : head.slot_of(first_frame)) {
    if (!head.is_merged()) return;
    biases = head.at<float>(head.biases_at());
    if (first_frame > 0) first_bias = bias_for(head.end_of(first) - first_frame) - biases[first];
  }

  int first_block() const { return first / kBlockDepth; }
  int blocks() const { return head.blocks() - first_block(); }
  // Scores are computed for whole blocks. These count from the start of the first one.
  int end() const { return head.slots - first_block() * kBlockDepth; }
  int padded_end() const { return blocks() * kBlockDepth; }

  const Head& head;
  int first;
  const float* biases = nullptr;
  float first_bias = 0;  // Added if the first slot is a merged one, of which only some frames count.
};

// Where a tile of rows finds the keys and values. Only the first tile has to prefetch them.
enum class Source { memory, cache };

std::ptrdiff_t prefetch_step_for(Source source) { return source == Source::memory ? Int8Matmul{}.prefetch_step : 0; }

// The attention of a tile of rows to some slots, before division by the softmax's sum. A row's weights are relative to
// 2^top.
struct Partial {
  float tops[kTileRows];
  float sums[kTileRows];
  alignas(64) float weighed[kTileRows][kHeadSize];  // Without the mean value.
};

// Independent partial sums let the compiler vectorize the loop without reordering the additions.
float dot(const HeadVector& first, const float* second) {
  std::array<float, 8> sums{};
  for (std::size_t start = 0; start < first.size(); start += sums.size()) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += first[start + i] * second[start + i];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0f);
}

struct AttendedHead {
  const Head& head;
  const Partial& partial;
};

// Writes one row's attention to the slots of two heads together. Each head's scores lack the part of its mean key.
void join(const float* query, int row, AttendedHead first, AttendedHead second, float* out) {
  const float lead = second.partial.tops[row] - first.partial.tops[row] +
                     (dot(second.head.mean_key, query) - dot(first.head.mean_key, query)) * kScoreFactor;
  const float lower = std::exp2(-std::min(std::abs(lead), 40.0f));
  const std::array weights = lead > 0 ? std::array{lower, 1.0f} : std::array{1.0f, lower};
  const std::array sums = {first.partial.sums[row] * weights[0], second.partial.sums[row] * weights[1]};
  const float factor = 1 / (sums[0] + sums[1]);
  HeadVector joined;
  for (int i = 0; i < kHeadSize; ++i) {
    joined[i] = (first.partial.weighed[row][i] * weights[0] + first.head.mean_value[i] * sums[0] +
                 second.partial.weighed[row][i] * weights[1] + second.head.mean_value[i] * sums[1]) *
                factor;
  }
  std::ranges::copy(joined, out);
}

// Copies one head's columns of `rows` to `out` and subtracts their mean. Returns the mean.
HeadVector centre(Rows rows, int count, Rows out) {
  HeadVector mean{};
  for (int row = 0; row < count; ++row) {
    // The rows are too far apart for the hardware prefetcher.
    if (row + kRowsAhead < count) prefetch(rows[row + kRowsAhead], kHeadSize);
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
    for (int first = 0; first < rows; first += kPanelColumns) {
      Block panel[kPanelColumns];
      quantize(centred.from_row(first), kernels_.fast_rounding.weights, panel);
      for (int column = 0; column < kPanelColumns; ++column)
        put_column({&panel[column], 1}, kernels_.weight_offset, column, bytes + head.keys_at(first));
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
    prefetch(head.at<std::uint8_t>(head.keys_at(0)), kPrefetchDistance);
    const auto* padding = static_cast<const Int8Cache*>(scope.padding);
    const Head* tail = padding ? &padding->head_of(scope.padding_head) : nullptr;
    const Slots own(head, 0);
    std::optional<Slots> rest;
    if (tail != nullptr && tail->frames > head.frames) rest.emplace(*tail, head.frames);

    for (int first = 0; first < rows; first += kTileRows) {
      const int count = std::min(kTileRows, rows - first);
      Block blocks[kTileRows];
      const std::span rounded(blocks, count);
      quantize(queries.from_row(first), kernels_.fast_rounding.activations, rounded);
      for (int row = 0; row < count; ++row) {
        rounded[row].scale *= kScoreFactor;
        prefetch(out[first + row], kHeadSize);
        if (first + row + kTileRows < rows) prefetch(queries[first + row + kTileRows], kHeadSize);
      }
      const Source source = first == 0 ? Source::memory : Source::cache;
      Partial to_own;
      attend_to(own, source, rounded, to_own, scratch);
      Partial to_rest;
      if (rest) attend_to(*rest, source, rounded, to_rest, scratch);
      for (int row = 0; row < count; ++row) {
        if (rest) {
          join(queries[first + row], row, {head, to_own}, {*tail, to_rest}, out[first + row]);
          continue;
        }
        const float factor = 1 / to_own.sums[row];
        for (int i = 0; i < kHeadSize; ++i) out[first + row][i] = to_own.weighed[row][i] * factor + head.mean_value[i];
      }
    }
  }

  int write_scores(HeadId id, Rows queries, int rows, Rows out, Scratch& scratch) const override {
    const Head& head = head_of(id);
    for (int row = 0; row < rows && head.slots > 0; ++row) {
      Block rounded;
      quantize(queries.from_row(row), kernels_.fast_rounding.activations, {&rounded, 1});
      const float* products = multiply_keys(0, head, Source::cache, {&rounded, 1}, nullptr, scratch).data;
      const float common = dot(head.mean_key, queries[row]);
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
  Rows multiply_keys(int first_block, const Head& head, Source source, std::span<const Block> queries,
                     const float* biases, Scratch& scratch) const {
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
        .prefetch_step = prefetch_step_for(source),
    });
    return products;
  }

  void attend_to(const Slots& slots, Source source, std::span<const Block> queries, Partial& out,
                 Scratch& scratch) const {
    const Head& head = slots.head;
    const int blocks = slots.blocks();
    const int hidden = slots.first % kBlockDepth;
    const Rows scores = multiply_keys(slots.first_block(), head, source, queries, slots.biases, scratch);
    const auto* values = head.at<std::uint8_t>(head.values_at(0, slots.first_block()));
    for (int panel = 0; panel < kHeadPanels && source == Source::memory; ++panel)
      prefetch(values + panel * head.blocks() * kPanelBytes, kPanelBytes);
    auto* weights = scratch.blocks.reserve<Block>(kTileRows * blocks);
    // These are separate loops, because a load has to wait long for several smaller stores to the same address.
    for (int row = 0; row < std::ssize(queries); ++row) {
      std::fill_n(scores[row], hidden, kHidden);
      scores[row][hidden] += slots.first_bias;
      std::fill(scores[row] + slots.end(), scores[row] + slots.padded_end(), kHidden);
    }
    for (int row = 0; row < std::ssize(queries); ++row)
      out.tops[row] = kernels_.largest(scores[row], slots.padded_end());
    for (int row = 0; row < std::ssize(queries); ++row)
      out.sums[row] =
          kernels_.exponentiate_to_int8(scores[row], slots.padded_end(), out.tops[row], weights + row * blocks);
    kernels_.weigh_values({
        .rows = weights,
        .row_count = std::ssize(queries),
        .blocks = blocks,
        .panels = values,
        .panel_count = kHeadPanels,
        .out = &out.weighed[0][0],
        .out_stride = kHeadSize,
        .prefetch_step = prefetch_step_for(source),
        .panel_gap = slots.first_block() * kPanelBytes,
    });
  }

  // Quantizes at most kPanelColumns rows. The two loops let the CPU overlap the rows.
  void quantize(Rows rows, const Limits& limits, std::span<Block> out) const {
    alignas(64) float rotated[kPanelColumns][kHeadSize];
    for (int row = 0; row < std::ssize(out); ++row) kernels_.rotate_head(rows[row], rotated[row]);
    for (int row = 0; row < std::ssize(out); ++row) kernels_.quantize(rotated[row], kHeadSize, limits, &out[row]);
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
