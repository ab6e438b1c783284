#include "backends/gpu/control.h"

#include "backends/gpu/cache.h"

namespace fluister::gpu {

void Control::describe(const Run& run) {
  const auto append = [&](std::span<const std::int32_t> more) {
    words.insert(words.end(), more.begin(), more.end());
    return static_cast<int>(words.size() - more.size());
  };
  words.assign(run.groups.size() * WINDOW_WORDS, 0);
  slots_at = append(run.slots);
  taken_at = append(run.taken);

  int first_row = 0;
  for (std::size_t window = 0; window < run.groups.size(); ++window) {
    const RowGroup& group = run.groups[window];
    const int slots = group.masked_slots();
    const int mask_words = 2 * blocks_in(slots);
    const int mask_at = static_cast<int>(words.size());
    words.resize(words.size() + group.rows * mask_words);
    for (int row = 0; row < group.rows; ++row) {
      for (int slot = 0; slot < slots; ++slot) {
        words[mask_at + row * mask_words + slot / 32] |= (group.visible[row * slots + slot] != 0 ? 1 : 0) << slot % 32;
      }
    }
    std::int32_t* entry = &words[window * WINDOW_WORDS];
    entry[WINDOW_FIRST_ROW] = first_row;
    entry[WINDOW_ROWS] = group.rows;
    entry[WINDOW_CROSS_SLOTS] = group.cross != nullptr ? KeyValueCache::of(group.cross).stored : 0;
    entry[WINDOW_SELF_SLOTS] = slots;
    entry[WINDOW_MASK_AT] = mask_at;
    first_row += group.rows;
  }
}

}  // namespace fluister::gpu
