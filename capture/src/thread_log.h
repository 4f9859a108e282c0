#pragma once

#include <sys/types.h>

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "clock.h"
#include "ring.h"
#include "sampler.h"
#include "settings.h"

namespace assay::capture {

// What one thread has recorded in one capture and the writer has not yet taken. The two share it.
//
// A zone is kept or dropped whole: room for the end of every open zone is held back from all other records.
class ThreadLog {
 public:
  using Numbers = std::span<const uint64_t>;

  // On the thread itself. Throws std::bad_alloc and std::system_error.
  ThreadLog(const Settings& settings, std::string name);

  // For the thread.

  const TickSource& clock() const { return clock_; }

  [[gnu::always_inline]] void BeginZone(std::string_view name) {
    if (Add(Record::Kind::kZoneBegin, {}, name, sizeof(Record))) [[likely]] {
      ++open_zones_;
    } else {
      ++dropped_inside_[open_zones_];
    }
  }

  // Ignores the end of a zone that began before the capture.
  [[gnu::always_inline]] void EndZone() {
    const uint64_t ticks = clock_.Read();
    if (dropped_inside_[open_zones_] > 0) [[unlikely]] {
      --dropped_inside_[open_zones_];
      events_.CountDrop(ticks);
    } else if (open_zones_ > 0) [[likely]] {
      --open_zones_;
      events_.next() = {.ticks = ticks, .kind = Record::Kind::kZoneEnd};
      events_.Publish(sizeof(Record));
    }
  }

  [[gnu::always_inline]] bool Add(Record::Kind kind, Numbers numbers = {}, std::string_view text = {},
                                  size_t spare_bytes = 0) {
    const size_t text_size = std::min(text.size(), Record::kLongestText);
    Record* const record = Claim(kind, numbers, text_size, spare_bytes);
    if (record == nullptr) [[unlikely]]
      return false;
    CopyText(text, reinterpret_cast<char*>(record->numbers() + numbers.size()), text_size);
    record->ticks =
        kind == Record::Kind::kFlow || kind == Record::Kind::kFlowEnd ? clock_.ReadInOrder() : clock_.Read();
    events_.Publish(Record::SizeFor(numbers.size(), text_size));
    return true;
  }

  void AddMessage(std::string_view channel, std::string_view text);
  bool HasRoomForSource() { return HasRoom(Record::SizeFor(1, 0)); }
  void AddShaderSource(uint64_t shader, std::string_view source);
  // The thread will add no more.
  void Close();

  // For the writer.

  pid_t tid() const { return tid_; }
  const std::string& first_name() const { return first_name_; }
  bool is_closed() const { return is_closed_.load(std::memory_order_acquire); }
  Ring& events() { return events_; }
  Sampler* sampler() { return sampler_ ? &*sampler_ : nullptr; }
  // One for each record of kind kShaderSource.
  std::string TakeShaderSource();

 private:
  struct Free {
    void operator()(uint32_t* memory) const { std::free(memory); }
  };

  bool HasRoom(size_t bytes) { return events_.HasRoom(bytes + open_zones_ * sizeof(Record)); }

  // Leaves the time and the text to be filled in. Null if the record is dropped.
  [[gnu::always_inline]] Record* Claim(Record::Kind kind, Numbers numbers, size_t text_size, size_t spare_bytes) {
    if (!HasRoom(Record::SizeFor(numbers.size(), text_size) + spare_bytes)) [[unlikely]] {
      events_.CountDrop(clock_.Read());
      return nullptr;
    }
    Record& record = events_.next();
    record = {0, static_cast<uint32_t>(text_size), static_cast<uint16_t>(numbers.size()), kind};
    std::copy(numbers.begin(), numbers.end(), record.numbers());
    return &record;
  }

  Ring events_;
  const TickSource clock_;
  size_t open_zones_ = 0;  // Those that were kept.
  // For each depth of kept zones, how many dropped ones are open directly inside.
  const std::unique_ptr<uint32_t[], Free> dropped_inside_;  // NOLINT(modernize-avoid-c-arrays)

  const pid_t tid_;
  const std::string first_name_;
  std::atomic<bool> is_closed_ = false;
  std::mutex sources_mutex_;
  std::deque<std::string> sources_;
  std::optional<Sampler> sampler_;
};

}  // namespace assay::capture
