#include "import/perf/features.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <utility>

#include "base/text.h"
#include "import/perf/call_chains.h"
#include "import/symbols/elf_file.h"

namespace assay::perf {
namespace {

enum FeatureNumber : uint8_t {
  kTracingFeature = 1,
  kBuildIdFeature = 2,
  kHostFeature = 3,
  kReleaseFeature = 4,
  kVersionFeature = 5,
  kArchitectureFeature = 6,
  kCpuNameFeature = 8,
  kCpuIdFeature = 9,
  kCommandLineFeature = 11,
  kEventNamesFeature = 12,
  kCompressionFeature = 27,
  kClockFeature = 29,
  kOldSymbolsFeature = 128,
  kSimpleperfFactsFeature = 129,
  kSymbolsFeature = 132,
};

std::string TakeString(ByteReader& reader) { return RepairUtf8(reader.TakePaddedText(reader.U32())); }

// A pipe may describe other events than it has, as when perf inject has been at work, so ids come before position.
void ReadEventNames(ByteReader& reader, Events& events) {
  const uint32_t count = reader.U32();
  const uint32_t attr_size = reader.U32();
  for (uint32_t position = 0; position < count && reader.ok(); ++position) {
    const Event described = Event::Parse(reader.Take(attr_size), reader.order());
    const uint32_t id_count = reader.U32();
    std::string name = TakeString(reader);
    ByteReader ids(reader.Take(id_count, 8), reader.order());
    const uint32_t index = (id_count > 0 ? events.FindById(ids.U64()) : std::nullopt).value_or(position);
    if (!reader.ok() || index >= events.all().size()) continue;
    Event& event = events.all()[index];
    if (event.type == described.type && event.config == described.config) event.name = std::move(name);
  }
}

// Lines of "name,type,config". For ETM the config differs from the event's, which leaves the position.
void ReadSimpleperfEventNames(std::string_view lines, Events& events) {
  absl::flat_hash_map<std::string_view, std::string_view> by_kind;
  std::vector<std::string_view> by_position;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    const size_t comma = std::min(line.rfind(',', line.rfind(',') - 1), line.size());
    by_position.push_back(line.substr(0, comma));
    by_kind.try_emplace(line.substr(comma), by_position.back());
  }
  for (size_t index = 0; index < events.all().size(); ++index) {
    Event& event = events.all()[index];
    if (const auto found = by_kind.find(fmt::format(",{},{}", event.type, event.config)); found != by_kind.end()) {
      event.name = RepairUtf8(found->second);
    } else if (by_position.size() == events.all().size()) {
      event.name = RepairUtf8(by_position[index]);
    }
  }
}

// From a list like "a=1,b=2".
uint64_t CountIn(std::string_view list, std::string_view key) {
  uint32_t count = 0;
  if (const size_t at = list.find(key); at != std::string_view::npos)
    std::from_chars(list.begin() + at + key.size(), list.end(), count);
  return count;
}

}  // namespace

bool IsModulePath(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return file.ends_with(".ko") || file.find(".ko.") != std::string_view::npos ||
         (path.starts_with('[') && !path.starts_with(kKernelName));
}

std::string Features::NameOf(uint64_t number) {
  static constexpr std::array kNames = {"",
                                        "TRACING_DATA",
                                        "BUILD_ID",
                                        "HOSTNAME",
                                        "OSRELEASE",
                                        "VERSION",
                                        "ARCH",
                                        "NRCPUS",
                                        "CPUDESC",
                                        "CPUID",
                                        "TOTAL_MEM",
                                        "CMDLINE",
                                        "EVENT_DESC",
                                        "CPU_TOPOLOGY",
                                        "NUMA_TOPOLOGY",
                                        "BRANCH_STACK",
                                        "PMU_MAPPINGS",
                                        "GROUP_DESC",
                                        "AUXTRACE",
                                        "STAT",
                                        "CACHE",
                                        "SAMPLE_TIME",
                                        "MEM_TOPOLOGY",
                                        "CLOCKID",
                                        "DIR_FORMAT",
                                        "BPF_PROG_INFO",
                                        "BPF_BTF",
                                        "COMPRESSED",
                                        "CPU_PMU_CAPS",
                                        "CLOCK_DATA",
                                        "HYBRID_TOPOLOGY",
                                        "PMU_CAPS"};
  return number > 0 && number < kNames.size() ? kNames.at(number) : std::to_string(number);
}

