#include "base/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>

namespace assay {
namespace {

constexpr size_t kPage = size_t{4} << 10;
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kFirstArenaBlock = size_t{32} << 10;
constexpr size_t kLargestArenaBlock = 4 * kHugePage;
constexpr size_t kArenaPadding = 64;

size_t RoundUp(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

// On some processors, the kernel copies into a buffer five times more slowly if it starts just past a page boundary.
std::align_val_t AlignmentFor(size_t bytes) {
  return std::align_val_t{bytes >= 16 * kPage ? kPage : alignof(std::max_align_t)};
}

void* MapHugePages(size_t bytes) {
  // A huge page needs an aligned address, so map one more than needed and give back both ends.
  void* mapping = mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<uintptr_t>(mapping);
  const size_t head = RoundUp(address, kHugePage) - address;
  char* aligned = static_cast<char*>(mapping) + head;
  if (head > 0) munmap(mapping, head);
  munmap(aligned + bytes, kHugePage - head);
  madvise(aligned, bytes, MADV_HUGEPAGE);
  return aligned;
}

}  // namespace

void* AllocateBlock(size_t bytes) {
  return bytes >= kHugePage ? MapHugePages(RoundUp(bytes, kHugePage)) : ::operator new(bytes, AlignmentFor(bytes));
}

void FreeBlock(void* data, size_t bytes) {
  if (bytes >= kHugePage) {
    munmap(data, RoundUp(bytes, kHugePage));
  } else {
    ::operator delete(data, AlignmentFor(bytes));
  }
}

Block::Block(size_t bytes) : data_(bytes > 0 ? AllocateBlock(bytes) : nullptr), size_(bytes) {}

Block::~Block() { FreeBlock(data_, size_); }

void* Arena::AllocateBytes(size_t bytes) {
  if (bytes == 0) return nullptr;
  bytes = RoundUp(bytes, kAlignment);
  const std::scoped_lock lock(mutex_);
  if (blocks_.empty() || blocks_.back().size() - used_ < bytes + kArenaPadding) {
    const size_t next = blocks_.empty() ? kFirstArenaBlock : std::min(4 * blocks_.back().size(), kLargestArenaBlock);
    blocks_.emplace_back(std::max(bytes + kArenaPadding, next));
    used_ = 0;
  }
  return static_cast<char*>(blocks_.back().data()) + std::exchange(used_, used_ + bytes);
}

std::string_view Arena::Copy(std::string_view text) {
  if (text.empty()) return "";
  const std::span<char> copy = Allocate<char>(text.size());
  std::copy(text.begin(), text.end(), copy.begin());
  return {copy.data(), copy.size()};
}

}  // namespace assay
