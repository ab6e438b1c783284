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
  // If not zero, a cross cache takes up to so many rows, and those that are most alike share a slot. Only for padding,
  // on a device that merges_rows().
  int thinned_rows = 0;

  int head_size = kDefaultHeadSize;

  bool operator==(const CacheShape&) const = default;
};

// Keys and values that outlast a run, in the form of the device that made it.
class Cache {
 public:
  explicit Cache(const CacheShape& shape) : shape_(shape) {}
  virtual ~Cache() = default;
  const CacheShape& shape() const { return shape_; }

  // The bytes of a filled cross cache, for Device::view_cache(). Only where the device has a prepared_format().
  virtual std::span<const std::byte> image() const { return {}; }

  // What it holds will not be read again.
  virtual void forget() {}

 private:
  CacheShape shape_;
};

// Consecutive rows that belong to one window.
struct RowGroup {
  int rows = 0;
  Cache* self = nullptr;
  Cache* cross = nullptr;
  // [rows][slots]: nonzero where a row sees a slot of `self`. Each row sees at least one, and only stored ones.
  std::span<const std::uint8_t> visible;

  Cache* cache(CacheRole role) const { return role == CacheRole::self ? self : cross; }
  int masked_slots() const { return static_cast<int>(visible.size()) / rows; }
};

// The arguments of one run of a graph. Those that its ops do not read stay empty.
struct Run {
  std::span<const float> input;             // input: [rows][width]
  std::span<const std::int32_t> tokens;     // embed: one for each row
  std::span<const std::int32_t> positions;  // embed: one for each row
  std::span<const std::int32_t> slots;      // store to a self cache: one for each row
  std::span<const std::int32_t> taken;      // take_rows
  std::span<const RowGroup> groups;         // ops that use a cache: all rows, in order
  const Cache* padding = nullptr;           // attention with a padding layer: a filled cross cache, or none
  std::span<float> output;                  // [live rows of the last node][its width]
  const Cancellation* cancellation = nullptr;
};

// Gives each node's number of live rows, and throws if `run` does not fit `graph`.
void count_live_rows(const Graph& graph, const Run& run, std::vector<int>& live_rows);

}  // namespace fluister
