#include "import/perf/record_reader.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "assay/error.h"
#include "base/memory.h"
#include "base/units.h"

namespace assay::perf {
namespace {

constexpr size_t kLargestRecord = size_t{64} << 10;
constexpr uint64_t kAnyInflationUpTo = uint64_t{1} << 30;
constexpr uint64_t kMostInflation = 10'000;

bool IsConsoleText(std::string_view bytes) {
  return std::none_of(bytes.begin(), bytes.end(), [](char c) { return static_cast<uint8_t>(c) < '\a'; });
}

}  // namespace

// The part of a section that is in memory. It is small enough to stay in the processor's cache.
class RecordReader::Window {
 public:
  explicit Window(FileRange section) : section_(section), start_(section.offset) {}

  const SeekableFile* file() const { return section_.file; }
  uint64_t end() const { return section_.offset + section_.size; }

  // At least `wanted` bytes, unless the section ends sooner.
  std::string_view At(uint64_t offset, size_t wanted) {
    const uint64_t skipped = offset - start_;
    if (skipped > size_ || size_ - skipped < std::min<uint64_t>(wanted, end() - offset)) Load(offset);
    return {buffer_.begin() + (offset - start_), size_ - (offset - start_)};
  }

  // How far it is to where records next start, from `least` on, or else to the end. `visit` is given what lies between.
  template <class Visitor>
  uint64_t DistanceToRecords(uint64_t offset, size_t least, std::endian order, const Visitor& visit) {
    uint64_t at = offset;
    for (bool is_found = false; !is_found && at < end(); least = 0) {
      const std::string_view bytes = At(at, 2 * kLargestRecord);
      const size_t until = bytes.size() - (at + bytes.size() == end() ? 0 : kLargestRecord);
      const size_t found = FindRecords(bytes, least, until, order);
      visit(bytes.substr(0, found));
      at += found;
      is_found = found < until;
    }
    return at - offset;
  }

 private:
  void Load(uint64_t offset) {
    const size_t kept = offset - start_ < size_ ? size_ - (offset - start_) : 0;
    if (kept > 0) std::memmove(buffer_.begin(), buffer_.begin() + (size_ - kept), kept);
    start_ = offset;
    size_ = std::min<uint64_t>(buffer_.size(), end() - offset);
    section_.file->ReadAt(offset + kept, {buffer_.begin() + kept, size_ - kept});
  }

