#include "import/perf/file_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <map>
#include <string>
#include <utility>

#include "base/units.h"

namespace assay::perf {
namespace {

constexpr uint64_t kPipeHeaderSize = 16;
constexpr uint64_t kFileHeaderSize = 104;
constexpr uint64_t kOldFileHeaderSize = 72;  // Without features.
constexpr size_t kSectionSize = 16;
constexpr size_t kFeatureBits = 256;

struct Section {
  static Section Read(ByteReader& reader) { return {reader.U64(), reader.U64()}; }

  uint64_t offset;
  uint64_t size;
};

// A 32-bit big-endian writer stores the map as u32 words. As perf does, go by the host name, which is always there.
std::bitset<kFeatureBits> ReadFeatureBits(std::string_view bytes, std::endian order) {
  constexpr size_t kHostBit = 3;
  const auto read = [&](size_t word_size) {
    std::bitset<kFeatureBits> bits;
    ByteReader reader(bytes, order);
    for (size_t first = 0; first < kFeatureBits; first += 8 * word_size)
      bits |= std::bitset<kFeatureBits>(reader.Unsigned(word_size)) << first;
    return bits;
  };
  return !read(8)[kHostBit] && read(4)[kHostBit] ? read(4) : read(8);
}

class HeaderReader {
 public:
  HeaderReader(const SeekableFile& file, std::endian order, Events& events, Features& features, Ledger& ledger)
      : file_(file), order_(order), events_(events), features_(features), ledger_(ledger) {}

  Layout Read() && {
    const std::string header = file_.Read(0, kFileHeaderSize);
    ByteReader reader(header, order_);
    reader.U64();
    const uint64_t header_size = reader.U64();
    if (header_size == kPipeHeaderSize) {
      ledger_.bytes.decoded += kPipeHeaderSize;
      return {{&file_, kPipeHeaderSize, file_.size() - kPipeHeaderSize}};
    }
    const uint64_t attr_size = reader.U64();
    const Section attrs = Section::Read(reader);
    const Section data = Section::Read(reader);
    const Section event_types = Section::Read(reader);
    const auto bits = ReadFeatureBits(reader.Take(header_size == kOldFileHeaderSize ? 0 : kFeatureBits / 8), order_);
    if (!reader.ok()) {
      Complain(Code::kTruncated, file_.size(), "it ends within its header");
      ledger_.bytes.damaged += file_.size();
      return {{&file_}};
    }
    if (header_size != kFileHeaderSize && header_size != kOldFileHeaderSize)
      Complain(Code::kMalformed, 8, fmt::format("the header claims {}", Counted(header_size, "byte")));
    Claim({0, header_size == kOldFileHeaderSize ? kOldFileHeaderSize : kFileHeaderSize}, ledger_.bytes.decoded);
    ReadEvents(attrs, attr_size);

    const Layout layout = {LocateRecords(data, attrs), bits[Features::kFolder]};
    uint64_t read_elsewhere = 0;
    Claim({layout.records.offset, layout.records.size}, read_elsewhere);
    // The bits are set when recording starts, but their table is written when it ends.
    if (data.size > 0 && layout.records.size == data.size) ReadFeatures(bits, data.offset + data.size);
    if (IsFree(event_types)) Skip(event_types, "the obsolete table of event types");
    AccountForTheRest(layout.records);
    return layout;
  }

 private:
  void Complain(Code code, uint64_t offset, std::string_view detail) {
    ledger_.findings.Add(code, {.offset = offset}, [&] { return detail; });
  }

  bool IsInFile(Section section) const {
    return section.offset <= file_.size() && section.size <= file_.size() - section.offset;
  }

  // Sections may not share bytes, which also bounds the work that a small file can ask for.
  bool IsFree(Section section) const {
    if (section.size == 0) return true;
    const auto next = claimed_.upper_bound(section.offset);
    return IsInFile(section) && (next == claimed_.end() || next->first >= section.offset + section.size) &&
           (next == claimed_.begin() || std::prev(next)->second <= section.offset);
  }

  void Claim(Section section, uint64_t& account) {
    if (section.size > 0) claimed_[section.offset] = section.offset + section.size;
    account += section.size;
  }

  void Skip(Section section, std::string_view kind) {
    uint64_t bytes = 0;
    Claim(section, bytes);
    if (bytes > 0) ledger_.Skip(kind, {0, bytes});
  }

  std::optional<std::string> Fetch(Section section, std::string_view what) {
    if (IsFree(section)) return file_.Read(section.offset, section.size);
    if (IsInFile(section)) {
      Complain(Code::kMalformed, section.offset, fmt::format("{} overlaps another section", what));
    } else {
      Complain(Code::kTruncated, file_.size(), fmt::format("{} reaches past the end", what));
    }
    return std::nullopt;
  }

