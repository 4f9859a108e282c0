#include "import/katra/header.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "assay/error.h"
#include "import/katra/bincode.h"
#include "import/katra/framing.h"
#include "import/katra/vocabulary.h"

namespace assay::katra {
namespace {

constexpr uint32_t kVersion = 1;
constexpr uint64_t kSchemaHash = 0x3b3fd17ee78230c3;
constexpr size_t kPrefixSize = 16;

// Reads what follows the schema's hash.
class HeaderReader {
 public:
  HeaderReader(Bincode& reader, Trace& trace) : reader_(reader), trace_(trace) {}

  void Read() {
    tool = Text("tool_version");
    Number("capture_options.thread_buffer_capacity");
    Number("capture_options.drain_threshold");
    ByteReader scopes(reader_.Take(reader_.U64(), sizeof(uint32_t)));
    for (size_t index = 0; !scopes.rest().empty(); ++index)
      trace_.metadata.push_back({fmt::format("capture_options.enable_domains[{}]", index), ScopeName(scopes.U32())});
    AddMetadata(trace_, "capture_options.wall_clock", reader_.Bool() ? 1 : 0);
    AddMetadata(trace_, "capture_options.deterministic", reader_.Bool() ? 1 : 0);
    wall_start = Number("start_wall_ns");
    Number("start_mono_ns");
    pid = Number("process_id");
    workload = Text("workload");
    for (const char* const name : {"host.kernel", "host.os", "host.cpu_model"}) {
      if (reader_.Bool()) Text(name);
    }
    if (reader_.Bool()) AddMetadata(trace_, "host.cpu_cores", reader_.U32());
    if (reader_.Bool()) Number("host.ram_bytes");
    for (uint64_t index = 0, notes = reader_.U64(); index < notes && reader_.ok(); ++index)
      Text(fmt::format("notes[{}]", index));
  }

  std::string_view tool;
  std::string_view workload;
  uint64_t wall_start = 0;
  uint64_t pid = 0;

 private:
  std::string_view Text(std::string name) {
    const std::string_view text = reader_.Text();
    trace_.metadata.push_back({std::move(name), std::string(text)});
    return text;
  }

  uint64_t Number(std::string name) {
    const uint64_t value = reader_.U64();
    AddMetadata(trace_, std::move(name), value);
    return value;
  }

  Bincode& reader_;
  Trace& trace_;
};

void Apply(const HeaderReader& header, TraceBuilder& builder) {
  Trace& trace = builder.trace();
  trace.source.producer = header.tool;
  if (header.wall_start != 0 && std::in_range<int64_t>(header.wall_start)) trace.clock_offset_ns = header.wall_start;
  const ProcessId process = builder.ProcessFor(trace.dictionary.Identify(std::to_string(header.pid)));
  if (!header.workload.empty()) trace.processes[process.index].name = trace.dictionary.Intern(header.workload);
}

}  // namespace

void AddMetadata(Trace& trace, std::string name, uint64_t value) {
  if (std::in_range<int64_t>(value)) {
    trace.metadata.push_back({.name = std::move(name), .integer = static_cast<int64_t>(value)});
  } else {
    trace.metadata.push_back({std::move(name), std::to_string(value)});
  }
}

std::optional<uint64_t> ReadHeader(const SeekableFile& file, std::string_view name, TraceBuilder& builder) {
  Trace& trace = builder.trace();
  Ledger& ledger = trace.ledger;
  const std::string prefix = file.Read(0, kPrefixSize);
  ByteReader start(prefix);
  start.Take(kMagic.size());
  if (const uint32_t version = start.U32(); start.ok() && version != kVersion)
    throw Error(fmt::format("{} is a Katra trace of version {}, and Assay reads version {}", name, version, kVersion));
  const uint64_t length = start.U32();

  const std::string body = file.Read(kPrefixSize, std::min<uint64_t>(length, kLongestRecord));
  Bincode reader(body);
  reader.U32();  // The version again.
  if (const uint64_t hash = reader.U64(); reader.ok() && hash != kSchemaHash) {
    throw Error(fmt::format("{} is a Katra trace with the schema hash {:#018x}, and Assay reads {:#018x}", name, hash,
                            kSchemaHash));
  }
  HeaderReader header(reader, trace);
  header.Read();
  if (reader.ok()) Apply(header, builder);
  if (!reader.ok()) trace.metadata.clear();

  uint64_t end = kPrefixSize + length;
  if (reader.ok() && reader.rest().empty() && body.size() == length) {
    ledger.bytes.decoded += end;
    return end;
  }
  // The length may be what is damaged.
  const uint64_t fields_end = kPrefixSize + (reader.ok() ? body.size() - reader.rest().size() : 0);
  const std::optional<uint64_t> first_record = Framer(file).FindRecord(fields_end, file.size());
  if (reader.ok() && end <= file.size() && first_record.value_or(end) >= end) {
    ledger.findings.Add(Code::kTrailingBytes, {0}, [&] { return fmt::format("{} in the header", end - fields_end); });
    ledger.bytes.decoded += fields_end;
    ledger.Skip(kTrailingBytesKind, {.bytes = end - fields_end});
    return end;
  }
  const bool is_cut = !first_record && end > file.size();
  end = first_record.value_or(std::min(end, file.size()));
  ledger.bytes.damaged += end;
  ledger.findings.Add(is_cut ? Code::kTruncated : Code::kRecordUndecodable, {0},
                      [&] { return is_cut ? "it ends within the header" : "the header"; });
  return is_cut ? std::nullopt : std::optional(end);
}

}  // namespace assay::katra
