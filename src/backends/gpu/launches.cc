#include "backends/gpu/launches.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends/gpu/cache.h"

namespace fluister::gpu {
namespace {

// The costs of other kinds of work, relative to one multiply-add of a large matmul.
constexpr double kCostOfUntiledProduct = 3;
constexpr double kCostOfAttention = 2;
constexpr double kCostOfReadingValue = 8;  // From a cache.
constexpr double kCostOfMovingValue = 32;

constexpr Kernel kRowsKernel = {Code::rows, 64, 5};
constexpr int kBlocksOfRowsKernel = kRowsKernel.threads / 16 * kRowsKernel.own_rows;
constexpr Kernel kGivenSumsKernel = {Code::given_sums, 64, 4};

using Buffers = decltype(Launch::buffers);

// The size of a dispatch. Each row of workgroups covers tile_rows() of the `rows`.
struct Extent {
  int columns;
  int rows;
  int rounded_rows;
  double cost;  // In multiply-adds, for the rounded number of rows.
  int windows = 1;
};

class Lister {
 public:
  Lister(const Graph& graph, const Plan& plan, const Run& run, const RunRows& rows, const Control& control,
         const Workspace& memory, std::vector<Launch>& launches)
      : graph_(graph), plan_(plan), run_(run), rows_(rows), control_(control), memory_(memory), launches_(launches) {}

  void add(const Step& step) {
    live_ = rows_.live[static_cast<std::size_t>(step.node)];
    rounded_ = rows_.rounded[static_cast<std::size_t>(step.node)];
    std::visit([this](const auto& work) { add(work); }, step.work);
  }

 private:
  const Slot& slot(Place place) const { return plan_.slots[place.slot]; }
  const Buffer* at(Place place) const { return memory_.buffers[slot(place).buffer]->get(); }
  const Buffer* control() const { return memory_.control.get(); }
  const KeyValueCache* padding() const { return static_cast<const KeyValueCache*>(run_.padding); }

  Kernel writing(Place result, Kernel kernel) const {
    kernel.packs = slot(result).form == Form::packed;
    return kernel;
  }

  Extent all_rows(int columns, double cost_of_row) const { return {columns, live_, rounded_, rounded_ * cost_of_row}; }

  template <typename Parameters>
  void launch(const Kernel& kernel, const Buffers& buffers, Parameters parameters, const Extent& extent) {
    static_assert(sizeof(Parameters) <= sizeof(Launch::parameters));
    const double budget = plan_.tuning.seconds_of_submission * plan_.tuning.multiply_adds_per_second;
    const int tiles = divide_up(extent.rows, tile_rows(kernel));
    const int most_slices = divide_up(extent.rounded_rows, tile_rows(kernel));
    const int slices = static_cast<int>(std::clamp<double>(std::ceil(extent.cost / budget), 1, most_slices));
    for (int slice = 0; slice < slices; ++slice) {
      const bool starts = launches_.empty() || cost_so_far_ + extent.cost / slices > budget;
      cost_so_far_ = (starts ? 0 : cost_so_far_) + extent.cost / slices;
      parameters.first_y = tiles * slice / slices;
      const int own_tiles = tiles * (slice + 1) / slices - parameters.first_y;
      launches_.push_back(
          {kernel, buffers, starts, {extent.columns, own_tiles, extent.windows}, {}, sizeof(Parameters)});
      std::memcpy(launches_.back().parameters.data(), &parameters, sizeof(Parameters));
    }
  }

  void launch_rows(const Kernel& kernel, const Buffers& buffers, const RowsParameters& parameters, int rows) {
    const int columns = divide_up(parameters.blocks, kBlocksOfRowsKernel);
    launch(kernel, buffers, parameters,
           {columns, rows, rounded_, kCostOfMovingValue * rounded_ * BLOCK * parameters.blocks});
  }

  void add(const RowsStep& step) {
    const RowsParameters parameters = {.width = graph_[step.source_node].shape.width,
                                       .source_blocks = slot(step.source).blocks,
                                       .source_first = step.source.first_block,
                                       .source_rows = rows_.live[static_cast<std::size_t>(step.source_node)],
                                       .blocks = step.blocks,
                                       .result_blocks = slot(step.result).blocks,
                                       .result_first = step.result.first_block,
                                       .normalizes = step.norm != nullptr ? 1 : 0,
                                       .patch_stride = step.patch_stride,
                                       .taken_at = step.takes_rows ? control_.taken_at : -1};
    const Buffers buffers = {at(step.source), at(step.result), step.norm != nullptr ? step.norm : control(), control()};
    launch_rows(writing(step.result, kRowsKernel), buffers, parameters, live_);
  }

