#include "model/ledger.h"

namespace assay {

void Ledger::Skip(std::string_view kind, Skipped amount) {
  auto entry = skipped_by_kind.find(kind);
  if (entry == skipped_by_kind.end()) entry = skipped_by_kind.emplace(kind, Skipped{}).first;
  entry->second.records += amount.records;
  entry->second.bytes += amount.bytes;
  records.skipped += amount.records;
  bytes.skipped += amount.bytes;
}

void Ledger::AddLoss(Loss loss, const Place& place) {
  findings.Add(loss.code, place, [&] { return loss.reason; });
  losses.push_back(std::move(loss));
}

void Ledger::Take(Ledger& other) {
  bytes.total += other.bytes.total;
  bytes.decoded += other.bytes.decoded;
  bytes.damaged += other.bytes.damaged;
  records.read += other.records.read;
  records.imported += other.records.imported;
  records.rejected += other.records.rejected;
  for (const auto& [kind, amount] : other.skipped_by_kind) Skip(kind, amount);
  findings.Take(other.findings);
  losses.insert(losses.end(), other.losses.begin(), other.losses.end());
  other = {};
}

bool Ledger::Balances() const {
  return bytes.total == bytes.decoded + bytes.skipped + bytes.damaged &&
         records.read == records.imported + records.skipped + records.rejected;
}

std::optional<uint64_t> Ledger::LostRecords() const {
  uint64_t lost = 0;
  for (const Loss& loss : losses) {
    if (!IsProducerLoss(loss.code)) continue;
    if (!loss.records) return std::nullopt;
    lost += *loss.records;
  }
  return lost;
}

}  // namespace assay
