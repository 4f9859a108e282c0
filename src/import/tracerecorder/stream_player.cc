#include "import/tracerecorder/stream_player.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/units.h"
#include "import/tracerecorder/containers.h"

namespace assay::recorder {
namespace {

constexpr size_t kSmallEventBytes = 12;  // With one word, which nearly all have.
constexpr uint32_t kHeapOption = 0x80000000;
constexpr uint32_t kExtensionOption = 0x40000000;

}  // namespace

StreamPlayer::StreamPlayer(std::string_view bytes, std::vector<Piece> pieces, const Preamble& preamble,
                           const LoadOptions& options, TraceBuilder& builder)
    : bytes_(bytes),
      pieces_(std::move(pieces)),
      preamble_(preamble),
      trace_(builder.trace()),
      ledger_(trace_.ledger),
      replay_(builder, options,
              {*preamble.platform, preamble.cores, preamble.timer.frequency, bytes.size() / kSmallEventBytes}) {}

uint64_t StreamPlayer::OffsetOf(size_t at) const {
  const Piece* piece = &pieces_.back();
  while (piece->at > at) --piece;
  return piece->offset + (at - piece->at);
}

void StreamPlayer::DeclareHeap(const Preamble::Entry& entry, bool is_at_end) {
  const ObjectId heap = replay_.objects().Declare({entry.address, entry.name, ObjectKind::kHeap});
  const auto state = [&](size_t index) { return KnownValue(AsAmount(entry.states.Value(index, false))); };
  trace_.kernel.objects[heap.index].declared_peak = state(1);
  if (state(2) != 0) trace_.kernel.objects[heap.index].capacity = state(2);
  replay_.OfferSystemHeap(heap);
  if (const std::optional<int64_t> level = state(0))
    is_at_end ? replay_.heaps().SetFinalLevel(heap, *level) : replay_.heaps().SetLevel(heap, *level);
}

// Its version, its first id and the number of its ids.
void StreamPlayer::DeclareExtension(const Words& words, size_t first) {
  if (first + 2 >= words.count || words[first + 1] >= Platform::kIds) return;
  std::fill_n(is_extension_.begin() + words[first + 1], std::min(words[first + 2], Platform::kIds - words[first + 1]),
              true);
}

void StreamPlayer::ReadTable(size_t at, bool is_at_end) {
  const std::string_view bytes = bytes_.substr(at);
  const auto preamble = std::get<Preamble>(ReadPreamble(bytes));
  for (size_t index = 0; index < preamble.entries; ++index) {
    const Preamble::Entry entry = preamble.EntryAt(bytes, index);
    if (entry.address == 0) continue;
    if ((entry.options & kExtensionOption) != 0) DeclareExtension(entry.states, 0);
    const TableEntry listed = {.address = entry.address, .name = entry.name, .state = entry.states.Value(0, true)};
    if ((entry.options & kHeapOption) != 0) {
      DeclareHeap(entry, is_at_end);
    } else if (is_at_end) {
      replay_.objects().DeclareLast(listed);
    } else {
      replay_.objects().Declare(listed);
    }
  }
}

void StreamPlayer::NoteUnresolved(const Event& event, uint64_t address) {
  ledger_.findings.Add(Code::kUnresolvedText, {event.offset, replay_.Nanoseconds(event.ticks)},
                       [&] { return fmt::format("the string at {:#x}, which is shown as its address", address); });
}

// Every conversion has a word, and there is no encoding for reals.
Argument StreamPlayer::ArgumentFor(const Event& event, const Conversion& conversion, size_t index) {
  const uint64_t word = event.words[index];
  if (conversion.type == 's') {
    const StringId text = replay_.objects().TextAt(word);
    if (!text) NoteUnresolved(event, word);
    return trace_.dictionary[text ? text : trace_.dictionary.Intern(fmt::format("<{:#x}>", word))];
  }
  if (std::string_view("diuxXocp").find(conversion.type) == std::string_view::npos) return {};
  const std::string_view length = conversion.length;
  const int unused_bits = length == "hh" || length == "b"            ? 56
                          : length == "h"                            ? 48
                          : length.empty() && conversion.type != 'p' ? 32
                                                                     : 64 - 8 * event.words.width;
  if (conversion.type == 'd' || conversion.type == 'i') return static_cast<int64_t>(word << unused_bits) >> unused_bits;
  return word << unused_bits >> unused_bits;
}

// The words are the channel, the arguments and the format's text; or the channel, its handle and the arguments.
bool StreamPlayer::Print(const Event& event) {
  const Words& words = event.words;
  const bool is_fixed = preamble_.version >= 12 && event.type >= 0x98 && words.count == event.type - 0x98 + 2;
  const size_t last = is_fixed ? words.count : event.type - 0x90;
  if (last > words.count) {
    replay_.Reject(event, "has fewer arguments than its id says");
    return false;
  }
  Objects& objects = replay_.objects();
  std::string text;
  size_t next = is_fixed ? 2 : 1;
  if (const StringId format = is_fixed ? objects.TextAt(words[1]) : StringId{}; is_fixed && !format) {
    NoteUnresolved(event, words[1]);
    text = fmt::format("<{:#x}>", words[1]);
    for (; next < last; ++next) text += fmt::format(" {:#x}", words[next]);
  } else {
    text = FormatMessage(is_fixed ? trace_.dictionary[format] : words.Text(last), [&](const Conversion& conversion) {
      return next < last ? ArgumentFor(event, conversion, next++) : Argument();
    });
  }
  const uint64_t address = last > 0 ? words[0] : 0;
  StringId channel = objects.TextAt(address);
  if (!channel && address != 0) {
    NoteUnresolved(event, address);
    channel = trace_.dictionary.Intern(fmt::format("<{:#x}>", address));
  }
  replay_.Print(event, channel, text);
  return true;
}

bool StreamPlayer::Create(Event event) {
  const Words words = event.words;
  if (event.type == preamble_.platform->create_extension) DeclareExtension(words, 1);
  if (preamble_.platform->types[event.type].kind != ObjectKind::kInterrupt) return replay_.Apply(event);
  // An interrupt's name follows its priority, but on 64 bits format 13 writes over that.
  const bool has_priority = preamble_.version != 13 || preamble_.word != 8;
  if (!has_priority) event.words.count = std::min<uint8_t>(words.count, 1);
  if (!replay_.Apply(event)) return false;
  replay_.objects().Name(words[0], words.Text(has_priority ? 2 : 1));
  return true;
}

[[gnu::always_inline]] inline void StreamPlayer::PlayEvent(const Frames::Row& row) {
  const char* const start = bytes_.data() + row.at;
  const EventHeader header(start, preamble_);
  const uint16_t id = header.id();
  const EventType& type = preamble_.platform->types[id];
  Event event = {row.ticks,
                 OffsetOf(row.at),
                 {start + EventHeader::kSize, header.words(), preamble_.word, preamble_.order},
                 id,
                 header.core};
  ++counts_[id];
  ++ledger_.records.read;
  if (!type.is_known() || id == Platform::kExtensionEvent) [[unlikely]] {
    if (!is_extension_[id] || row.size < EventHeader::kSize + size_t{header.words()} * preamble_.word) {
      ledger_.Skip(fmt::format("event {:#04x}", id), {1, row.size});
      ledger_.findings.Add(Code::kUnknownEvent, {event.offset, replay_.Nanoseconds(row.ticks)},
                           [&] { return fmt::format("id {:#04x}", id); });
      return;
    }
    event.type = Platform::kExtensionEvent;
  }
  const bool is_imported = type.action == Action::kMessage  ? Print(event)
                           : type.action == Action::kCreate ? Create(event)
                                                            : replay_.Apply(event);
  ++(is_imported ? ledger_.records.imported : ledger_.records.rejected);
  (is_imported ? ledger_.bytes.decoded : ledger_.bytes.damaged) += row.size;
}

void StreamPlayer::PlayGap(const Frames::Gap& gap) {
  const int64_t until = gap.until.value_or(gap.from);
  // A restart within one tick hides no time, and what was running runs up to it.
  const bool is_seamless = gap.code == Code::kRestartedRecording && until - gap.from <= 1;
  replay_.Lose(is_seamless ? until : gap.from, until, gap.core);
  if (gap.code == Code::kProducerDiscarded) return;

  Loss loss = {.from = replay_.Nanoseconds(gap.from), .code = gap.code};
  if (gap.until) loss.until = replay_.Nanoseconds(until);
  if (gap.core) loss.cpu = {*gap.core};
  std::string detail;
  if (gap.code == Code::kProducerLoss) {
    loss.reason = "the recorder's counter skips events";
    loss.records = gap.amount;
    detail = Counted(gap.amount, "event") + " or more, by the sequence counter";
  } else if (gap.code == Code::kMalformed) {
    loss.reason = "the stream is damaged";
    loss.bytes = gap.amount;
    detail = Counted(gap.amount, "byte") + " hold no events";
  } else {
    loss.reason = "recording was off";
    detail = "it was off for " + trace_.FormatTime(replay_.Nanoseconds(until) - replay_.Nanoseconds(gap.from));
  }
  ledger_.findings.Add(gap.code, {OffsetOf(gap.at), loss.from}, [&] { return detail; });
  ledger_.losses.push_back(std::move(loss));
}

void StreamPlayer::Play(Frames& frames) {
  for (const Frames::Row& row : frames.rows) {
    if (row.kind == Frames::Row::kEvent) [[likely]] {
      PlayEvent(row);
    } else if (row.kind == Frames::Row::kGap) {
      PlayGap(frames.gaps[row.at]);
    } else {
      ReadTable(row.at, false);
    }
  }
  for (const Frames::Fault& fault : frames.faults)
    ledger_.findings.Add(fault.code, {OffsetOf(fault.at)}, [&] { return fault.detail; });
  ledger_.Take(frames.ledger);
}

void StreamPlayer::Finish(std::string_view container) {
  replay_.Finish();
  NoteContainer(container, preamble_.version, counts_, trace_);
}

}  // namespace assay::recorder