  void add(const MatmulStep& step) {
    Kernel kernel = step.kernel;
    const Buffer* residual = step.residual ? at(*step.residual) : step.positions;
    const int depth = slot(step.source).blocks / step.rows_in_row;
    const int result_blocks = slot(step.result).blocks / step.rows_in_row;
    const bool is_narrow = Variant{.kernel = kernel}.is_narrow();
    // It follows from the whole matrix, so that splitting that over several buffers changes no result.
    if (is_narrow) kernel.columns = narrow_columns_for(result_blocks);
    live_ *= step.rows_in_row;
    rounded_ *= step.rows_in_row;
    for (const auto& [weights, first_panel, panels] : *step.matrix) {
      const ProductParameters parameters = {.rows = live_,
                                            .source_blocks = depth,
                                            .panels = panels,
                                            .result_blocks = result_blocks,
                                            .result_first = first_panel,
                                            .activation = step.activation,
                                            .adds_residual = residual != nullptr ? 1 : 0};
      Buffers buffers = {at(step.source), at(step.result), weights.get(), residual != nullptr ? residual : control()};
      const double values = static_cast<double>(panels) * BLOCK;
      const double cost =
          values * depth * BLOCK * (is_narrow || kernel.code == Code::floats ? kCostOfUntiledProduct : 1);
      if (kernel.code != Code::library_product) {
        launch(writing(step.result, kernel), buffers, parameters, all_rows(panels * BLOCK / kernel.columns, cost));
        continue;
      }
      const Buffer* unpacked = memory_.unpacked_weights.get();
      launch({Code::unpack_weights}, {weights.get(), unpacked}, parameters,
             {panels, depth, depth, kCostOfMovingValue * cost});
      launch(kernel, {at(step.source), memory_.sums.get(), unpacked}, parameters, all_rows(panels, cost));
      buffers[0] = memory_.sums.get();
      launch(writing(step.result, kGivenSumsKernel), buffers, parameters,
             all_rows(panels, kCostOfMovingValue * values));
    }
  }

  // Calls `add_dispatch(first window, extent)` for each group of WINDOWS_IN_DISPATCH windows, after putting their
  // buffers in `caches`.
  template <typename Add>
  void for_windows(CacheLayer layer, std::span<const Buffer*, WINDOWS_IN_DISPATCH> caches, Extent extent,
                   const Add& add_dispatch) {
    const int windows = static_cast<int>(run_.groups.size());
    extent.cost /= divide_up(windows, WINDOWS_IN_DISPATCH);
    for (int first = 0; first < windows; first += WINDOWS_IN_DISPATCH) {
      extent.windows = std::min(WINDOWS_IN_DISPATCH, windows - first);
      extent.rows = 0;
      for (int i = 0; i < WINDOWS_IN_DISPATCH; ++i) {
        const RowGroup& group = run_.groups[first + std::min(i, extent.windows - 1)];
        caches[i] = &KeyValueCache::of(group.cache(layer.role)).layer(layer.layer);
        extent.rows = std::max(extent.rows, group.rows);
      }
      add_dispatch(first, extent);
    }
  }

  void add(const AttentionStep& step) {
    const int heads = step.heads;
    const bool has_padding = step.padding_layer && padding() != nullptr;
    AttentionParameters parameters = {.rows = live_,
                                      .heads = heads,
                                      .query_blocks = slot(step.queries).blocks,
                                      .query_first = step.queries.first_block,
                                      .source_blocks = 2 * heads,
                                      .value_first = heads,
                                      .padded_slots = has_padding ? padding()->stored : 0,
                                      .result_blocks = slot(step.result).blocks,
                                      .parts = step.parts};
    Buffers buffers = {at(step.queries), at(step.result),
                       has_padding ? &padding()->layer(*step.padding_layer) : control(), control()};
    const double cost_of_slot = kCostOfAttention * 2 * BLOCK * heads;

    if (const auto* source = std::get_if<KeyValuePlaces>(&step.source)) {
      parameters.source_blocks = slot(source->keys).blocks;
      parameters.key_first = source->keys.first_block;
      parameters.value_first = source->values.first_block;
      buffers[3] = at(source->keys);
      return launch(writing(step.result, plan_.tuning.attention.kernel), buffers, parameters,
                    all_rows(heads, cost_of_slot * std::max(rounded_, parameters.padded_slots)));
    }
    const auto layer = std::get<CacheLayer>(step.source);
    const Code code = layer.role == CacheRole::self ? Code::self_attention : Code::cross_attention;
    const Kernel kernel = writing(step.result, {code, plan_.tuning.steps.kernel.threads, kRowsOfStep});
    const int slots = run_.groups.front().cache(layer.role)->shape().slots;
    for_windows(layer, std::span(buffers).last<WINDOWS_IN_DISPATCH>(),
                all_rows(heads * step.parts, cost_of_slot * slots), [&](int first, const Extent& extent) {
                  parameters.first_window = first;
                  launch(kernel, buffers, parameters, extent);
                });
  }