  void ReadEvents(Section attrs, uint64_t attr_size) {
    if (attr_size < PERF_ATTR_SIZE_VER0 + kSectionSize || attrs.size % attr_size != 0 || attrs.size == 0)
      return Complain(Code::kMalformed, 16, "the table of events is empty, or its sizes disagree");
    const std::optional<std::string> table = Fetch(attrs, "the table of events");
    if (!table) return;
    Claim(attrs, ledger_.bytes.decoded);
    for (ByteReader reader(*table, order_); !reader.rest().empty();) {
      Event event = Event::Parse(reader.Take(attr_size - kSectionSize), order_);
      const Section section = Section::Read(reader);
      const std::optional<std::string> ids = Fetch(section, "an event's list of ids");
      if (ids) Claim(section, ledger_.bytes.decoded);
      events_.Add(std::move(event), ids.value_or(""));
    }
  }

  FileRange LocateRecords(Section data, Section attrs) {
    if (data.offset > file_.size() || !IsFree({data.offset, data.offset < file_.size() ? 1U : 0U})) {
      const bool is_cut = !IsInFile(attrs) || claimed_.rbegin()->second + kSectionSize > file_.size();
      Complain(is_cut ? Code::kTruncated : Code::kMalformed, 40, "the records are not where the header says");
      data = {claimed_.rbegin()->second, file_.size() - claimed_.rbegin()->second};
    }
    const auto next = claimed_.upper_bound(data.offset);
    const uint64_t room = (next == claimed_.end() ? file_.size() : next->first) - data.offset;
    if (data.size == 0) {
      Complain(Code::kUnfinishedRecording, 48,
               "it was killed or is still running; its last samples, the build ids and the event names are missing");
    } else if (data.size > room) {
      Complain(Code::kTruncated, data.offset + room,
               fmt::format("the last {} of records are missing, and with them the build ids and event names",
                           Counted(data.size - room, "byte")));
    }
    return {&file_, data.offset, data.size == 0 ? room : std::min(data.size, room)};
  }

  void ReadFeatures(const std::bitset<kFeatureBits>& bits, uint64_t table_offset) {
    const Section table_section = {table_offset, kSectionSize * bits.count()};
    const std::optional<std::string> table = Fetch(table_section, "the table of features");
    if (!table) return;
    Claim(table_section, ledger_.bytes.decoded);
    ByteReader reader(*table, order_);
    for (size_t number = 0; number < kFeatureBits; ++number) {
      if (!bits[number]) continue;
      const Section section = Section::Read(reader);
      const std::string name = "feature " + Features::NameOf(number);
      const std::optional<std::string> bytes = Fetch(section, name);
      if (!bytes) continue;
      const Outcome outcome = features_.Read(number, *bytes, events_);
      if (outcome.fate == Outcome::Fate::kSkipped) {
        Skip(section, "details of the machine and the recorder");
      } else if (outcome.fate == Outcome::Fate::kImported) {
        Claim(section, ledger_.bytes.decoded);
      } else {
        Claim(section, ledger_.bytes.damaged);
        Complain(outcome.code, section.offset, fmt::format("{}: {}", name, outcome.why));
      }
    }
  }

  // Writers leave room for alignment and for features that they fail to write, and simpleperf leaves the end of an
  // earlier draft. Such bytes matter only if they are what some damage cut off, or more of a recording.
  void AccountForTheRest(const FileRange& records) {
    constexpr uint64_t kEnoughToTell = 4096;
    const bool is_damaged = ledger_.findings.Count(Code::kTruncated) + ledger_.findings.Count(Code::kMalformed) > 0;
    claimed_.try_emplace(file_.size(), file_.size());
    uint64_t position = 0;
    for (const auto& [start, end] : claimed_) {
      const Section gap = {position, start - position};
      position = end;
      if (gap.size == 0) continue;
      const std::string head = file_.Read(gap.offset, std::min(gap.size, kEnoughToTell));
      const bool is_recording = ByteOrderOf(head).has_value();
      if (is_recording || (gap.offset == records.offset + records.size && StartsRecords(head, order_))) {
        Complain(Code::kMalformed, gap.offset,
                 is_recording ? "another recording follows, and is not read" : "records go on past their stated end");
      } else if (!is_damaged) {
        ledger_.Skip("unused room between sections", {0, gap.size});
        continue;
      }
      ledger_.bytes.damaged += gap.size;
    }
  }

  const SeekableFile& file_;
  std::endian order_;
  Events& events_;
  Features& features_;
  Ledger& ledger_;
  std::map<uint64_t, uint64_t> claimed_;  // The start and end of each section.
};

}  // namespace

std::optional<std::endian> ByteOrderOf(std::string_view head) {
  if (head.starts_with("PERFILE2")) return std::endian::little;
  return head.starts_with("2ELIFREP") ? std::optional(std::endian::big) : std::nullopt;
}

Layout ReadFileHeader(const SeekableFile& file, std::endian order, Events& events, Features& features, Ledger& ledger) {
  return HeaderReader(file, order, events, features, ledger).Read();
}

}  // namespace assay::perf
