#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <array>
#include <utility>

#include "base/text.h"
#include "import/tracerecorder/containers.h"
#include "import/tracerecorder/markers.h"
#include "import/tracerecorder/replay.h"
#include "import/tracerecorder/snapshot_messages.h"
#include "import/tracerecorder/snapshot_objects.h"

namespace assay::recorder {
namespace {

class SnapshotImporter {
 public:
  SnapshotImporter(const Recording& recording, const LoadOptions& options, TraceBuilder& builder)
      : recording_(recording),
        bytes_(recording.bytes.view()),
        trace_(builder.trace()),
        ledger_(trace_.ledger),
        layout_(std::get<SnapshotLayout>(ReadSnapshotLayout(bytes_))),
        events_(ReadSnapshotRecords(layout_, bytes_, recording.offset, ledger_)),
        messages_(ReadMessages()),
        replay_(builder, options, {FreeRtos(), 1, layout_.frequency, events_.size() + messages_.size()}) {}

  void Import() {
    trace_.kernel.has_addresses = false;
    RecoverObjects(layout_, events_, replay_.objects());
    const ObjectId heap = replay_.SystemHeap();
    trace_.kernel.objects[heap.index].declared_peak = layout_.heap_peak;
    if (!layout_.has_wrapped) replay_.heaps().SetLevel(heap, 0);
    replay_.heaps().SetFinalLevel(heap, layout_.heap_in_use);

    // A tie goes to the main buffer: a task prints after the switch to it.
    auto message = messages_.begin();
    for (const SnapshotEvent& event : events_) {
      for (; message != messages_.end() && message->ticks < event.ticks; ++message) Play(*message);
      Play(event);
    }
    for (; message != messages_.end(); ++message) Play(*message);
    replay_.Finish();
    Describe();
  }

 private:
  size_t TrailerAt() const { return std::min(layout_.records_at + size_t{4} * layout_.capacity, bytes_.size()); }

  std::vector<BufferedMessage> ReadMessages() {
    const std::string_view trailer = bytes_.substr(TrailerAt());
    auto messages = ReadMessageBuffer(layout_, trailer.substr(0, layout_.size - kEndMarker.size() - TrailerAt()));
    ledger_.bytes.decoded += layout_.records_at;
    (messages ? ledger_.bytes.decoded : ledger_.bytes.damaged) += trailer.size();
    if (messages) return std::move(*messages);
    ledger_.findings.Add(Code::kMalformed, {recording_.offset + TrailerAt()},
                         [] { return "the separate buffer of user events does not fit its place"; });
    return {};
  }

  bool Print(const Event& event, uint32_t channel, uint32_t format, std::string_view arguments) {
    const std::optional<std::string> text = FormatSnapshotMessage(layout_, format, arguments);
    const std::optional<SnapshotLayout::Symbol> name = layout_.FindSymbol(channel);
    if (!text || (channel != 0 && !name)) {
      replay_.Reject(event, "refers to a symbol that is missing");
      return false;
    }
    replay_.Print(event, name ? replay_.objects().Intern(name->text) : StringId{}, *text);
    return true;
  }

  void Play(const BufferedMessage& message) {
    constexpr uint16_t kPrint = 0x91;
    const Event event = {message.ticks, recording_.offset + TrailerAt() + message.at, {}, kPrint};
    ++ledger_.records.read;
    ++(Print(event, message.channel, message.format, message.arguments) ? ledger_.records.imported
                                                                        : ledger_.records.rejected);
  }

  // Gives the event the words that it would have in a stream.
  bool Translate(const SnapshotEvent& stored) {
    const SnapshotCode& meaning = stored.meaning;
    std::array<int64_t, 4> words{};
    const std::string_view letters = FreeRtos().types[meaning.type].words;
    for (size_t index = 0; index < letters.size(); ++index) {
      const char letter = absl::ascii_tolower(letters[index]);
      const bool is_recovered = letter == 'p' || letter == 'n' || letter == 'a';
      words.at(index) = letter == 'o'                   ? stored.object
                        : letter != meaning.parameter   ? (is_recovered ? stored.value : kUnknownValue)
                        : ParameterOf(letter).is_signed ? int64_t{static_cast<int32_t>(stored.parameter)}
                                                        : int64_t{stored.parameter};
    }
    const Event event = {stored.ticks,
                         recording_.offset + stored.at,
                         {reinterpret_cast<const char*>(words.data()), static_cast<uint8_t>(letters.size()), 8},
                         meaning.type,
                         0,
                         meaning.has_failed};
    if (meaning.layout != SnapshotCode::Layout::kMessage) return replay_.Apply(event);
    const uint32_t channel = layout_.FindSymbol(stored.parameter).value_or(SnapshotLayout::Symbol{}).channel;
    return Print(event, channel, stored.parameter, bytes_.substr(stored.at + 4, size_t{4} * (stored.code - 0x98)));
  }

  void Play(const SnapshotEvent& event) {
    const Ledger::Skipped amount = {event.records, uint64_t{4} * event.records};
    const bool closes = event.meaning.layout == SnapshotCode::Layout::kClosedName;
    if (!closes) ++counts_[event.code];
    if (!closes && event.meaning.type == 0) {
      ledger_.Skip(fmt::format("event {:#04x}", event.code), amount);
      ledger_.findings.Add(Code::kUnknownEvent, {recording_.offset + event.at, replay_.Nanoseconds(event.ticks)},
                           [&] { return fmt::format("code {:#04x}", event.code); });
      return;
    }
    const bool is_imported = closes || Translate(event);
    (is_imported ? ledger_.records.imported : ledger_.records.rejected) += amount.records;
    (is_imported ? ledger_.bytes.decoded : ledger_.bytes.damaged) += amount.bytes;
  }

  void Describe() {
    CheckEnd(recording_, layout_.size, ledger_);
    if (layout_.has_wrapped) NoteOverwritten(trace_);
    if (layout_.StoppedWhenFull()) NoteStoppedWhenFull(trace_);
    if (layout_.has_error) {
      ledger_.findings.Add(Code::kProducerError, {recording_.offset},
                           [&] { return fmt::format("\"{}\"", RepairUtf8(layout_.description)); });
    }
    NoteContainer("snapshot", layout_.minor_version, counts_, trace_);
    trace_.metadata.push_back({.name = "description", .text = RepairUtf8(layout_.description)});
  }

  const Recording& recording_;
  std::string_view bytes_;
  Trace& trace_;
  Ledger& ledger_;
  SnapshotLayout layout_;
  std::vector<SnapshotEvent> events_;
  std::vector<BufferedMessage> messages_;
  Replay replay_;
  std::array<uint64_t, 256> counts_{};
};

}  // namespace

void ImportSnapshot(const Recording& recording, const LoadOptions& options, TraceBuilder& builder) {
  SnapshotImporter(recording, options, builder).Import();
}

}  // namespace assay::recorder
