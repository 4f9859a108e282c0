#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "record.h"

namespace assay::capture {

// Carries records from one thread to the writer, and counts those that did not fit. Neither side ever waits.
//
// Positions only grow. A record that would wrap runs on into spare memory after the end, so each is in one piece.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each side writes to a cache line of its own.
class Ring {
 public:
  struct Drops {
    uint64_t count;
    uint64_t first_ticks;
    uint64_t last_ticks;
  };

  // `capacity` is a power of two. Throws std::bad_alloc.
  explicit Ring(size_t capacity);
  ~Ring();
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;

  size_t capacity() const { return capacity_; }

  // For the producer.

  bool HasRoom(size_t bytes) {
    const uint64_t end = head_.load(std::memory_order_relaxed) + bytes;
    if (end <= known_limit_) [[likely]]
      return true;
    known_limit_ = tail_.load(std::memory_order_acquire) + capacity_;
    return end <= known_limit_;
  }

  Record& next() { return At(head_.load(std::memory_order_relaxed)); }
  void Publish(size_t bytes) { head_.store(head_.load(std::memory_order_relaxed) + bytes, std::memory_order_release); }
  [[gnu::cold]] void CountDrop(uint64_t ticks);

  // For the writer.

  // Spares the producer the page faults of its first lap.
  void Populate();
  uint64_t head() const { return head_.load(std::memory_order_acquire); }
  uint64_t tail() const { return tail_.load(std::memory_order_relaxed); }
  Record& At(uint64_t position) { return *reinterpret_cast<Record*>(memory_ + (position & (capacity_ - 1))); }
  void Release(uint64_t position) { tail_.store(position, std::memory_order_release); }
  // Those since the last call. Their times may span more than they did, but never less.
  std::optional<Drops> TakeDrops();

 private:
  static constexpr size_t kCacheLine = 64;

  size_t mapped_bytes() const { return capacity_ + Record::kLargest; }

  const size_t capacity_;
  std::byte* const memory_;

  alignas(kCacheLine) std::atomic<uint64_t> head_ = 0;
  uint64_t known_limit_ = 0;
  std::atomic<uint64_t> drops_ = 0;
  std::atomic<uint64_t> first_drop_ticks_ = 0;
  std::atomic<uint64_t> last_drop_ticks_ = 0;

  alignas(kCacheLine) std::atomic<uint64_t> tail_ = 0;
  std::atomic<uint64_t> drops_taken_ = 0;
};

}  // namespace assay::capture
