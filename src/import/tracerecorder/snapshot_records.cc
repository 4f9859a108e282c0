#include "import/tracerecorder/snapshot_records.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "import/tracerecorder/event.h"

namespace assay::recorder {
namespace {

constexpr size_t kRecordBytes = 4;

class RecordReader {
 public:
  RecordReader(const SnapshotLayout& layout, std::string_view bytes, uint64_t offset, Ledger& ledger)
      : layout_(layout), bytes_(bytes), offset_(offset), ledger_(ledger) {}

  // The recorder pads with empty records, so no message crosses the end of the ring.
  void Read(size_t first, size_t last) {
    const size_t end = layout_.records_at + kRecordBytes * last;
    for (size_t at = layout_.records_at + kRecordBytes * first; at < end;) at += kRecordBytes * ReadOne(at, end);
  }

  std::vector<SnapshotEvent> Finish() && {
    if (prefix_.records > 0) Skip("incomplete event", prefix_.records);
    if (!events_.empty()) PlaceInTime();
    return std::move(events_);
  }

 private:
  using Layout = SnapshotCode::Layout;

  struct Prefix {
    uint32_t time = 0;
    uint32_t parameter = 0;
    std::optional<uint16_t> handle;
    uint32_t records = 0;
  };

  void Skip(std::string_view kind, uint64_t records) { ledger_.Skip(kind, {records, kRecordBytes * records}); }

  // Returns how many records it took.
  size_t ReadOne(size_t at, size_t end) {
    const auto byte = [&](size_t index) -> uint32_t { return static_cast<uint8_t>(bytes_[at + index]); };
    const uint32_t half = Load<uint16_t>(bytes_.data() + at + 2, layout_.order);
    const auto code = static_cast<uint8_t>(byte(0));
    SnapshotCode meaning = DescribeCode(code, static_cast<uint8_t>(byte(1)));
    // An event group's state is closed with the code of its name.
    if (std::exchange(previous_code_, code) == 0x0e && code == 0x0e) {
      meaning.layout = Layout::kClosedState;
      previous_code_ = 0;
    }
    const size_t arguments = meaning.layout == Layout::kMessage ? code - 0x98 : 0;
    const size_t taken = std::min(1 + arguments, (end - at) / kRecordBytes);
    ledger_.records.read += taken;
    prefix_.records += static_cast<uint32_t>(taken);

    const auto add = [&](uint32_t delta, uint32_t parameter) {
      ticks_ += delta | prefix_.time;
      events_.push_back({.ticks = ticks_,
                         .at = static_cast<uint32_t>(at),
                         .parameter = parameter | prefix_.parameter,
                         .object = prefix_.handle.value_or(byte(1)),
                         .records = prefix_.records,
                         .meaning = meaning,
                         .code = code});
      prefix_ = {};
    };
    switch (meaning.layout) {
      case Layout::kTimeAbove8: prefix_.time = byte(1) << 24 | half << 8; break;
      case Layout::kTimeAbove16: prefix_.time = half << 16; break;
      case Layout::kWideParameter: prefix_.parameter = half << 16 | byte(1) << 8; break;
      case Layout::kWideHandle: prefix_.handle = half; break;
      case Layout::kHandle: add(half, 0); break;
      case Layout::kParameter: add(byte(3), byte(2)); break;
      case Layout::kNumber:
      case Layout::kMessage: add(byte(1), half); break;
      case Layout::kClosedName: add(0, half); break;
      case Layout::kAddress: Complete(code - 1, byte(1) << 16 | half | prefix_.parameter); break;
      case Layout::kClosedState: Complete(-1, byte(1)); break;
      case Layout::kEmpty:
      case Layout::kUnfinished:
        Skip(meaning.layout == Layout::kEmpty ? "empty record" : "incomplete event", 1);
        --prefix_.records;
        break;
      case Layout::kUnknown: SkipUnknown(code, at); break;
    }
    if (taken <= arguments) {
      Skip("incomplete event", events_.back().records);
      events_.pop_back();
    }
    return taken;
  }

  // Adds to the event before, which has this code or else closes an object. The oldest record may have lost it.
  void Complete(int code, uint32_t value) {
    const uint32_t records = std::exchange(prefix_, {}).records;
    SnapshotEvent* const last = events_.empty() ? nullptr : &events_.back();
    if (last == nullptr || last->value != kUnknownValue ||
        (code < 0 ? last->meaning.layout != Layout::kClosedName : last->code != code))
      return Skip("incomplete event", records);
    last->value = value;
    last->records += records;
  }

  void SkipUnknown(uint8_t code, size_t at) {
    ticks_ += prefix_.time;
    Skip(fmt::format("event {:#04x}", code), std::exchange(prefix_, {}).records);
    ledger_.findings.Add(Code::kUnknownEvent, {offset_ + at}, [&] {
      return fmt::format("code {:#04x}, whose share of the time is unknown too, so that times may drift", code);
    });
  }

  // The header has the time of the last event. It anchors a ring that has wrapped, and checks one that has not.
  void PlaceInTime() {
    const auto stated = static_cast<int64_t>(std::min<uint64_t>(layout_.last_time, kEndOfTime / 2));
    const int64_t shift = layout_.has_wrapped ? std::max(stated - ticks_, -events_.front().ticks) : 0;
    for (SnapshotEvent& event : events_) event.ticks += shift;
    const bool has_last = !layout_.StoppedWhenFull() && bytes_.size() >= layout_.size;
    if (!has_last || ticks_ + shift == stated) return;
    ledger_.findings.Add(Code::kClockMismatch, {offset_}, [&] {
      return fmt::format("the events end at tick {}, and the header says {}", ticks_ + shift, stated);
    });
  }

  const SnapshotLayout& layout_;
  std::string_view bytes_;
  uint64_t offset_;
  Ledger& ledger_;
  std::vector<SnapshotEvent> events_;
  Prefix prefix_;
  int64_t ticks_ = 0;
  uint8_t previous_code_ = 0;
};

}  // namespace

std::vector<SnapshotEvent> ReadSnapshotRecords(const SnapshotLayout& layout, std::string_view bytes, uint64_t offset,
                                               Ledger& ledger) {
  const size_t present_bytes = std::min<size_t>(bytes.size() - layout.records_at, kRecordBytes * layout.capacity);
  const size_t present = present_bytes / kRecordBytes;
  RecordReader reader(layout, bytes, offset, ledger);
  // Times count back from the newest record, so in a ring they reach no further than a cut.
  const bool has_newest = present >= layout.next;
  const size_t older = layout.has_wrapped && present == layout.capacity ? layout.capacity - layout.next : 0;
  const size_t newer = has_newest ? layout.next : layout.has_wrapped ? 0 : present;
  reader.Read(layout.next, layout.next + older);
  reader.Read(0, newer);
  if (const size_t rest = present_bytes - kRecordBytes * (older + newer); layout.has_wrapped || !has_newest) {
    ledger.bytes.damaged += rest;
  } else if (rest > 0) {
    ledger.Skip("unused buffer", {.bytes = rest});
  }
  return std::move(reader).Finish();
}

}  // namespace assay::recorder
