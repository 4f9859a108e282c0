#include "ring.h"

#include <sys/mman.h>

#include <new>

namespace assay::capture {

Ring::Ring(size_t capacity)
    : capacity_(capacity),
      memory_(static_cast<std::byte*>(
          mmap(nullptr, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  if (memory_ == MAP_FAILED) throw std::bad_alloc();
  // A child has no use for it, and sharing it would make the parent fault on every page again.
  madvise(memory_, mapped_bytes(), MADV_DONTFORK);
}

Ring::~Ring() { munmap(memory_, mapped_bytes()); }

void Ring::Populate() {
#ifdef MADV_POPULATE_WRITE
  madvise(memory_, mapped_bytes(), MADV_POPULATE_WRITE);
#endif
}

void Ring::CountDrop(uint64_t ticks) {
  const uint64_t drops = drops_.load(std::memory_order_relaxed);
  if (drops == drops_taken_.load(std::memory_order_acquire)) first_drop_ticks_.store(ticks, std::memory_order_relaxed);
  last_drop_ticks_.store(ticks, std::memory_order_relaxed);
  drops_.store(drops + 1, std::memory_order_release);
}

std::optional<Ring::Drops> Ring::TakeDrops() {
  const uint64_t total = drops_.load(std::memory_order_acquire);
  const Drops drops = {total - drops_taken_.load(std::memory_order_relaxed),
                       first_drop_ticks_.load(std::memory_order_relaxed),
                       last_drop_ticks_.load(std::memory_order_relaxed)};
  if (drops.count == 0) return std::nullopt;
  drops_taken_.store(total, std::memory_order_release);
  return drops;
}

}  // namespace assay::capture
