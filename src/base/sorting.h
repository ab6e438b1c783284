#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <vector>

namespace fluister {

// Keeps the order of items with equal keys. GCC 12's std::stable_sort calls a function that Clang finds deprecated.
template <typename Item, typename Key>
void sort_stably(std::vector<Item>& items, Key key) {
  std::list<Item> sorted(std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
  sorted.sort([&](const Item& a, const Item& b) { return std::invoke(key, a) < std::invoke(key, b); });
  std::move(sorted.begin(), sorted.end(), items.begin());
}

}  // namespace fluister
