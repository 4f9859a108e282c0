#include "import/tracerecorder/framing.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/run_sort.h"
#include "base/units.h"
#include "import/tracerecorder/markers.h"

namespace assay::recorder {
namespace {

using Row = Frames::Row;

bool IsSameTarget(const Preamble& a, const Preamble& b) {
  return a.order == b.order && a.version == b.version && a.platform == b.platform && a.word == b.word &&
         a.cores == b.cores && a.timer.frequency == b.timer.frequency;
}

}  // namespace

Framer::Framer(std::string_view bytes, const Preamble& preamble)
    : bytes_(bytes), preamble_(preamble), count_mask_(preamble.cores > 1 ? 0xfff : 0xffff) {
  if (preamble.cores > 1) frames_.rows.reserve(bytes.size() / EventHeader::kSize);  // They are sorted all at once.
}

void Framer::AddGap(const Frames::Gap& gap) {
  frames_.rows.push_back(Row::Of(gap.from, frames_.gaps.size(), Row::kGap));
  frames_.gaps.push_back(gap);
}

// The first event after a restart or damage says how long that lasted.
void Framer::Settle(int64_t& ticks, size_t at) {
  if (ticks < floor_) {
    shift_ += floor_ - std::exchange(ticks, floor_);
    frames_.faults.push_back(
        {Code::kClockMismatch, at,
         "the clock starts again here, so what follows is placed straight after what came before"});
  }
  for (; settled_gaps_ < frames_.gaps.size(); ++settled_gaps_) {
    Frames::Gap& gap = frames_.gaps[settled_gaps_];
    if (!gap.until) gap.until = std::max(ticks, gap.from);
  }
}

[[gnu::always_inline]] inline void Framer::AddEvent(size_t at, const EventHeader& header, size_t size) {
  Core& core = cores_[header.core];
  int64_t ticks = core.clock.Next(Load<uint32_t>(bytes_.data() + at + 4, preamble_.order)) + shift_;
  if (settled_gaps_ < frames_.gaps.size()) [[unlikely]]
    Settle(ticks, at);
  ticks = std::max(ticks, floor_);
  core.next_count = CountAfter(header);
  core.ticks = ticks;
  latest_ = std::max(latest_, ticks);
  frames_.rows.push_back(Row::Of(ticks, at, Row::kEvent, size));
}

void Framer::Start(size_t first, size_t last) {
  at_ = first;
  end_ = last;
  cores_.fill({Clock(preamble_.timer)});
  latest_ = floor_ = shift_ = 0;
  settled_gaps_ = frames_.gaps.size();
}

void Framer::Read(size_t enough_rows) {
  const EventType* const types = preamble_.platform->types.data();
  size_t at = at_;
  while (at < end_) {
    if (at + EventHeader::kSize <= end_ && !StartsWithStreamMagic({bytes_.data() + at, 4})) [[likely]] {
      const EventHeader header = HeaderAt(at);
      const size_t size = SizeOf(header);
      if (header.count == cores_[header.core].next_count && at + size <= end_ && types[header.id()].is_known()) {
        if (frames_.rows.size() >= enough_rows && settled_gaps_ == frames_.gaps.size()) break;
        AddEvent(at, header, size);
        at += size;
        continue;
      }
    }
    at = ReadIrregular(at);
  }
  at_ = at;
}

void Framer::ReadRing(size_t first, size_t last) {
  const size_t first_row = frames_.rows.size();
  const size_t first_gap = frames_.gaps.size();
  Start(first, last);
  Read();
  const std::span<Row> rows = std::span(frames_.rows).subspan(first_row);
  const auto oldest = std::ranges::find_if(rows, [](const Row& row) { return row.kind == Row::kEvent; });
  if (oldest == rows.end()) return;
  const Clock clock(preamble_.timer);
  const int64_t back = (std::max<int64_t>(latest_ - clock.Horizon(), 0) + clock.cycle() - 1) / clock.cycle();
  const int64_t shift = std::min(back, oldest->ticks / clock.cycle()) * clock.cycle();
  for (Row& row : rows) row.ticks = std::max<int64_t>(row.ticks - shift, 0);
  for (Frames::Gap& gap : std::span(frames_.gaps).subspan(first_gap)) {
    gap.from = std::max<int64_t>(gap.from - shift, 0);
    if (gap.until) *gap.until -= shift;
  }
}

std::optional<Preamble> Framer::PreambleAt(size_t at) const {
  const std::string_view rest = bytes_.substr(at, end_ - at);
  if (!StartsWithStreamMagic(rest)) return std::nullopt;
  const auto read = ReadPreamble(rest);
  const auto* const preamble = std::get_if<Preamble>(&read);
  return preamble != nullptr ? std::optional(*preamble) : std::nullopt;
}

bool Framer::IsPlausible(size_t at) const {
  if (at + EventHeader::kSize > end_) return false;
  const EventHeader header = HeaderAt(at);
  const EventType& type = preamble_.platform->types[header.id()];
  return type.is_known() && header.id() != Platform::kExtensionEvent && header.core < preamble_.cores &&
         (type.object_at == EventType::kNoWord || type.object_at < header.words());
}

// Whether the stream ends at `next`, or goes on there with the count that is due.
bool Framer::IsFollowed(const EventHeader& header, size_t next) const {
  if (next > end_) return false;
  if (next + EventHeader::kSize > end_ || PreambleAt(next)) return true;
  const EventHeader following = HeaderAt(next);
  return following.count == (following.core == header.core ? CountAfter(header) : cores_[following.core].next_count);
}

// Some programs write an event of their own that ignores its word count: a channel, the numbers of arguments and of
// characters, and then both.
size_t Framer::TrueSize(size_t at, const EventHeader& header) const {
  const size_t size = SizeOf(header);
  if (preamble_.platform->types[header.id()].is_known() || IsFollowed(header, at + size) || at + 16 > end_) return size;
  const size_t other = 16 + size_t{4} * Load<uint16_t>(bytes_.data() + at + 12, preamble_.order) +
                       Load<uint16_t>(bytes_.data() + at + 14, preamble_.order);
  return other <= Row::kLargest && IsFollowed(header, at + other) ? other : size;
}

size_t Framer::ReadIrregular(size_t at) {
  if (const std::optional<Preamble> next = PreambleAt(at)) return Restart(at, *next);
  const std::string_view rest = bytes_.substr(at, end_ - at);
  const auto cut = [&] {
    frames_.ledger.bytes.damaged += rest.size();
    frames_.faults.push_back({Code::kTruncated, at, "the last event lacks its end"});
    return end_;
  };
  if (rest.size() >= EventHeader::kSize && IsAllZero(rest)) {
    frames_.ledger.Skip("padding", {.bytes = rest.size()});
    return end_;
  }
  if (rest.size() < EventHeader::kSize) return cut();

  const EventHeader header = HeaderAt(at);
  const size_t size = TrueSize(at, header);
  const Core& core = cores_[header.core];
  const bool is_due = header.count == core.next_count;
  if (size > rest.size()) return is_due || StartsWithStreamMagic(rest) || !core.ticks ? cut() : SkipDamage(at);
  const bool is_followed = IsFollowed(header, at + size);
  const bool is_event = IsPlausible(at) ? is_due || is_followed || IsPlausible(at + size)
                                        : header.core < preamble_.cores && header.id() != 0 &&
                                              (is_due || (is_followed && at + size + EventHeader::kSize <= end_));
  if (!is_event) return SkipDamage(at);
  if (!is_due && core.next_count != kAnyCount) {
    AddGap({Code::kProducerLoss, core.ticks.value_or(0), std::nullopt, header.core, at,
            static_cast<uint64_t>((header.count - core.next_count) & count_mask_)});
  }
  AddEvent(at, header, size);
  return at + size;
}

size_t Framer::Restart(size_t at, const Preamble& next) {
  if (!IsSameTarget(next, preamble_)) {
    frames_.ledger.Skip("another recording", {.bytes = end_ - at});
    frames_.faults.push_back({Code::kMultipleDocuments, at, "it is from another target, and was not read"});
    return end_;
  }
  if (next.size() > end_ - at) {
    frames_.ledger.bytes.damaged += end_ - at;
    frames_.faults.push_back({Code::kTruncated, at, "the table of objects lacks its end"});
    return end_;
  }
  if (at > 0) AddGap({Code::kRestartedRecording, latest_, std::nullopt, std::nullopt, at});
  floor_ = latest_;
  frames_.rows.push_back(Row::Of(floor_, at, Row::kPreamble));
  cores_.fill({Clock(next.timer)});
  frames_.ledger.bytes.decoded += next.size();
  return at + next.size();
}

// Four events in a row whose counts fit, or as many as are left.
bool Framer::StartsChain(size_t at) const {
  std::array<int32_t, Preamble::kMostCores> due{};
  for (int length = 0; length < 4; ++length) {
    if (length > 1 && at == end_) return true;
    if (!IsPlausible(at)) return false;
    const EventHeader header = HeaderAt(at);
    if (due[header.core] != 0 && due[header.core] != header.count + 1) return false;
    due[header.core] = CountAfter(header) + 1;
    at += SizeOf(header);
  }
  return true;
}

size_t Framer::SkipDamage(size_t at) {
  // If bytes are missing from the event before, the stream goes on inside what was taken for it.
  const Row last = frames_.rows.empty() ? Row{} : frames_.rows.back();
  const bool has_last = last.size > 0 && last.at + last.size == at;
  size_t next = (has_last ? size_t{last.at} : at) + 1;
  while (next < end_ && (next == at || (!StartsChain(next) && !PreambleAt(next)))) ++next;
  if (next < at) {
    at = last.at;
    frames_.rows.pop_back();
  }
  frames_.ledger.bytes.damaged += next - at;
  int64_t from = latest_;
  for (Core& core : cores_) {
    from = std::min(from, core.ticks.value_or(from));
    core.next_count = kAnyCount;
  }
  AddGap({Code::kMalformed, from, std::nullopt, std::nullopt, at, next - at});
  return next;
}

void Framer::MoveTo(Frames& frames) {
  if (preamble_.cores > 1) RunSort<Row>(frames_.rows, [](const Row& a, const Row& b) { return a.ticks < b.ticks; });
  LargeVector<Row> spare = std::move(frames.rows);
  spare.clear();
  frames = std::exchange(frames_, {.rows = std::move(spare)});
  settled_gaps_ = 0;
}

}  // namespace assay::recorder
