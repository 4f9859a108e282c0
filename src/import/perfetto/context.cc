#include "import/perfetto/context.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::perfetto {

StringId Context::Intern(std::string_view text) {
  if (text.empty()) return {};
  if (const auto known = strings_.find(text); known != strings_.end()) return known->second;
  if (!IsValidUtf8(text)) {
    batch.ledger().findings.Add(Code::kInvalidText, place(), [&] { return Excerpt(text); });
    return dictionary.Intern(RepairUtf8(text));
  }
  // The cache spares the dictionary's locks, and must not grow into a second dictionary.
  constexpr size_t kMostCached = size_t{1} << 16;
  return strings_.size() < kMostCached ? strings_[texts.Copy(text)] = dictionary.Intern(text) : dictionary.Intern(text);
}

LabelId Context::Intern(Label label) {
  LabelId& id = labels_[{label.name, label.category}];
  if (!id) id = dictionary.Intern(label);
  return id;
}

void Context::ReportMissing(std::string_view what, uint64_t iid) {
  batch.ledger().findings.Add(Code::kLostState, place(), [&] {
    return fmt::format("sequence {} has interned no {} {}", packet->sequence, what, iid);
  });
}

std::string_view Context::InternedText(uint32_t field, uint64_t iid, std::string_view what) {
  const std::optional<std::string_view> text = sequence->state.FindText(field, iid);
  if (!text) ReportMissing(what, iid);
  return text.value_or("");
}

EventBatch::Slot Context::FindSlot(const Destination& destination) {
  const auto [entry, added] = slots_.try_emplace(destination);
  if (added) {
    entry->second = batch.NewSlot();
    harvest_.destinations.push_back(destination);
    harvest_.first_origins.push_back(origin());
  }
  return recent_.emplace(entry->second);
}

void Context::NoteTime(ClockTime now) const {
  if (!sequence->first_time) sequence->first_time = now;
  sequence->latest_time = now;
  std::vector<RawLoss>& losses = sequence->yield.losses;
  for (; sequence->losses_with_end < losses.size(); ++sequence->losses_with_end) {
    if (!losses[sequence->losses_with_end].until) losses[sequence->losses_with_end].until = now;
  }
}

void Context::AddDetail(uint64_t at, int64_t thread_ts, int64_t thread_dur) {
  if (arguments.encoded().empty() && thread_ts == kUnknownTime && thread_dur == kUnknownTime) return;
  harvest_.details.push_back({at, details_->Copy(arguments.encoded()), thread_ts, thread_dur});
}

Fate Context::Reject(Code code, std::string_view detail) {
  batch.ledger().findings.Add(code, place(),
                              [&] { return fmt::format("{}, on sequence {}", detail, packet->sequence); });
  return Fate::kRejected;
}

Fate Context::Skip(std::string kind) {
  skipped_kind_ = std::move(kind);
  return Fate::kSkipped;
}

void Context::Settle(Fate fate) {
  Ledger& ledger = batch.ledger();
  uint64_t bytes = packet->framed_size;
  ++ledger.records.read;
  if (fate == Fate::kSkipped) {
    ledger.Skip(skipped_kind_, {.records = 1, .bytes = bytes});
  } else if (fate == Fate::kRejected) {
    ++ledger.records.rejected;
    ledger.bytes.damaged += bytes;
  } else {
    for (const auto& [kind, size] : skipped_parts_) {
      ledger.Skip(kind, {.bytes = size});
      bytes -= size;
    }
    ledger.records.imported += fate == Fate::kImported ? 1 : 0;
    ledger.bytes.decoded += bytes;
  }
  skipped_parts_.clear();
}

Harvest Context::Seal() {
  slots_.clear();
  recent_.reset();
  harvest_.batch = batch.Seal();
  return std::exchange(harvest_, {});
}

}  // namespace assay::perfetto