Outcome Features::Read(uint64_t number, std::string_view bytes, Events& events) {
  ByteReader reader(bytes, order_);
  bool is_sound = true;
  switch (number) {
    case kTracingFeature: is_sound = bytes.empty() || ReadTracepoints(bytes, tracepoints); break;
    case kBuildIdFeature: is_sound = ReadBuildIds(reader); break;
    case kHostFeature: ReadText("system_hostname", reader, &host); break;
    case kReleaseFeature: ReadText("system_release", reader, &release); break;
    case kVersionFeature:
      ReadText("perf_version", reader, &producer);
      producer = producer.empty() ? "perf" : "perf " + producer;
      break;
    case kArchitectureFeature: ReadText("system_machine", reader, &architecture); break;
    case kCpuNameFeature: ReadText("cpu_description", reader); break;
    case kCpuIdFeature: ReadText("cpu_id", reader, &cpu_id); break;
    case kCommandLineFeature: ReadCommandLine(reader); break;
    case kEventNamesFeature: ReadEventNames(reader, events); break;
    case kClockFeature: ReadClock(reader); break;
    case kFolder:
    case kCompressionFeature: break;
    case kSimpleperfFactsFeature: ReadSimpleperfFacts(reader, events); break;
    case kOldSymbolsFeature: is_sound = embedded_symbols.ReadOld(bytes); break;
    case kSymbolsFeature: is_sound = embedded_symbols.Read(bytes); break;
    default: return Outcome::Skip();
  }
  return is_sound && reader.ok() ? Outcome{} : Outcome::Reject("its contents cannot be parsed", Code::kMalformed);
}

void Features::ReadText(std::string_view key, ByteReader& reader, std::string* copy) {
  if (reader.rest().empty()) return;  // perf could not find it out.
  std::string text = TakeString(reader);
  if (copy != nullptr) *copy = text;
  if (reader.ok()) metadata.push_back({std::string(key), std::move(text)});
}

void Features::ReadCommandLine(ByteReader& reader) {
  std::vector<std::string> words;
  for (uint32_t left = reader.U32(); left > 0 && reader.ok(); --left) words.push_back(ShellWord(TakeString(reader)));
  if (reader.ok()) metadata.push_back({"command_line", fmt::to_string(fmt::join(words, " "))});
}

void Features::ReadClock(ByteReader& reader) {
  reader.Take(4);  // A version.
  clock_id = reader.I32();
  const uint64_t wall = reader.U64();
  const uint64_t recorded = reader.U64();
  if (reader.ok()) clock_offset_ns = static_cast<int64_t>(wall - recorded);
}

bool Features::ReadBuildIds(ByteReader& reader) {
  while (!reader.rest().empty()) {
    const RecordHeader header = RecordHeader::Read(reader.Take(RecordHeader::kSize), order_);
    if (!ReadBuildId(header.misc, reader.Take(header.size - RecordHeader::kSize))) return false;
  }
  return true;
}

bool Features::ReadBuildId(uint16_t misc, std::string_view body) {
  constexpr uint16_t kHasSize = 1 << 15;
  constexpr size_t kLongestId = 20;
  ByteReader reader(body, order_);
  reader.U32();  // The pid of a guest.
  const std::string_view field = reader.Take(24);
  std::string_view path = reader.TakePaddedText(reader.rest().size());
  if (!reader.ok()) return false;
  const Mode mode = ModeOfRecord(misc);
  if (mode == Mode::kGuest) return true;
  if (mode == Mode::kKernel && !IsModulePath(path)) path = kKernelName;  // It may be that of a vmlinux.

  const size_t size = (misc & kHasSize) != 0 ? static_cast<uint8_t>(field[kLongestId]) : kLongestId;
  const std::string_view id = field.substr(0, std::min(size, kLongestId));
  if (IsAllZero(id)) return true;
  const std::string hex = symbols::ToHex(id);
  const auto [entry, added] = build_ids_.try_emplace(std::string(path), hex);
  if (!added && entry->second != hex) entry->second.clear();
  return true;
}

std::string_view Features::BuildIdOf(const std::string& path) const {
  const auto found = build_ids_.find(path);
  return found == build_ids_.end() ? std::string_view() : found->second;
}

void Features::ReadSimpleperfFacts(ByteReader& reader, Events& events) {
  producer = "simpleperf";
  while (!IsAllZero(reader.rest())) {
    const std::string_view key = reader.TakeText();
    const std::string_view value = reader.TakeText();
    if (!reader.ok()) return;
    if (key == "event_type_info") ReadSimpleperfEventNames(value, events);
    if (key == "record_stat")
      dropped_by_recorder = CountIn(value, "userspace_lost_samples=") + CountIn(value, "userspace_lost_non_samples=");
    metadata.push_back({RepairUtf8(key), RepairUtf8(value)});
  }
}

}  // namespace assay::perf
