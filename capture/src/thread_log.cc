#include "thread_log.h"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <utility>

namespace assay::capture {

// Each open zone holds back a record's room, which bounds the depth. calloc leaves the pages of unused depths
// untouched.
ThreadLog::ThreadLog(const Settings& settings, std::string name)
    : events_(settings.buffer_bytes),
      clock_(settings.clock),
      dropped_inside_(
          static_cast<uint32_t*>(std::calloc(settings.buffer_bytes / sizeof(Record) + 1, sizeof(uint32_t)))),
      tid_(gettid()),
      first_name_(std::move(name)) {
  if (!dropped_inside_) throw std::bad_alloc();
  if (settings.sample_hertz > 0) sampler_.emplace(settings);
}

void ThreadLog::AddMessage(std::string_view channel, std::string_view text) {
  constexpr size_t kLongestChannel = 256;
  const size_t channel_size = std::min(channel.size(), kLongestChannel);
  const size_t text_size = std::min(text.size(), Record::kLongestText);
  Record* const record =
      Claim(Record::Kind::kMessage, std::array<uint64_t, 1>{channel_size}, channel_size + text_size, 0);
  if (record == nullptr) return;
  CopyText(channel, record->text_data(), channel_size);
  CopyText(text, record->text_data() + channel_size, text_size);
  record->ticks = clock_.Read();
  events_.Publish(record->size());
}

void ThreadLog::AddShaderSource(uint64_t shader, std::string_view source) {
  // The writer may see the record at once, but cannot ask for its source until the lock is free.
  const std::lock_guard lock(sources_mutex_);
  sources_.emplace_back(source);
  if (!Add(Record::Kind::kShaderSource, {&shader, 1})) sources_.pop_back();
}

std::string ThreadLog::TakeShaderSource() {
  const std::lock_guard lock(sources_mutex_);
  std::string source = std::move(sources_.front());
  sources_.pop_front();
  return source;
}

void ThreadLog::Close() {
  if (sampler_) sampler_->StopTimer();
  Sampler::ForgetThisThread();
  is_closed_.store(true, std::memory_order_release);
}

}  // namespace assay::capture
