#pragma once

#include <span>
#include <vector>

#include "backends/onnx/engine.h"
#include "backends/onnx/translation.h"
#include "graph/run.h"

namespace fluister::onnx {

// Each layer's keys and values, wherever the session that stored them put them.
class KeyValueCache final : public Cache {
 public:
  explicit KeyValueCache(const CacheShape& shape);

  std::vector<Ort::Value> tensors;  // As Port::index counts them. Null until it is stored.
  int stored_slots = 0;             // Of a cross cache.
};

// The results of a graph's nodes on the host, [rows][width]. Those that stay inside a part are empty.
using HostValues = std::vector<std::vector<float>>;

// Some rows of a run, all of one group.
struct Pass {
  int first_row = 0;
  int rows = 0;
  const RowGroup* group = nullptr;
  int first_member = 0;  // Within the group.
};

// A part of a graph, compiled for one layout.
class Session {
 public:
  Session(Engine& engine, Ort::Session session, Translation translation);

  // Appends its outputs to `values`, and widens `ranges` if it measures them.
  void run(const Run& run, const Pass& pass, HostValues& values, Ranges& ranges);

 private:
  void bind_and_run(const Run& run, const Pass& pass, HostValues& values, Ranges& ranges);

  Engine& engine_;
  Ort::Session session_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
};

}  // namespace fluister::onnx