  void add(const JoinStep& step) {
    constexpr Kernel kKernel = {Code::join_parts};
    const int heads = slot(step.result).blocks;
    const AttentionParameters parameters = {
        .heads = heads, .source_blocks = slot(step.source).blocks, .result_blocks = heads, .parts = step.parts};
    launch(writing(step.result, kKernel), {at(step.source), at(step.result)}, parameters,
           all_rows(divide_up(heads, kKernel.threads / 16), kCostOfMovingValue * BLOCK * heads * step.parts));
  }

  void add(const ImageStep& step) {
    ImageParameters parameters = step.parameters;
    parameters.source_rows = divide_up(rows_.live[static_cast<std::size_t>(step.input)], 1 << step.halvings);
    const int blocks = slot(step.result).blocks;
    const int reads = parameters.task == IMAGE_FIRST_DEPTHWISE ? Subsample::kTaps * Subsample::kTaps : Subsample::kTaps;
    launch({Code::subsample}, {at(step.source), at(step.result), step.weights, step.first_weights}, parameters,
           all_rows(blocks, kCostOfReadingValue * reads * BLOCK * blocks));
  }

  void add(const WindowStep& step) {
    const int blocks = slot(step.result).blocks;
    Buffers buffers = {at(step.sources.front()), at(step.result), step.weights, control()};
    std::transform(step.sources.begin() + 1, step.sources.end(), buffers.begin() + 4,
                   [&](Place place) { return at(place); });
    Extent extent = all_rows(step.workgroups_in_row, step.cost_of_value * BLOCK * blocks);
    extent.rows = std::ranges::max(run_.groups, {}, &RowGroup::rows).rows;
    extent.windows = static_cast<int>(run_.groups.size());
    launch(writing(step.result, step.kernel), buffers, WindowParameters{.result_blocks = blocks, .reach = step.reach},
           extent);
  }

  void add(const StoreStep& step) { step.target.role == CacheRole::self ? store_in_slots(step) : store_whole(step); }

  void store_in_slots(const StoreStep& step) {
    StoreParameters parameters = {.heads = step.heads,
                                  .key_blocks = slot(step.keys).blocks,
                                  .key_first = step.keys.first_block,
                                  .value_blocks = slot(step.values).blocks,
                                  .value_first = step.values.first_block,
                                  .slots_at = control_.slots_at};
    Buffers buffers = {at(step.keys), at(step.values), control()};
    for_windows(step.target, std::span(buffers).subspan<3, WINDOWS_IN_DISPATCH>(),
                all_rows(1, kCostOfMovingValue * 2 * BLOCK * step.heads), [&](int first, const Extent& extent) {
                  parameters.first_window = first;
                  launch({Code::store}, buffers, parameters, extent);
                });
  }

  void store_whole(const StoreStep& step) {
    Kernel kernel = kRowsKernel;
    kernel.packs = true;
    RowsParameters parameters = {.blocks = step.heads, .result_blocks = 2 * step.heads, .taken_at = -1};
    for (const RowGroup& group : run_.groups) {
      const Buffer* cache = &KeyValueCache::of(group.cross).layer(step.target.layer);
      parameters.result_first = 0;
      for (const Place source : {step.keys, step.values}) {
        parameters.source_blocks = slot(source).blocks;
        parameters.source_first = source.first_block;
        launch_rows(kernel, {at(source), cache, control(), control()}, parameters, group.rows);
        parameters.result_first += step.heads;
      }
      parameters.source_first_row += group.rows;
    }
  }

  void add(const ScoresStep& step) {
    constexpr Kernel kKernel = {Code::scores};
    ScoresParameters parameters = {.head = step.head,
                                   .query_blocks = slot(step.queries).blocks,
                                   .slots = step.slots,
                                   .result_blocks = slot(step.result).blocks,
                                   .result_first = step.first_column};
    for (const RowGroup& group : run_.groups) {
      const KeyValueCache& cache = KeyValueCache::of(group.cross);
      parameters.heads = cache.shape().heads;
      parameters.stored = cache.stored;
      Extent extent = all_rows(divide_up(step.slots, kKernel.threads), kCostOfMovingValue * BLOCK * step.slots);
      extent.rows = group.rows;
      launch(kKernel, {at(step.queries), at(step.result), &cache.layer(step.layer)}, parameters, extent);
      parameters.first_row += group.rows;
    }
  }

  const Graph& graph_;
  const Plan& plan_;
  const Run& run_;
  const RunRows& rows_;
  const Control& control_;
  const Workspace& memory_;
  std::vector<Launch>& launches_;
  int live_ = 0;  // The rows of the current step.
  int rounded_ = 0;
  double cost_so_far_ = 0;  // The cost of the current submission.
};

}  // namespace

void list_launches(const Graph& graph, const Plan& plan, const Run& run, const RunRows& rows, const Control& control,
                   const Workspace& memory, std::vector<Launch>& launches) {
  launches.clear();
  Lister lister(graph, plan, run, rows, control, memory, launches);
  for (const Step& step : plan.steps) lister.add(step);
}

}  // namespace fluister::gpu
