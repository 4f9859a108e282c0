#pragma once

#include <cassert>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace assay {

// Uninitialised memory. Large blocks use huge pages: taking 4 KiB faults costs more than filling the pages does.
class Block {
 public:
  Block() = default;
  explicit Block(size_t bytes);
  Block(Block&& other) noexcept : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Block& operator=(Block&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Block();

  void* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  void* data_ = nullptr;
  size_t size_ = 0;
};

void* AllocateBlock(size_t bytes);
void FreeBlock(void* data, size_t bytes);

template <class T>
struct BlockAllocator {
  using value_type = T;

  BlockAllocator() = default;
  template <class Other>
  explicit BlockAllocator(const BlockAllocator<Other>& /*other*/) {}
  bool operator==(const BlockAllocator&) const = default;

  // NOLINTBEGIN(bugprone-sizeof-expression): the rows may be pointers.
  T* allocate(size_t count) { return static_cast<T*>(AllocateBlock(count * sizeof(T))); }
  void deallocate(T* data, size_t count) { FreeBlock(data, count * sizeof(T)); }
  // NOLINTEND(bugprone-sizeof-expression)
};

// For millions of rows, which then lie in huge pages as a Block does.
template <class T>
using LargeVector = std::vector<T, BlockAllocator<T>>;

// An array that is sized once and never zeroed, so that each page is first touched by the thread that fills it.
template <class T>
class Column {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Column() = default;
  explicit Column(size_t size) : block_(size * sizeof(T)) {}

  size_t size() const { return block_.size() / sizeof(T); }
  bool empty() const { return size() == 0; }
  T* begin() { return static_cast<T*>(block_.data()); }
  T* end() { return begin() + size(); }
  const T* begin() const { return static_cast<const T*>(block_.data()); }
  const T* end() const { return begin() + size(); }

  T& operator[](size_t row) {
    assert(row < size());
    return begin()[row];
  }
  const T& operator[](size_t row) const {
    assert(row < size());
    return begin()[row];
  }

 private:
  Block block_;
};

// Rows that never move, and whose memory goes back to the system while they are read for the last time.
template <class T>
class RowQueue {
 public:
  size_t size() const { return size_; }

  T& Push(const T& row) {
    if (blocks_.empty() || used_ == blocks_.back().size()) {
      blocks_.emplace_back(size_ < kRowsInSmallBlocks ? kSmallBlockRows : kHugeBlockRows);
      used_ = 0;
    }
    ++size_;
    return blocks_.back()[used_++] = row;
  }

  template <class Visitor>
  void ForEach(const Visitor& visit) {
    for (Column<T>& block : blocks_) {
      for (T& row : RowsOf(block)) visit(row);
    }
  }

  template <class Visitor>
  void Drain(const Visitor& visit) {
    for (Column<T>& block : blocks_) {
      for (const T& row : RowsOf(block)) visit(row);
      block = {};
    }
    *this = {};
  }

 private:
  static constexpr size_t kSmallBlockRows = 256;
  static constexpr size_t kRowsInSmallBlocks = 8192;
  static constexpr size_t kHugeBlockRows = (size_t{2} << 20) / sizeof(T);
  static_assert((size_t{2} << 20) % sizeof(T) == 0, "or a block would just miss filling its huge page");

  std::span<T> RowsOf(Column<T>& block) { return {block.begin(), &block == &blocks_.back() ? used_ : block.size()}; }

  std::vector<Column<T>> blocks_;
  size_t used_ = 0;  // Of the last block.
  size_t size_ = 0;
};

// Hands out memory that never moves and is freed all at once. Vector code may load past its end. Thread-safe.
class Arena {
 public:
  template <class T>
  std::span<T> Allocate(size_t count) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= kAlignment);
    return {static_cast<T*>(AllocateBytes(count * sizeof(T))), count};
  }

  std::string_view Copy(std::string_view text);

 private:
  static constexpr size_t kAlignment = 8;
  void* AllocateBytes(size_t bytes);

  std::mutex mutex_;
  std::vector<Block> blocks_;
  size_t used_ = 0;  // Of the last block.
};

}  // namespace assay
