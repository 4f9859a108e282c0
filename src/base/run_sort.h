#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <vector>

#include "base/memory.h"

namespace assay {
namespace run_sort_detail {

constexpr ptrdiff_t kShortestRun = 16;

// Returns the end of the sorted run at `first`, after lengthening a short one by insertion.
template <class T, class Less>
T* TakeRun(T* first, T* last, Less less) {
  T* end = std::is_sorted_until(first, last, less);
  for (; end != last && end - first < kShortestRun; ++end) {
    const T item = *end;
    T* hole = end;
    for (; hole != first && less(item, hole[-1]); --hole) *hole = hole[-1];
    *hole = item;
  }
  return end;
}

// Moves only the part where the two runs overlap.
template <class T, class Less>
void Merge(T* first, T* middle, T* last, LargeVector<T>& spare, Less less) {
  T* out = std::upper_bound(first, middle, *middle, less);
  spare.assign(out, middle);
  auto left = spare.begin();
  while (left != spare.end() && middle != last) *out++ = less(*middle, *left) ? *middle++ : *left++;
  std::copy(left, spare.end(), out);
}

}  // namespace run_sort_detail

// A stable sort that is linear on sorted input and close to it on what producers write: a few sorted stretches, or
// events that are only locally out of order. The standard sorts take n log n on both.
template <class T, class Less>
void RunSort(std::span<T> items, Less less) {
  T* const last = items.data() + items.size();
  std::vector<T*> bounds = {items.data()};
  while (bounds.back() != last) bounds.push_back(run_sort_detail::TakeRun(bounds.back(), last, less));

  LargeVector<T> spare;
  const size_t runs = bounds.size() - 1;
  for (size_t width = 1; width < runs; width *= 2) {
    for (size_t run = 0; run + width < runs; run += 2 * width) {
      run_sort_detail::Merge(bounds[run], bounds[run + width], bounds[std::min(run + 2 * width, runs)], spare, less);
    }
  }
}

}  // namespace assay
