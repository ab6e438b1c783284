#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <vector>

namespace fluister {

// A stable sort by `key`. It avoids std::stable_sort, which in GCC 12's library calls a function that Clang reports as
// deprecated.
template <typename Item, typename Key>
void sort_stably(std::vector<Item>& items, Key key) {
  std::list<Item> sorted(std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
  sorted.sort([&](const Item& a, const Item& b) { return std::invoke(key, a) < std::invoke(key, b); });
  std::move(sorted.begin(), sorted.end(), items.begin());
}

}  // namespace fluister
