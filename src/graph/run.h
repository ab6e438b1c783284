#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "fluister/cancellation.h"
#include "graph/graph.h"

namespace fluister {

struct CacheShape {
  CacheRole role = CacheRole::self;
  int layers = 0;
  int heads = 0;
  int slots = 0;
  // If not zero, this is a "thinned" cross-attention cache: it accepts up to this many rows, and the most similar ones
  // share a slot. Only for frozen padding, on a device for which has_merge_rows() is true.
  int thinned_rows = 0;

  int head_size = kDefaultHeadSize;

  bool operator==(const CacheShape&) const = default;
};

// A KV cache: keys and values that outlive a run, in the layout of the device that made the cache.
class Cache {
 public:
  explicit Cache(const CacheShape& shape) : shape_(shape) {}
  virtual ~Cache() = default;
  const CacheShape& shape() const { return shape_; }

  // The raw contents of a filled cross-attention cache, for Device::view_cache(). Available only on a device that has a
  // prepared_format().
  virtual std::span<const std::byte> image() const { return {}; }

  // Tells the cache that its contents will not be read again, so that it can release memory.
  virtual void forget() {}

 private:
  CacheShape shape_;
};

// Consecutive rows that belong to one window.
struct RowGroup {
  int rows = 0;
  Cache* self = nullptr;
  Cache* cross = nullptr;
  // The self-attention mask, [rows][slots]: nonzero where a row attends to a slot of `self`. Each row must see at least
  // one slot, and only slots that have been stored.
  std::span<const std::uint8_t> visible;

  Cache* cache(CacheRole role) const { return role == CacheRole::self ? self : cross; }
  int masked_slots() const { return static_cast<int>(visible.size()) / rows; }
};

// The arguments of one run of a graph. Each comment names the op that reads the field. Other fields stay empty.
struct Run {
  std::span<const float> input;             // input: [rows][width]
  std::span<const std::int32_t> tokens;     // embed: one for each row
  std::span<const std::int32_t> positions;  // embed: one for each row
  std::span<const std::int32_t> slots;      // store to a self-attention cache: one for each row
  std::span<const std::int32_t> taken;      // take_rows
  std::span<const RowGroup> groups;         // ops that use a cache or groups: all rows, in order
  const Cache* padding = nullptr;           // attention with a padding layer: a filled cross-attention cache, or null
  std::span<float> output;                  // [live rows of the last node][its width]
  const Cancellation* cancellation = nullptr;
  // lstm: the hidden state and then the cell state, which the run reads and updates. Optional, and only for a graph
  // with one LSTM of one direction.
  std::span<float> state;
};

// The size that `run.output` must have. Throws if the rest of `run` does not fit `graph`.
std::size_t count_results(const Graph& graph, const Run& run);

// Computes each node's number of live rows. Throws if `run` does not fit `graph`.
void count_live_rows(const Graph& graph, const Run& run, std::vector<int>& live_rows);

}  // namespace fluister