  FileRange section_;
  Column<char> buffer_{6 * kLargestRecord};
  uint64_t start_;
  size_t size_ = 0;
};

RecordReader::RecordReader(std::endian order, Ledger& ledger, Handler handler)
    : order_(order), ledger_(ledger), handler_(std::move(handler)), inflater_(nullptr, &ZSTD_freeDCtx) {}

RecordReader::~RecordReader() = default;

void RecordReader::Read(FileRange section, std::string_view name, const Progress& progress) {
  constexpr uint64_t kProgressStep = uint64_t{4} << 20;
  name_ = name;
  Window window(section);
  for (uint64_t offset = section.offset; offset < window.end();) {
    const uint64_t pause = std::min(offset + kProgressStep, window.end());
    while (offset < pause) offset += Step(window, offset);
    progress(offset);
  }
  if (!inflated_.empty()) Report({window.end(), inflated_.size(), false, true}, true);
  if (!joined_.empty()) Report({window.end(), joined_.size(), false, true}, true);
  inflated_.clear();
  joined_.clear();
  inflater_.reset();
  is_inflater_broken_ = false;
}

// A record of an unknown type is one if others follow it. Beyond that, nothing can be known about it.
bool RecordReader::IsRecord(const RecordHeader& header, std::string_view bytes) const {
  if (header.size < RecordHeader::kSize || header.size > bytes.size()) return false;
  if (FindRecordType(header.type) != nullptr) return header.IsSound();
  constexpr uint32_t kLikelyFutureTypes = 256;
  const auto type = static_cast<uint32_t>(header.type);
  if (type == 0 || FindRecords(bytes, RecordHeader::kSize, header.size, order_) < header.size) return false;
  return type < kLikelyFutureTypes || (type <= UINT16_MAX && header.size == bytes.size()) ||
         StartsRecords(bytes.substr(header.size), order_);
}

uint64_t RecordReader::Step(Window& window, uint64_t offset) {
  const RecordHeader header = RecordHeader::Read(window.At(offset, RecordHeader::kSize), order_);
  const bool is_sample = header.type == RecordType::kSample;
  const std::string_view bytes = window.At(offset, is_sample ? header.size : 2 * kLargestRecord);
  if (!IsRecord(header, bytes)) {
    const bool is_cut = bytes.size() < RecordHeader::kSize || (header.IsSound() && header.size > bytes.size());
    return SkipDamage(window, offset, is_cut);
  }
  const std::string_view body = bytes.substr(RecordHeader::kSize, header.size - RecordHeader::kSize);
  const Record record = {header, body, offset, {window.file(), offset + RecordHeader::kSize, body.size()}};
  switch (header.type) {
    case RecordType::kAuxtrace:
    case RecordType::kTracingData: return TakeWithPayload(window, record);
    case RecordType::kCompressed:
    case RecordType::kCompressed2: Inflate(record); return header.size;
    case RecordType::kSimpleperfSplit:
    case RecordType::kSimpleperfSplitEnd: Join(record); return header.size;
    default: return Take(record, bytes);
  }
}

RecordReader::Tally& RecordReader::TallyFor(RecordType type) {
  Tally& tally = type == RecordType::kSample ? samples_ : others_[type];
  ++tally.records;
  ++ledger_.records.read;
  return tally;
}

size_t RecordReader::Take(const Record& record, std::string_view bytes) {
  constexpr size_t kUsualSize = 256;
  const size_t size = record.header.size;
  const auto next_inside = [&] { return FindRecords(bytes, RecordHeader::kSize, size, order_); };
  // A sample's fields must fill it, which checks its size. A name can be followed by anything.
  const bool swallows_others = size > kUsualSize && record.header.type != RecordType::kSample &&
                               IsKernelRecord(record.header.type) && next_inside() < size;
  const Outcome outcome = swallows_others ? Outcome::Reject("its size takes in other records") : handler_(record);

  Tally& tally = TallyFor(record.header.type);
  if (outcome.fate == Outcome::Fate::kImported) {
    ++ledger_.records.imported;
    ledger_.bytes.decoded += size - outcome.unused_bytes;
    unused_bytes_ += outcome.unused_bytes;
  } else if (outcome.fate == Outcome::Fate::kSkipped) {
    ++tally.skipped.records;
    tally.skipped.bytes += size;
  } else {
    const size_t damaged = next_inside();  // Its size may be what is wrong.
    ++ledger_.records.rejected;
    ledger_.bytes.damaged += damaged;
    Complain(outcome.code, record.place,
             [&] { return fmt::format("{}: {}", RecordTypeName(record.header.type), outcome.why); });
    return damaged;
  }
  return size;
}

uint64_t RecordReader::TakeWithPayload(Window& window, Record record) {
  ByteReader reader(record.body, order_);
  const bool is_aux = record.header.type == RecordType::kAuxtrace;
  const uint64_t declared = is_aux ? reader.U64() : reader.U32();
  const uint64_t start = record.place + record.header.size;
  const uint64_t room = window.end() - start;
  const std::string head(window.At(record.place, record.header.size).substr(0, record.header.size));
  record.body = std::string_view(head).substr(RecordHeader::kSize);

  // The size is believed if it leads to a record or to the end. Otherwise the payload runs to the next records.
  uint64_t size = declared;
  const auto leads_on = [&] {
    const std::string next = window.file()->Read(start + declared, std::min(room - declared, uint64_t{8}));
    return next.empty() || RecordHeader::Read(next, order_).IsSound();
  };
  if (declared > room || !leads_on()) {
    // If the records start later than it says, what lies between is damage of its own.
    size = std::min(window.DistanceToRecords(start, 0, order_, [](std::string_view) {}), declared);
    if (size < declared) {
      Complain(size == room ? Code::kTruncated : Code::kMalformed, record.place, [&] {
        return fmt::format("{} claims {}, but has {}", RecordTypeName(record.header.type), Counted(declared, "byte"),
                           size);
      });
    }
  }
  record.payload = {window.file(), start, size};
  const uint64_t imported = ledger_.records.imported;
  ledger_.bytes.damaged += head.size() - Take(record, head);
  if (ledger_.records.imported == imported) {
    ledger_.bytes.damaged += size;
  } else if (!is_aux) {
    ledger_.bytes.decoded += size;
  }
  return record.header.size + size;
}

uint64_t RecordReader::SkipDamage(Window& window, uint64_t offset, bool is_cut) {
  Damage damage = {.place = offset, .is_cut = is_cut};
  damage.bytes = window.DistanceToRecords(
      offset, 1, order_, [&](std::string_view bytes) { damage.is_text = damage.is_text && IsConsoleText(bytes); });
  damage.is_text = damage.is_text && damage.bytes >= RecordHeader::kSize;
  Report(damage, offset + damage.bytes == window.end());
  return damage.bytes;
}

void RecordReader::Report(const Damage& damage, bool at_end) {
  const std::string amount = Counted(damage.bytes, "byte");
  if (damage.is_text) {
    ledger_.Skip("console text", {0, damage.bytes});
    return Complain(Code::kStrayText, damage.place, [&] { return amount + " of text; was 2>&1 used?"; });
  }
  ledger_.bytes.damaged += damage.bytes;
  if (damage.is_cut && at_end)
    return Complain(Code::kTruncated, damage.place, [&] { return "the last record stops after " + amount; });
  Complain(Code::kMalformed, damage.place, [&] { return "no record starts in " + amount; });
}

void RecordReader::Complain(Code code, uint64_t place, const std::function<std::string()>& describe) {
  ledger_.findings.Add(code, {.offset = place},
                       [&] { return name_.empty() ? describe() : fmt::format("in {}, {}", name_, describe()); });
}

void RecordReader::Inflate(const Record& record) {
  TallyFor(record.header.type);
  ByteReader reader(record.body, order_);
  const std::string_view packed =
      record.header.type == RecordType::kCompressed ? record.body : reader.Take(reader.U64());
  if (!inflater_) inflater_.reset(ZSTD_createDCtx());
  if (!inflater_) throw std::bad_alloc();

  std::string_view fault = reader.ok() ? "" : "its length is past its end";
  ZSTD_inBuffer input = {packed.data(), packed.size(), 0};
  for (bool has_more = !is_inflater_broken_ && fault.empty(); has_more;) {
    const size_t kept = inflated_.size();
    inflated_.resize(kept + 2 * kLargestRecord);
    ZSTD_outBuffer output = {inflated_.data() + kept, inflated_.size() - kept, 0};
    const size_t status = ZSTD_decompressStream(inflater_.get(), &output, &input);
    if (ZSTD_isError(status) != 0) fault = ZSTD_getErrorName(status);
    has_more = fault.empty() && (input.pos < input.size || output.pos == output.size);
    inflated_.resize(kept + output.pos);
    inflated_bytes_ += output.pos;
    ledger_.bytes.total += output.pos;
    TakeInflated(record.place);
  }
  if (!fault.empty() && !std::exchange(is_inflater_broken_, true)) {
    Complain(Code::kCorruptCompression, record.place,
             [&] { return fmt::format("{}; no later compressed record can be read", fault); });
  }
  if (is_inflater_broken_) {
    ++ledger_.records.rejected;
    ledger_.bytes.damaged += record.header.size + std::exchange(inflated_, {}).size();
    return;
  }
  // Bytes are counted after decompression.
  ++ledger_.records.imported;
  ledger_.bytes.total -= packed.size();
  ledger_.bytes.decoded += record.header.size - packed.size();
  compressed_bytes_ += packed.size();
  if (inflated_bytes_ > kAnyInflationUpTo && inflated_bytes_ / kMostInflation > compressed_bytes_) {
    throw Error(fmt::format("the compressed records expand to over {} GiB and {} times their size, which is the limit",
                            kAnyInflationUpTo >> 30, kMostInflation));
  }
}

void RecordReader::TakeInflated(uint64_t place) {
  std::string_view rest = inflated_;
  while (rest.size() >= RecordHeader::kSize) {
    const RecordHeader header = RecordHeader::Read(rest, order_);
    const bool may_be_record =
        header.size >= RecordHeader::kSize && header.size < kLargestRecord && !header.HasPayload();
    if (may_be_record && header.size > rest.size()) break;
    if (may_be_record && IsRecord(header, rest)) {
      const std::string_view body = rest.substr(RecordHeader::kSize, header.size - RecordHeader::kSize);
      rest.remove_prefix(Take({header, body, place}, rest));
    } else {
      const size_t damaged = FindRecords(rest, 1, rest.size(), order_);
      Report({place, damaged, false}, false);
      rest.remove_prefix(damaged);
    }
  }
  inflated_.erase(0, inflated_.size() - rest.size());
}

// The pieces count as records, and what they make up does not.
void RecordReader::Join(const Record& record) {
  TallyFor(record.header.type);
  ++ledger_.records.imported;
  ledger_.bytes.decoded += RecordHeader::kSize;
  joined_ += record.body;
  if (record.header.type != RecordType::kSimpleperfSplitEnd) return;

  const std::string whole = std::exchange(joined_, {});
  const RecordHeader header = RecordHeader::Read(whole, order_);
  const bool is_record = header.size == whole.size() && header.size >= RecordHeader::kSize && !header.HasPayload();
  const Outcome outcome = is_record
                              ? handler_({header, std::string_view(whole).substr(RecordHeader::kSize), record.place})
                              : Outcome::Reject("its pieces do not add up");
  if (outcome.fate == Outcome::Fate::kImported) {
    ledger_.bytes.decoded += whole.size();
  } else if (outcome.fate == Outcome::Fate::kSkipped) {
    others_[header.type].skipped.bytes += whole.size();
  } else {
    ledger_.bytes.damaged += whole.size();
    Complain(outcome.code, record.place, [&] { return fmt::format("a split record: {}", outcome.why); });
  }
}

std::map<std::string, uint64_t> RecordReader::Finish() && {
  others_[RecordType::kSample] = samples_;
  std::map<std::string, uint64_t> counts;
  for (const auto& [type, tally] : others_) {
    if (tally.records > 0) counts[RecordTypeName(type)] = tally.records;
    if (tally.skipped.bytes > 0) ledger_.Skip(RecordTypeName(type) + " records", tally.skipped);
  }
  if (unused_bytes_ > 0) ledger_.Skip("fields of samples, such as branch stacks", {0, unused_bytes_});
  return counts;
}

}  // namespace assay::perf
